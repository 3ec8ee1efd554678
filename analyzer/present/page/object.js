/* The table of objects, and beside it everything about the chosen one. */
/* global format, plural, html, panel, notes, figures, onArrows, tableOf, dataTable */
/* global heatMap, latencyChart, layoutPanel, nodeMatrix */
/* exported objectExplorer */

const LIST_COLUMNS = ["share", "store_share", "size", "object_kind", "object_label"];
const SHORT_LIST_COLUMNS = [...LIST_COLUMNS, "allocated_in", "samples", "type", "hottest",
                            "hottest_share"];
const SHORT_LIST_ROWS = 6;

function objectFigures(object) {
  const known = (value, text) => (value === null || value === undefined ? null : text(value));
  return figures([
    ["share", known(object.share, share =>
      `${format.share(share)} ${known(object.share_error, format.margin) || ""}`)],
    ["samples", known(object.samples, format.count)],
    ["size", known(object.size, format.bytes)],
    ["allocated in", object.allocated_in],
    ["by the line", object.source_text],
    ["processes", known(object.processes, format.count)],
    ["blocks", known(object.blocks, format.count)],
    [object.type_source === "inferred" ? "type, inferred" : "type", object.type],
    ["hottest field", known(object.hottest, name =>
      `${name} ${known(object.hottest_share, format.percent) || ""}`)],
    ["remote", known(object.remote_share, format.percent)],
  ]);
}

function placementPanel(numa, id) {
  const rowsOf = key => tableOf(numa, key).rows.filter(row => row.object_id === id);
  const [verdict] = rowsOf("rows");
  const resident = dataTable({ ...tableOf(numa, "placement"), rows: rowsOf("placement"), more: 0 },
    { omit: ["object_label"] });
  if (!verdict || tableOf(numa, "object_matrix").hidden) {
    return resident && panel("Placement", resident);
  }
  const lines = rowsOf("object_matrix").filter(line => line.capture_id === verdict.capture_id);
  return panel(`Placement: ${verdict.diagnosis}`, lines.length && nodeMatrix(lines), resident,
    notes([verdict.evidence], "plain"), verdict.story && notes([verdict.advice], "plain"));
}

function detailPanels(details, lineBytes) {
  const omit = ["share_error", "object_label", "object_share", "others", "pid", "lifetime_ns",
                "host", "samples"];
  const layout = layoutPanel(details.layout, lineBytes) || panel("Hot offsets",
    dataTable(tableOf(details.objects, "offsets"), { omit, limit: 6 }));
  const users = [
    panel("Code", dataTable(tableOf(details.code), { omit, limit: 6 })),
    panel("Threads", dataTable(tableOf(details.threads), { omit, limit: 6 })),
    panel("Allocated at",
      dataTable(tableOf(details.objects, "stacks"), { limit: 8, plain: true }),
      notes(tableOf(details.objects, "stacks").notes)),
  ];
  return { layout, users };
}

function objectPanels(data, object) {
  const id = object.object_id;
  const { heat, undrawn, latency } = data.plots.objects[id] || {};
  const details = data.details[id];
  const thinned = data.plots.one_in > 1 ? `, from one sample in ${data.plots.one_in}` : "";
  const { layout, users } = details ? detailPanels(details, data.cache_line_bytes) : {};
  return [
    panel(null, html("h2", {}, object.object_label), objectFigures(object),
      heat && [html("h3", {}, `Offset × time${thinned}`), heatMap(heat)],
      undrawn > 0 && notes([`The heat map leaves out ${format.count(undrawn)} of ` +
        `${plural(object.samples, "sample")}, whose offset or time is not known.`]),
      !details && notes([object.samples
        ? `Only the hottest objects have details here: \`--object '#${id}'\` shows this one's.`
        : "It was never sampled."])),
    layout,
    latency && panel("Latency", latencyChart(latency)),
    placementPanel(data.views.numa, id),
    users,
  ];
}

/* The rows' buttons are one tab stop, and the arrow keys move among them. */
function objectList(objects, only, current, choose) {
  const holder = html("div", {
    keydown: onArrows((_, down) => {
      const buttons = [...holder.querySelectorAll("tbody button")];
      const next = buttons[buttons.indexOf(document.activeElement) + down];
      if (!next || !buttons.includes(document.activeElement)) return;
      next.focus();
      next.click();
    }),
  });
  const mark = () => {
    const lines = [...holder.querySelectorAll("tr.choice")];
    const chosen = lines.find(line => line.dataset.id === String(current().object_id));
    for (const line of lines) {
      line.setAttribute("aria-current", line === chosen);
      line.querySelector("button").tabIndex = line === (chosen || lines[0]) ? 0 : -1;
    }
  };
  const draw = wanted => {
    const rows = objects.rows.filter(row =>
      [row.object_label, row.object, row.type].join(" ").toLowerCase()
        .includes(wanted.toLowerCase()));
    holder.replaceChildren(dataTable({ ...objects, rows }, {
      only, limit: 24, plain: true,
      row: row => ({ class: "choice", "data-id": row.object_id, click: () => choose(row) }),
      cells: { object_label: (_, text) => html("button", { class: "link" }, text) },
    }) || notes(["No object matches."])[0]);
    mark();
  };
  holder.addEventListener("click", mark); // after sorting or showing more
  draw("");
  const search = html("input", { type: "search", placeholder: "Filter by name or type",
                                 "aria-label": "Filter the objects",
                                 input: () => draw(search.value) });
  return { element: panel(null, search, holder), mark };
}

/* Gives the element, and show(id), with which other sections link to an object. */
function objectExplorer(data) {
  const objects = tableOf(data.views.objects);
  objects.rows = objects.rows.filter(row => row.object_id !== null);
  if (!objects.rows.length) return { element: notes(["No sample is in a known object."]) };
  const chosen = html("div", { class: "object", tabindex: -1 });
  let current = objects.rows[0];
  const short = objects.rows.length <= SHORT_LIST_ROWS;
  const columns = short ? SHORT_LIST_COLUMNS : LIST_COLUMNS;
  const list = objectList(objects, columns, () => current, choose);
  function choose(object) {
    current = object;
    chosen.replaceChildren(...objectPanels(data, object).flat().filter(Boolean));
    list.mark();
    if (chosen.getBoundingClientRect().top < 0) chosen.scrollIntoView();
  }
  choose(current);
  return {
    element: html("div", { class: short ? "explorer short" : "explorer" }, list.element, chosen),
    has: id => objects.rows.some(row => row.object_id === id),
    show(id) {
      choose(objects.rows.find(row => row.object_id === id));
      chosen.focus({ preventScroll: true });
      chosen.scrollIntoView();
    },
  };
}
