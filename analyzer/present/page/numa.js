/* The NUMA section: the matrix of nodes as a coloured grid, and then the view's own tables. */
/* global counted, html, panel, notes, figures, sourceText, heatClass, tableOf, rowsAbout */
/* global dataTable, sheetPanels */
/* exported numaPanels, placementPanels */

const MOST_MATRICES = 8;
// The tables that need neither samples nor several nodes.
const RESIDENCE = ["placement", "policies"];

/* `lines` are rows of one of the view's matrices, all of one recording. */
function nodeMatrix(lines) {
  const nodes = [...new Set(lines.flatMap(line => [line.cpu_node, ...Object.keys(line.memory)])
    .filter(node => node !== null).map(Number))].sort((a, b) => a - b);
  const most = lines.flatMap(line => Object.values(line.memory))
    .reduce((a, b) => Math.max(a, b), 0);
  const hasUnknown = lines.some(line => line.unknown);
  const hasRemote = lines.some(line => line.remote_share !== null);
  const box = (count, className) => html("td", { class: className }, count ? counted(count) : "·");
  const title = text => html("th", { scope: "col" }, text);
  const row = line => html("tr", {},
    html("th", { scope: "row" }, `CPUs of ${line.cpu_node ?? "?"}`),
    nodes.map(node => box(line.memory[node],
      `${heatClass(line.memory[node], most)} ${node === line.cpu_node ? "local" : ""}`)),
    hasUnknown && box(line.unknown, "h0"), hasRemote && html("td", {}, line.shown.remote_share));
  return [
    html("div", { class: "scroll" }, html("table", { class: "matrix" },
      html("tr", {}, html("td"), nodes.map(node => title(`memory of ${node}`)),
        hasUnknown && title("unknown"), hasRemote && title("remote")),
      lines.map(row))),
    html("div", { class: "caption" }, "Samples by node. Framed cells are local."),
  ];
}

function numaPanels(sheet, options) {
  const matrix = tableOf(sheet, "matrix");
  const residence = () => sheetPanels(sheet, options, key => RESIDENCE.includes(key));
  if (!matrix.rows.length) return tableOf(sheet, "placement").rows.length ? residence() : [];
  const captures = [...new Set(matrix.rows.map(line => line.capture_id))];
  const grids = captures.slice(0, MOST_MATRICES).map(id =>
    panel(captures.length > 1 ? `Capture ${id}` : "All objects",
      nodeMatrix(matrix.rows.filter(line => line.capture_id === id))));
  const nodes = tableOf(sheet, "nodes");
  const facts = panel("Nodes", dataTable(nodes, { limit: 8 }),
    dataTable(tableOf(sheet, "unknown_nodes")));
  const drawn = ["nodes", "unknown_nodes", "object_matrix",
                 captures.length <= MOST_MATRICES && "matrix"];
  const rest = nodes.rows.length > captures.length
    ? sheetPanels(sheet, options, key => !drawn.includes(key))
    : residence();
  return [html("div", { class: "columns" }, grids, facts), rest];
}

/* Where one object lies, and on a machine of several nodes, who uses it from where. */
function placementPanels(sheet, objectId) {
  const about = key => rowsAbout(tableOf(sheet, key), objectId);
  const verdicts = about("rows").rows;
  const resident = dataTable(about("placement"), { omit: ["object_label"] });
  const matrix = about("object_matrix");
  if (!verdicts.length || matrix.hidden) return [panel("Placement", resident)];
  return verdicts.slice(0, MOST_MATRICES).map((verdict, index) => {
    const lines = matrix.rows.filter(line => line.capture_id === verdict.capture_id);
    return panel(verdicts.length > 1 ? `Placement in capture ${verdict.capture_id}` : "Placement",
      figures([["diagnosis", verdict.diagnosis], ["first touch", verdict.first_touch]]),
      lines.length && nodeMatrix(lines), !index && resident,
      notes([verdict.evidence, verdict.story && verdict.advice], "plain"), sourceText(verdict.try));
  });
}
