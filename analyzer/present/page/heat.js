/* The map of an object's samples: time runs to the right and offsets downwards. See plots.h. */
/* global format, plural, html, svg, heatClass, onArrows, plotFrame, timeTicks, HEAT_LEVELS */
/* exported heatMap */

/* The top of the scale. A lone peak would otherwise wash out the rest. */
function brightest(samples) {
  const counts = samples.filter(Boolean).sort((a, b) => a - b);
  return counts[Math.floor(0.98 * (counts.length - 1))] || 1;
}

function describeCell(heat, column, row) {
  const from = heat.start_offset + row * heat.row_bytes;
  const time = heat.start_ns + column * heat.column_ns;
  const samples = plural(heat.samples[row * heat.columns + column], "sample");
  return `${samples} in bytes ${format.count(from)} to ${format.count(from + heat.row_bytes - 1)}` +
    `, from ${format.duration(time)} to ${format.duration(time + heat.column_ns)}`;
}

function heatLegend(most) {
  const steps = Array.from({ length: HEAT_LEVELS }, (_, index) =>
    html("i", { class: `h${index + 1}` }));
  return html("span", { class: "scale" }, "few", steps, `${plural(most, "sample")} or more`);
}

function heatMap(heat) {
  const { columns, rows, samples } = heat;
  const most = brightest(samples);
  const cells = samples.map((count, index) => count > 0 && svg("rect", {
    class: heatClass(count, most), x: index % columns, y: Math.floor(index / columns),
    width: 1, height: 1 }));
  const cursor = svg("rect", { class: "cursor", width: 1, height: 1, visibility: "hidden" });
  const readout = html("span", { class: "readout", role: "status" },
    `A cell is ${format.bytes(heat.row_bytes)} × ${format.duration(heat.column_ns)}.`);
  let column = 0;
  let row = 0;
  const point = (x, y) => {
    column = Math.max(0, Math.min(columns - 1, Math.floor(x)));
    row = Math.max(0, Math.min(rows - 1, Math.floor(y)));
    cursor.setAttribute("transform", `translate(${column} ${row})`);
    cursor.removeAttribute("visibility");
    readout.textContent = describeCell(heat, column, row);
  };
  const map = svg("svg", {
    class: "heat", viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none", tabindex: 0,
    role: "img", "aria-label": "Samples by offset and time. The arrow keys read out each cell.",
    keydown: onArrows((right, down) => point(column + right, row + down)),
    pointermove(event) {
      const box = map.getBoundingClientRect();
      point(columns * (event.clientX - box.left) / box.width,
            rows * (event.clientY - box.top) / box.height);
    },
  }, cells, cursor);
  const every = 2 ** Math.ceil(Math.log2(Math.max(rows / 6, 1)));
  const offsets = Array.from({ length: Math.floor(rows / every) + 1 }, (_, index) =>
    [index * every / rows, format.bytes(heat.start_offset + index * every * heat.row_bytes)]);
  return [plotFrame(map, offsets, timeTicks(heat.start_ns, columns * heat.column_ns)),
          html("div", { class: "caption" }, readout, heatLegend(most))];
}
