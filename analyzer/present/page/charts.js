/* Axes, the latency histogram and the timeline. Labels are HTML, so that plots can stretch. */
/* global sum, counted, html, svg, panel, folded, notes, tableOf, dataTable */
/* exported plotFrame, latencyChart, timelinePanel */

const TIMELINE_OBJECTS = 7;

/* A tick is [position from 0 to 1, label]; positions count from the top and from the left. */
function plotFrame(plot, downTicks, acrossTicks) {
  const axis = (name, side, ticks) => html("div", { class: name, "aria-hidden": "true" },
    ticks.map(([at, label]) => html("span", { style: { [side]: `${100 * at}%` } }, label)));
  const down = axis("down", "top", downTicks);
  down.style.width = `${Math.max(...downTicks.map(([, label]) => label.length)) + 1}ch`;
  return html("div", { class: "plot" }, down, plot, axis("across", "left", acrossTicks));
}

/* Bucket n starts at 2^(n/2) cycles. See plots.h. */
function latencyChart({ shares, texts }) {
  const used = shares.map((share, bucket) => (share > 0 ? bucket : null)).filter(n => n !== null);
  const first = 2 * Math.floor(used[0] / 2);
  const count = Math.max(2 * Math.ceil((used[used.length - 1] + 1) / 2) - first, 8);
  const top = Math.max(...shares);
  const cycles = bucket => Math.ceil(2 ** (bucket / 2));
  const describe = bucket => `${texts[bucket]} of the loads took ` +
    `${counted(cycles(bucket))} to ${counted(cycles(bucket + 1) - 1, "cycle")}`;
  const bars = used.map(bucket => svg("rect", {
    x: bucket - first + 0.06, width: 0.88, y: top - shares[bucket], height: shares[bucket],
  }, svg("title", {}, describe(bucket))));
  const plot = svg("svg", {
    class: "histogram", viewBox: `0 0 ${count} ${top}`, preserveAspectRatio: "none", role: "img",
    "aria-label": describe(shares.indexOf(top)),
  }, bars);
  const every = 2 * Math.ceil(count / 14);
  const across = Array.from({ length: Math.floor(count / every) + 1 }, (_, index) =>
    [index * every / count, counted(cycles(first + index * every))]);
  return [plotFrame(plot, [[0, texts[shares.indexOf(top)]], [1, "0"]], across),
          html("div", { class: "caption" }, "Share of the sampled loads, by latency in cycles.")];
}

/* Each of `series` is { name, values }, with a value for each step of time. */
function stackedChart(series, ticks) {
  const steps = series[0].values.length;
  const totals = series[0].values.map((_, step) => sum(series.map(({ values }) => values[step])));
  const top = Math.max(...totals) || 1;
  const heights = new Array(steps).fill(0);
  const areas = series.map(({ name, values }, index) => {
    const boxes = values.map((value, step) => {
      heights[step] += value / top;
      return value > 0 ? `M${step} ${1 - heights[step]}h1v${value / top}h-1z` : "";
    });
    return svg("path", { class: `s${index}`, d: boxes.join("") }, svg("title", {}, name));
  });
  const plot = svg("svg", {
    class: "stacked", viewBox: `0 0 ${steps} 1`, preserveAspectRatio: "none", role: "img",
    "aria-label": "Objects over time",
  }, areas);
  return plotFrame(plot, [[0, "peak"], [1, "0"]], ticks);
}

/* `time` is an axis as in axis.h. */
function timelinePanel(sheet, time, options) {
  const slices = tableOf(sheet, "slices").rows[0];
  const table = tableOf(sheet);
  const rows = table.rows.filter(row => row.slice_shares);
  if (!rows.length) return null;
  const [named, others] = [rows.slice(0, TIMELINE_OBJECTS), rows.slice(TIMELINE_OBJECTS)];
  const series = named.map(row => ({ name: row.object_label, values: row.slice_shares }));
  const rest = {
    name: `and ${counted(others.length)} more`,
    values: series[0].values.map((_, slice) => sum(others.map(row => row.slice_shares[slice]))),
  };
  const position = step =>
    (time.start + step * time.step - slices.start_ns) / (slices.width_ns * slices.count);
  const ticks = time.ticks.map(step => [position(step), time.labels[step]])
    .filter(([at]) => at >= 0 && at <= 1);
  const swatch = index => html("i", { class: `swatch s${index}` });
  return panel(null, stackedChart(others.length ? [...series, rest] : series, ticks),
    html("ul", { class: "legend" }, named.map((row, index) => html("li", {}, swatch(index),
      html("span", { class: "words" }, options.cells.object_label(row, row.object_label))))),
    others.length && folded([swatch(TIMELINE_OBJECTS), rest.name],
      dataTable({ ...table, rows: others }, options), notes(sheet.notes)));
}
