/* A struct's bytes, a cache line to a row, with each field coloured by its share. */
/* global counted, html, panel, folded, notes, sourceText, heatClass, tableOf, dataTable */
/* global sheetPanels */
/* exported layoutPanel */

const MOST_LINES = 10;
const NAMED_FIELDS = 6;

/* The first and last line of a field; in an array of structs, of all its copies. */
function linesOf(field, lineBytes) {
  const end = Math.max(field.offset + field.size, field.last_end ?? 0);
  return [field.offset, Math.max(end - 1, field.offset)].map(at => Math.floor(at / lineBytes));
}

/* Its share does not tell which of its lines were sampled, so none of them may look hot. */
function isSpread(field, lineBytes) {
  const [first, last] = linesOf(field, lineBytes);
  return last > first && (field.size > lineBytes || field.last_end > field.offset + field.size);
}

function hottestOf(fields) {
  return fields.filter(field => field.share > 0).sort((a, b) => b.share - a.share);
}

/* All lines of a small struct. Of a large one, those on which its hottest fields start. */
function linesToDraw(fields, size, lineBytes) {
  const count = Math.ceil(size / lineBytes);
  if (count <= MOST_LINES) return Array.from({ length: count }, (_, line) => line);
  return [...new Set(hottestOf(fields).map(field => linesOf(field, lineBytes)[0]))]
    .slice(0, MOST_LINES).sort((a, b) => a - b);
}

/* The part of a field or a hole that lies on the line, which is `width` bytes long. */
function piece(part, line, lineBytes, width) {
  const start = Math.max(part.offset - line * lineBytes, 0);
  const end = Math.min(part.offset + part.size - line * lineBytes, width);
  if (end <= start) return null;
  return html("div", {
    class: `${part.className} ${(end - start) / width < 0.04 ? "narrow" : ""}`,
    style: { left: `${100 * start / width}%`, width: `${100 * (end - start) / width}%` },
    title: `${part.field || "unused"}: ${counted(part.size, "byte")} at offset ${part.offset}`,
  }, part.field?.split(".").pop(), part.share > 0 && html("small", {}, part.shown.share));
}

function byteMap(fields, size, lineBytes) {
  const most = Math.max(...fields.map(field => field.share));
  // By the root, so that one dominant field does not make all the others look alike.
  const heatOf = field => heatClass(Math.sqrt(field.share), Math.sqrt(most));
  const placed = fields.map(field => (isSpread(field, lineBytes) ? { ...field, share: 0 } : field));
  const parts = placed.flatMap(field => [
    { ...field, className: heatOf(field) },
    { offset: field.offset + field.size, size: field.hole, className: "hole" },
  ]);
  const lines = linesToDraw(placed, size, lineBytes);
  const spread = hottestOf(fields).filter(field => isSpread(field, lineBytes)).slice(0, MOST_LINES);
  return html("div", { class: "lines", "aria-hidden": "true" }, lines.map((line, index) => [
    line !== (index ? lines[index - 1] + 1 : 0) && html("span", { class: "skipped" }, "⋯"),
    html("span", {}, `line ${line}`),
    html("div", { class: "line" },
      parts.map(part => piece(part, line, lineBytes, Math.min(size, lineBytes)))),
  ]), spread.map(field => [
    html("span", {}, `in ${linesOf(field, lineBytes).join("–")}`),
    html("div", { class: "line spread" }, html("div", { class: heatOf(field) }, field.field,
      html("small", {}, field.shown.share))),
  ]));
}

/* Each field names its own cache line, which stays true when rows are left out or sorted. */
function withCacheLines(fields) {
  const columns = fields.columns.map(column =>
    (column.key === "cache_line" ? { ...column, flags: 0 } : column));
  const rows = fields.rows.map((row, index) => {
    const starts = !index || row.cache_line !== fields.rows[index - 1].cache_line;
    const boundary = row.boundary || (starts ? `cache line ${row.cache_line}` : null);
    return { ...row, boundary, shown: { ...row.shown, boundary } };
  });
  return { ...fields, columns, rows };
}

function layoutPanel(sheet, lineBytes) {
  const fields = tableOf(sheet);
  if (!fields?.rows.length) return null;
  const { size, declaration } = tableOf(sheet, "type").rows[0];
  const shownApart = declaration ? ["rows", "declaration"] : ["rows"];
  // On the map, a small field has no room for its name.
  const hottest = hottestOf(fields.rows).slice(0, NAMED_FIELDS)
    .map(field => `${field.field} ${field.shown.share}`);
  return panel(["Layout", html("small", {}, "shares are of this object")],
    notes([fields.title], "name"),
    html("div", { class: fields.more > 0 ? "in-part" : null },
      byteMap(fields.rows, size, lineBytes)),
    hottest.length > 1 && notes([`Hottest: ${hottest.join(" · ")}`], "name"),
    fields.more > 0 && notes([`The page leaves out the coldest ${counted(fields.more, "field")}; ` +
                              "`loadstone report layout` has them all."]),
    folded("Fields, and any better order",
      dataTable({ ...withCacheLines(fields), more: 0 }, { limit: 40 }), notes(fields.notes),
      sheetPanels(sheet, {}, key => !shownApart.includes(key))),
    declaration && folded("A better order, to paste",
      notes([tableOf(sheet, "declaration")?.title]), sourceText(declaration)));
}
