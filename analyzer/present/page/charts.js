/* Axes, the latency histogram and the timeline. Labels are HTML, so that plots can stretch. */
/* global format, sum, html, svg */
/* exported plotFrame, timeTicks, latencyChart, stackedChart */

/* A tick is [position from 0 to 1, label]; positions count from the top and from the left. */
function plotFrame(plot, downTicks, acrossTicks) {
  const axis = (name, side, ticks) => html("div", { class: name, "aria-hidden": "true" },
    ticks.map(([at, label]) => html("span", { style: { [side]: `${100 * at}%` } }, label)));
  return html("div", { class: "plot" },
    axis("down", "top", downTicks), plot, axis("across", "left", acrossTicks));
}

/* About six round times. */
function timeTicks(start, length) {
  const power = 10 ** Math.floor(Math.log10(Math.max(length / 6, 1)));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(size => length / size <= 7);
  const first = Math.ceil(start / step);
  const count = Math.max(0, Math.min(8, Math.floor((start + length) / step) - first + 1));
  return Array.from({ length: count }, (_, index) => (first + index) * step)
    .map(time => [(time - start) / length, format.duration(time)]);
}

/* Bucket n of `shares` starts at 2^(n/2) cycles. */
function latencyChart(shares) {
  const used = shares.map((share, bucket) => (share > 0 ? bucket : null)).filter(n => n !== null);
  const first = 2 * Math.floor(used[0] / 2);
  const count = Math.max(2 * Math.ceil((used[used.length - 1] + 1) / 2) - first, 8);
  const top = Math.ceil(10 * Math.max(...shares)) / 10;
  const cycles = bucket => Math.ceil(2 ** (bucket / 2));
  const describe = bucket => `${format.share(shares[bucket])} of the loads took ` +
    `${format.count(cycles(bucket))} to ${format.count(cycles(bucket + 1) - 1)} cycles`;
  const bars = used.map(bucket => svg("rect", {
    x: bucket - first + 0.06, width: 0.88, y: top - shares[bucket], height: shares[bucket],
  }, svg("title", {}, describe(bucket))));
  const plot = svg("svg", {
    class: "histogram", viewBox: `0 0 ${count} ${top}`, preserveAspectRatio: "none", role: "img",
    "aria-label": describe(shares.indexOf(Math.max(...shares))),
  }, bars);
  const every = count > 20 ? 4 : 2;
  const across = Array.from({ length: Math.floor(count / every) + 1 }, (_, index) =>
    [index * every / count, format.count(cycles(first + index * every))]);
  return [plotFrame(plot, [0, 0.5, 1].map(at => [at, format.percent(top * (1 - at))]), across),
          html("div", { class: "caption" }, "Share of the sampled loads, by latency in cycles.")];
}

/* Each of `series` is { name, values }, with a value for each step of time. */
function stackedChart(series, start, length) {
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
  const legend = series.map(({ name }, index) =>
    html("li", { title: name }, html("i", { class: `s${index}` }), html("span", {}, name)));
  return [plotFrame(plot, [[0, "peak"], [1, "0"]], timeTicks(start, length)),
          html("ul", { class: "legend" }, legend)];
}
