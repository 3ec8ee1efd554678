/* The top of the page: what was recorded, and the account of all CPU time. */
/* global html, notes, figures, tableOf */
/* exported overview */

function accountBar(account) {
  const parts = account.rows.filter(row => row.cpu_ns !== null);
  const describe = row => `${row.label} ${row.shown.cpu_ns}`;
  return [
    html("div", { class: "bar-of-parts", "aria-hidden": "true" }, parts.map(row => html("i", {
      class: row.part, title: describe(row), style: { width: `${100 * row.share}%` },
    }))),
    html("ul", { class: "legend" }, parts.map(row =>
      html("li", {}, html("i", { class: `swatch ${row.part}` }), describe(row)))),
  ];
}

function overview(summary) {
  const capture = tableOf(summary, "capture").rows[0];
  const { shown } = capture;
  const title = capture.command || (capture.recordings > 1 ? "Merged captures" : "Capture");
  document.title = `${title} · loadstone`;
  // The figures stand for the first headline.
  const headlines = summary.headlines.slice(1);
  const account = headlines.find(line => line.startsWith("CPU time"));
  return html("section", {},
    html("h1", {}, title),
    figures([
      ["source", shown.source],
      ["shares are of", shown.share_of],
      ["samples", shown.samples],
      ["lost", shown.lost],
      ["with an address", shown.all_addressed],
      ["threads", shown.threads],
      ["duration", shown.duration_ns],
      capture.hosts > 1 ? ["hosts", shown.hosts] : ["host", shown.host],
    ]),
    account && html("div", { class: "account" },
      notes([account], "plain"), accountBar(tableOf(summary, "account"))),
    notes(headlines.filter(line => line !== account), "plain"),
    notes(summary.warnings, "warning"));
}
