/* The sections about code: the listings of the hottest functions, and the tree of callers. */
/* global html, folded, notes, link, tableOf, dataTable, sheetPanels */
/* exported sourceListings, callersPanels, hasCallGraph */

/* The table of `annotate` that a terminal shows: lines, or without them instructions. */
function listedTable(sheet) {
  return tableOf(sheet, sheet.tables.find(table => !table.hidden && table.title)?.key ?? null);
}

function listingPanel({ sheet }, isOpen, options) {
  const table = listedTable(sheet);
  return html("details", { class: "panel listing", open: isOpen ? "" : null, tabindex: -1 },
    html("summary", { class: "name" }, table.title),
    notes(sheet.warnings, "warning"),
    dataTable(table, { ...options, limit: Infinity, fixed: true,
                       row: row => ({ class: row.samples ? "sampled" : null }) }));
}

/*
 * Gives { elements, find(name), linkTo }: find gives a function's element, and linkTo is for the
 * cells that name functions.
 */
function sourceListings(listings, options) {
  const panels = new Map(listings.filter(({ sheet }) => listedTable(sheet))
    .map((listing, index) => [listing.function, listingPanel(listing, !index, options)]));
  return {
    elements: panels.size > 0 &&
      [...panels.values(), notes(["A function or a line includes what is inlined there."])],
    find: name => panels.get(name),
    linkTo: (_, name) =>
      (panels.has(name) ? link({ section: "source", function: name }, name) : name),
  };
}

/* The only warning of `callers` is that there is none. */
function hasCallGraph(sheet) {
  return !sheet.warnings.length;
}

function callersPanels(sheet, options) {
  const branch = (row, text) => (row.depth ? text : options.cells.object_label(row, text));
  const tree = sheetPanels({ ...sheet, warnings: [] },
    { limit: 25, fixed: true, cells: { branch } });
  return hasCallGraph(sheet) ? tree : [notes(sheet.warnings), folded("Inlined callers", tree)];
}
