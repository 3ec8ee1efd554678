/* Everything about one object. */
/* global counted, html, panel, notes, figures, tableOf, rowsAbout, dataTable, FLAGS */
/* global heatMap, latencyChart, layoutPanel, placementPanels, findingsPanel, hasCallGraph */
/* exported objectPanels, hasLatency */

// What would only repeat the object, or is too fine for its panels.
const REPEATED = ["share_error", "object_label", "object_share", "others", "pid", "lifetime_ns",
                  "host", "samples"];
const PANEL_ROWS = 6;

function objectFigures({ shown, type_source }) {
  return figures([
    ["share", `${shown.share} ${shown.share_error}`.trim()],
    ["of stores", shown.store_share],
    ["samples", shown.samples],
    ["kind", shown.object_kind],
    ["size", shown.size],
    ["blocks", shown.blocks],
    ["processes", shown.processes],
    ["only in", shown.recording],
    ["allocated in", shown.allocated_in],
    ["by the line", shown.source_text],
    [type_source === "inferred" ? "type, inferred" : "type", shown.type],
    ["hottest field", shown.hottest && `${shown.hottest} (${shown.hottest_share})`],
    ["pattern", shown.shown_pattern],
    ["remote", shown.remote_share],
  ]);
}

function heatPanel(object, { heat, undrawn }, oneIn) {
  return panel(`Offset × time${oneIn > 1 ? `, from one sample in ${counted(oneIn)}` : ""}`,
    heat && heatMap(heat),
    heat?.offset.start < 0 && object.object_kind === "stack" &&
      notes(["Offsets are from the top of the stack, which grows towards lower ones."]),
    undrawn > 0 && notes([`The heat map leaves out ${counted(undrawn)} of ` +
      `${counted(object.samples, "sample")}, whose offset or time is not known.`]));
}

function hasLatency(row) {
  return row.p50 !== null || row.l1_share !== null;
}

/* The columns of `report latency` that follow the object's name, and the histogram. */
function latencyPanel(table, objectId, histogram) {
  const row = rowsAbout(table, objectId).rows.find(hasLatency);
  const pairs = table.columns.slice(table.columns.findIndex(column => column.key === "p50"))
    .filter(column => !(column.flags & FLAGS.dataOnly) && row?.shown[column.key])
    .map(column => [column.title, row.shown[column.key]]);
  return panel("Latency in cycles, and cache levels", pairs.length && figures(pairs),
    histogram && latencyChart(histogram));
}

/* The title says what the shares are parts of, as that differs between the panels. */
function tablePanel(title, whole, table, options) {
  const element = dataTable(table, { omit: REPEATED, limit: PANEL_ROWS, ...options });
  return element &&
    panel([title, html("small", {}, `shares are of ${whole}`)], element, notes(table.notes));
}

/*
 * Nothing if no function has a known caller, since Code lists the functions themselves. Without a
 * sheet of its own, the object has its part of the one for all objects.
 */
function callersPanel(all, own, objectId) {
  const tree = own ? tableOf(own) : rowsAbout(tableOf(all), objectId);
  const title = hasCallGraph(all) ? "Callers" : "Inlined callers";
  if (tree.rows.some(row => row.depth > 1)) {
    return tablePanel(title, own ? "this object" : "the whole", tree,
      { limit: 2 * PANEL_ROWS, fixed: true });
  }
  return !own && hasCallGraph(all) && panel(title,
    notes([`The page has no room for them: see \`report callers --object '#${objectId}'\`.`]));
}

function stackPanel(stacks) {
  return stacks && panel("Allocated at", dataTable(stacks, { limit: 8, plain: true, fixed: true }),
    notes(stacks.notes));
}

/* `cells` makes links, as for dataTable. */
function objectPanels(data, object, cells) {
  const { views } = data;
  const id = object.object_id;
  const plot = data.plots.objects[id] || {};
  const details = data.details[id];
  const ofObject = (title, view, key) =>
    tablePanel(title, "this object", tableOf(details?.[view], key), { cells });
  const patterns = rowsAbout(tableOf(views.patterns), id);
  return [
    panel(null, html("h2", {}, object.object_label), objectFigures(object),
      !details && notes([object.samples
        ? `Only the hottest objects have all details here: \`--object '#${id}'\` adds this one's.`
        : "It was never sampled."])),
    heatPanel(object, plot, data.plots.one_in),
    layoutPanel(details?.layout, data.cache_line_bytes),
    ofObject("Hot offsets", "objects", "offsets"),
    latencyPanel(tableOf(views.latency), id, plot.latency),
    findingsPanel(tableOf(views.summary, "findings"), id),
    patterns.rows.some(row => row.pattern) && tablePanel("Patterns", "the whole", patterns),
    ofObject("Code", "code"),
    object.samples > 0 && callersPanel(views.callers, details?.callers, id),
    ...placementPanels(views.numa, id),
    ofObject("Threads", "threads"),
    stackPanel(tableOf(details?.objects, "stacks")),
  ];
}
