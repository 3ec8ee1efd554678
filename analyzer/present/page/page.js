/* Puts the sections together from the data block, which content.h describes. */
/* global format, sum, html, panel, notes, sourceText, figures, tableOf, dataTable, sheetPanels */
/* global objectExplorer, numaPanels, latencyChart, stackedChart, accountBar */

const MOST_FINDINGS = 6;
const TIMELINE_OBJECTS = 7;

function overview(summary) {
  const capture = tableOf(summary, "capture").rows[0];
  const title = capture.command || (capture.recordings > 1 ? "Merged captures" : "Capture");
  document.title = `${title} · loadstone`;
  const chosen = capture.chosen_samples;
  return html("section", {},
    html("h1", {}, title),
    figures([
      ["source", capture.source],
      ["shares are of", capture.share_of],
      ["samples", format.count(capture.samples)],
      ["lost", format.count(capture.lost)],
      ["with an address", chosen ? format.percent(capture.addressed / chosen) : null],
      ["threads", format.count(capture.threads)],
      ["duration", capture.duration_ns && format.duration(capture.duration_ns)],
      [capture.hosts > 1 ? "hosts" : "host", capture.hosts > 1 ? capture.hosts : capture.host],
      ["only", capture.filter && `${capture.filter}: ${format.count(chosen)} samples`],
    ]),
    accountBar(tableOf(summary, "account")),
    notes(summary.warnings, "warning"));
}

function findingCards(summary, link) {
  const findings = tableOf(summary, "findings");
  const cards = findings.rows.slice(0, MOST_FINDINGS).map(finding =>
    html("article", { class: "panel finding" },
      html("div", { class: "title" },
        html("b", {}, format.share(finding.share)),
        html("span", { class: "badge" }, finding.kind),
        html("span", { class: "name", title: finding.label }, link(finding, finding.label))),
      notes([finding.evidence].filter(Boolean)),
      notes([finding.advice].filter(Boolean), "plain"),
      sourceText(finding.declaration),
      sourceText(finding.try)));
  const others = findings.rows.length + findings.more - cards.length;
  const verdict = notes([findings.title].filter(Boolean));
  return [cards.length ? html("div", { class: "columns" }, cards) : verdict,
          others > 0 && notes([`There are ${others} lesser ones, in the sections below.`]),
          notes(findings.notes)];
}

function timelinePanel(timeline) {
  const slices = tableOf(timeline, "slices").rows[0];
  const rows = tableOf(timeline).rows.filter(row => row.slice_shares);
  if (!rows.length) return null;
  const series = rows.slice(0, TIMELINE_OBJECTS)
    .map(row => ({ name: row.object_label, values: row.slice_shares }));
  const others = rows.slice(TIMELINE_OBJECTS);
  if (others.length) {
    series.push({ name: `${others.length} more`, values: series[0].values.map((_, slice) =>
      sum(others.map(row => row.slice_shares[slice]))) });
  }
  return panel(null, stackedChart(series, slices.start_ns, slices.width_ns * slices.count));
}

function latencyPanels(data, options) {
  const measured = row => row.p50 !== null || row.l1_share !== null;
  if (!data.plots.latency && !tableOf(data.views.latency).rows.some(measured)) return null;
  return [data.plots.latency && panel("All loads", latencyChart(data.plots.latency)),
          sheetPanels(data.views.latency, options)];
}

function addSection(title, ...content) {
  if (!content.flat(Infinity).some(Boolean)) return;
  const id = title.toLowerCase();
  document.querySelector("nav").append(html("a", { href: `#${id}` }, title));
  document.querySelector("main").append(html("section", { id }, html("h2", {}, title), content));
}

function drawPage(data) {
  const { views } = data;
  const explorer = objectExplorer(data);
  const link = (row, text) => (explorer.has && explorer.has(row.object_id)
    ? html("button", { class: "link", click: () => explorer.show(row.object_id) }, text)
    : text);
  const options = { limit: 10, cells: { object_label: link } };
  const mainTable = sheet => panel(null, dataTable(tableOf(sheet), options));
  const capture = tableOf(views.summary, "capture").rows[0];
  // These views come first, in this order. Any other follows as the terminal would show it.
  const sections = {
    summary: ["Findings", findingCards(views.summary, link)],
    objects: ["Objects", explorer.element],
    timeline: ["Timeline", timelinePanel(views.timeline)],
    numa: ["NUMA", numaPanels(views.numa, options)],
    sharing: ["Sharing", sheetPanels(views.sharing, options)],
    latency: ["Latency", latencyPanels(data, options)],
    code: ["Code", mainTable(views.code)],
    threads: ["Threads", mainTable(views.threads)],
  };

  document.querySelector("main").append(overview(views.summary));
  for (const [title, content] of Object.values(sections)) addSection(title, content);
  for (const name of Object.keys(views).filter(key => !(key in sections))) {
    addSection(name[0].toUpperCase() + name.slice(1), sheetPanels(views[name], options));
  }
  addSection("Notes", notes([capture.source_reason && `Source: ${capture.source_reason}`,
                             ...views.summary.notes].filter(Boolean)));
  document.querySelector("footer").append(`Made by loadstone ${data.version}.`);
  document.body.dataset.drawn = "true";
}

drawPage(JSON.parse(document.getElementById("data").textContent));
