/* Reads a view's sheet, which sheet.h describes, and draws it as a terminal would. */
/* global notes, panel, dataTable */
/* exported tableOf, rowsAbout, sheetPanels */

/* Has each value under its column's key, and in `shown` the text for people. */
function rowOf(columns, cells) {
  const row = { shown: {} };
  columns.forEach(({ key }, index) => {
    const cell = cells[index];
    row[key] = cell?.t === undefined ? cell : cell.v;
    row.shown[key] = cell?.t ?? (typeof cell === "string" ? cell : "");
  });
  return row;
}

/* A sheet's table, with named columns and rows that are objects; null if there is none. */
function tableOf(sheet, key = "rows") {
  const table = sheet?.tables.find(candidate => candidate.key === key);
  if (!table) return null;
  if (!table.read) {
    const columns = table.columns.map(([name, kind, title, flags, spare]) =>
      ({ key: name, kind, title: title ?? name.replace(/_/g, " "), flags, spare }));
    table.read = { ...table, columns, rows: table.rows.map(cells => rowOf(columns, cells)) };
  }
  return table.read;
}

/* The table with just one object's rows. */
function rowsAbout(table, objectId) {
  return { ...table, rows: table.rows.filter(row => row.object_id === objectId), more: 0 };
}

/* Each table that a terminal would show and that `isWanted` by its key, and the sentences. */
function sheetPanels(sheet, options = {}, isWanted = () => true) {
  return [
    notes(sheet.warnings, "warning"),
    sheet.tables.filter(table => !table.hidden && isWanted(table.key))
      .map(({ key, title, rows, notes: lines }) => (rows.length
        ? panel(title, dataTable(tableOf(sheet, key), options), notes(lines))
        : notes([title, ...lines]))),
    notes(sheet.notes),
  ];
}
