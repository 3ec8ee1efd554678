/* The NUMA section: the matrix of nodes as a coloured grid, and then the view's own tables. */
/* global format, sum, html, panel, heatClass, tableOf, dataTable, sheetPanels */
/* exported nodeMatrix, numaPanels */

/* `lines` are rows of one of the view's matrices, all of one recording. */
function nodeMatrix(lines) {
  const nodes = [...new Set(lines.flatMap(line => [line.cpu_node, ...Object.keys(line.memory)])
    .filter(node => node !== null).map(Number))].sort((a, b) => a - b);
  const counts = lines.flatMap(line => Object.values(line.memory));
  const total = sum(counts) + sum(lines.map(line => line.unknown));
  const most = counts.reduce((a, b) => Math.max(a, b), 0);
  const box = (count, className) => html("td", { class: className },
    html("b", {}, count ? format.percent(count / total) : "·"),
    count > 0 && html("small", {}, format.count(count)));
  const row = line => html("tr", {},
    html("th", { scope: "row" }, `CPUs of ${line.cpu_node === null ? "?" : line.cpu_node}`),
    nodes.map(node => box(line.memory[node] || 0,
      `${heatClass(line.memory[node], most)} ${node === line.cpu_node ? "local" : ""}`)),
    box(line.unknown, "h0"));
  return [
    html("div", { class: "scroll" }, html("table", { class: "matrix" },
      html("tr", {}, html("td"),
        nodes.map(node => html("th", { scope: "col" }, `memory of ${node}`)),
        html("th", { scope: "col" }, "unknown")),
      lines.map(row))),
    html("div", { class: "caption" }, "Samples by node. Framed cells are local."),
  ];
}

const MOST_MATRICES = 8;
// The tables that need neither samples nor several nodes.
const RESIDENCE = ["placement", "policies"];

function numaPanels(sheet, options) {
  const matrix = tableOf(sheet, "matrix");
  if (!matrix) return [];
  const only = keys => sheetPanels(
    { ...sheet, tables: sheet.tables.filter(table => keys.includes(table.key)) }, options);
  if (!matrix.rows.length) return tableOf(sheet, "placement").rows.length ? only(RESIDENCE) : [];
  const captures = [...new Set(matrix.rows.map(line => line.capture_id))];
  const grids = captures.slice(0, MOST_MATRICES).map(id =>
    panel(captures.length > 1 ? `Capture ${id}` : "Whole run",
      nodeMatrix(matrix.rows.filter(line => line.capture_id === id))));
  const nodes = tableOf(sheet, "nodes");
  const facts = panel("Nodes", dataTable(nodes, { limit: 8 }),
    dataTable(tableOf(sheet, "unknown_nodes")));
  const rest = nodes.rows.length > captures.length
    ? sheetPanels(sheet, options, ["nodes", "unknown_nodes", "object_matrix",
                                   captures.length > MOST_MATRICES ? null : "matrix"])
    : only(RESIDENCE);
  return [html("div", { class: "columns" }, grids, facts), rest];
}
