/* The map of an object's samples: time runs to the right and offsets downwards. See plots.h. */
/* global counted, html, svg, heatClass, onArrows, plotFrame, HEAT_LEVELS */
/* exported heatMap */

const LEAST_BRIGHTEST = 3; // so that a lone sample does not look like a hot spot
const HEAT_ROW_PX = 20;

/* The top of the scale. A lone peak would otherwise wash out the rest. */
function brightest(samples) {
  const counts = samples.filter(Boolean).sort((a, b) => a - b);
  return Math.max(counts[Math.floor(0.98 * (counts.length - 1))] || 0, LEAST_BRIGHTEST);
}

function heatLegend(most) {
  const steps = Array.from({ length: HEAT_LEVELS }, (_, index) =>
    html("i", { class: `h${index + 1}` }));
  return html("span", { class: "scale" }, "few", steps, `${counted(most, "sample")} or more`);
}

function ticksOf(axis) {
  return axis.ticks.map(step => [step / axis.labels.length, axis.labels[step]]);
}

function heatMap({ time, offset, samples }) {
  const [columns, rows] = [time.labels.length, offset.labels.length];
  const most = brightest(samples);
  const cells = samples.map((count, index) => count > 0 && svg("rect", {
    class: heatClass(count, most), x: index % columns, y: Math.floor(index / columns),
    width: 1, height: 1 }));
  const cursor = svg("rect", { class: "cursor", width: 1, height: 1, visibility: "hidden" });
  const readout = html("span", { class: "readout", role: "status" },
    `A cell is ${offset.size} × ${time.size}.`);
  let column = 0;
  let row = 0;
  const point = (x, y) => {
    column = Math.max(0, Math.min(columns - 1, Math.floor(x)));
    row = Math.max(0, Math.min(rows - 1, Math.floor(y)));
    cursor.setAttribute("transform", `translate(${column} ${row})`);
    cursor.removeAttribute("visibility");
    readout.textContent = `${counted(samples[row * columns + column], "sample")} in the ` +
      `${offset.size} from ${offset.labels[row]}, in the ${time.size} from ${time.labels[column]}`;
  };
  const pointAt = event => {
    const box = map.getBoundingClientRect();
    point(columns * (event.clientX - box.left) / box.width,
          rows * (event.clientY - box.top) / box.height);
  };
  const map = svg("svg", {
    class: "heat", viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none", tabindex: 0,
    style: { height: `${rows * HEAT_ROW_PX}px` },
    role: "img", "aria-label": "Samples by offset and time. The arrow keys read out each cell.",
    keydown: onArrows((right, down) => point(column + right, row + down)),
    pointermove: pointAt,
    pointerdown: pointAt, // a finger does not hover
  }, cells, cursor);
  return [plotFrame(map, ticksOf(offset), ticksOf(time)),
          html("div", { class: "caption" }, readout, heatLegend(most))];
}
