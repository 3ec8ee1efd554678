/* Draws any table from the descriptions of its columns. See sheet.js, and table.h for the kinds. */
/* global html, svg, notes, sourceText, counted, fitTables */
/* exported tableView, dataTable, FLAGS */

const FLAGS = { dataOnly: 1, withBar: 4, attached: 16, dim: 32, alert: 64, roomy: 512 };
const NUMERIC = ["number", "count", "share", "percent", "margin", "bytes", "duration", "offset"];
const WORDY = ["name", "path", "text", "json"];
const DEFAULT_ROWS = 20;
const UNWRAPPED_CHARACTERS = 28;
const BAR_SPARE = 6.5; // between two ranks, so that it goes alone

function sparkline(values) {
  return svg("svg", { class: "spark", viewBox: `0 0 ${values.length} 1`,
                      preserveAspectRatio: "none", "aria-hidden": "true" },
    values.map((value, x) => value > 0 &&
      svg("rect", { x, y: 1 - value, width: 0.85, height: value })));
}

function cellAttributes(column) {
  const flags = ["dim", "alert", "attached", "roomy"].filter(flag => column.flags & FLAGS[flag]);
  return { class: [NUMERIC.includes(column.kind) ? "numeric" : column.kind, ...flags].join(" "),
           "data-spare": column.spare || null };
}

function cellContent(column, row, custom) {
  const value = row[column.key];
  const text = row.shown[column.key];
  if (value === null) return null;
  if (column.kind === "series") return Array.isArray(value) && sparkline(value);
  if (column.flags & FLAGS.withBar) {
    const bar = html("i", { style: { width: `${100 * Math.min(value, 1)}%` } });
    return [html("span", { class: "bar", "data-spare": BAR_SPARE }, bar),
            html("span", { class: "figure" }, text)];
  }
  const content = custom ? custom(row, text) : text;
  if (!WORDY.includes(column.kind) || column.flags & FLAGS.attached) return content;
  // Only a long text may wrap, and only a very long word may break. Letters can be wider than 1ch.
  const words = typeof content === "string" ? content : text;
  const least = Math.max(Math.min(words.length, UNWRAPPED_CHARACTERS),
                         ...words.split(" ").map(word => word.length));
  const minWidth = `min(${least + (column.kind === "text" ? 1 : 0)}ch, var(--unbroken))`;
  return html("span", { class: "words", title: text, style: { minWidth } }, content);
}

/* Unknown values come last either way. */
function sortedRows(rows, column, descending) {
  const compare = (a, b) => {
    if (NUMERIC.includes(column.kind)) return a - b;
    if (column.kind === "hex") return Number(BigInt(a) - BigInt(b));
    return String(a).localeCompare(String(b), "en", { numeric: true });
  };
  return [...rows].sort(({ [column.key]: a }, { [column.key]: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return descending ? compare(b, a) : compare(a, b);
  });
}

/* The row, with any heading above it and any detail beneath. */
function rowLines(table, columns, row, options, isSorted) {
  const custom = column => options.cells?.[column.key];
  const extras = (kind, content) => table.columns
    .filter(column => column.kind === kind && !(column.flags & FLAGS.dataOnly) &&
                      row[column.key] !== null && !options.plain)
    .map(column => html("tr", { class: kind }, html("td", { colspan: columns.length },
      custom(column)?.(row, row.shown[column.key]) ?? content(row.shown[column.key]))));
  const line = html("tr", options.row?.(row), columns.map(column =>
    html("td", { ...cellAttributes(column), "data-title": column.title },
      cellContent(column, row, custom(column)))));
  // A heading speaks for the rows below it, which only holds in the table's own order.
  return [isSorted ? [] : extras("heading", text => text), line,
          extras("detail", text => notes(text.split("\n"))), extras("source", sourceText)];
}

/* One that qualifies another is spared with it. */
function listedColumns(table, omitted = []) {
  const columns = table.columns.map((column, index) => (column.flags & FLAGS.attached
    ? { ...column, spare: Math.max(column.spare, table.columns[index - 1].spare) } : column));
  return columns.filter(column => !(column.flags & FLAGS.dataOnly) &&
    !omitted.includes(column.key) && !["heading", "detail", "source"].includes(column.kind));
}

/* Those that are not empty in these rows. The one that they are sorted by is never spared. */
function usedColumns(columns, rows, sortedBy) {
  const isUsed = ({ kind, key }) => rows.some(row => (kind === "series" ? row : row.shown)[key]);
  return columns.filter(isUsed)
    .map(column => (column === sortedBy ? { ...column, spare: 0 } : column));
}

/*
 * Gives { element, show(rows, order) }. An order is a key, after a "-" if it descends. Options:
 *
 *   omit     the keys of columns to leave out
 *   limit    the rows shown at first
 *   cells    for each key whose content it replaces, a function (row, text)
 *   row      a function that gives a row's attributes
 *   plain    no headings or details
 *   fixed    the rows make sense only in their own order
 *   onSort   gets the order that a header asks for, in place of the table itself
 */
function tableView(table, options = {}) {
  const columns = listedColumns(table, options.omit);
  const few = options.limit || table.screen_rows || DEFAULT_ROWS;
  let current = { rows: table.rows, order: "" };
  let isLong = false;
  const sort = options.onSort || (order => show(current.rows, order));
  const headers = columns.map(column => {
    const [first, second] = NUMERIC.includes(column.kind) ? ["-", ""] : ["", "-"];
    const click = () => sort((current.order === first + column.key ? second : first) + column.key);
    return html("th", { ...cellAttributes(column), scope: "col" },
      column.title && (options.fixed ? column.title : html("button", { click }, column.title)));
  });
  const body = html("tbody");
  const more = html("button", { class: "more", click() {
    isLong = !isLong;
    show(current.rows, current.order);
  } });
  const allColumns = html("button", { class: "all-columns", hidden: "", click() {
    allColumns.ariaPressed = String(allColumns.ariaPressed !== "true");
    allColumns.textContent = allColumns.ariaPressed === "true" ? "Fewer columns" : "All columns";
    fitTables(element);
  } }, "All columns");
  const element = html("div", { class: "table" },
    html("div", { class: "scroll" },
      html("table", {}, html("thead", {}, html("tr", {}, headers)), body)),
    html("div", { class: "under" }, more, allColumns,
      table.more > 0 && html("span", {}, `The page leaves out ${counted(table.more)} more.`)));

  function show(rows, order) {
    current = { rows, order };
    const descending = order.startsWith("-");
    const by = columns.find(column => column.key === order.replace(/^-/, ""));
    const shown = (by ? sortedRows(rows, by, descending) : rows).slice(0, isLong ? Infinity : few);
    const drawn = usedColumns(columns, shown, by);
    // The headers stay in the document, so that one of them can keep the focus.
    headers.forEach((header, index) => {
      const column = drawn.find(it => it.key === columns[index].key);
      header.ariaSort = columns[index] !== by ? null : descending ? "descending" : "ascending";
      header.classList.toggle("unused", !column);
      header.hidden = false;
      if (column?.spare) header.dataset.spare = column.spare;
      else delete header.dataset.spare;
    });
    body.replaceChildren(...shown.map(row => rowLines(table, drawn, row, options, by)).flat(2));
    more.hidden = rows.length <= few;
    more.textContent = more.hidden ? "" : isLong ? "Show fewer"
      : `Show ${counted(rows.length - few)} more`;
    fitTables(element);
  }
  show(table.rows, "");
  return { element, show };
}

/* The element alone, or null if there are no rows. */
function dataTable(table, options) {
  return table?.rows.length ? tableView(table, options).element : null;
}
