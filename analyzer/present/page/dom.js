/* Builds elements. Strings only ever become text nodes or attribute values, never markup. */
/* exported html, svg, panel, folded, notes, sourceText, figures, heatClass, onArrows */
/* exported counted, sum, HEAT_LEVELS */

const HEAT_LEVELS = 9;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

/* A function among the attributes listens for that event. Missing children are skipped. */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/* A titled box, or nothing if it would be empty. */
function panel(title, ...children) {
  const content = children.flat(Infinity).filter(Boolean);
  if (!content.length) return null;
  return html("div", { class: "panel" }, title && html("h3", {}, title), content);
}

function folded(summary, ...children) {
  return html("details", {}, html("summary", {}, summary), children);
}

/* Sentences, in which `a command` is set as code. Missing ones are skipped. */
function notes(lines, className = "note") {
  return lines.filter(Boolean).map(line => html("p", { class: className },
    line.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part))));
}

/* Text to paste. Control characters, which would be copied unseen, become "?". */
function sourceText(text) {
  if (!text) return null;
  const safe = text.replace(/(?![\t\n])[\p{Cc}\p{Cf}]/gu, "?");
  // A command wraps, but not after the dashes of an option.
  const pre = safe.includes("\n") ? html("pre", {}, safe) : html("pre", { class: "command" },
    safe.split(/( +)/).map(word => (word.startsWith("-") ? html("span", {}, word) : word)));
  const button = html("button", { async click() {
    getSelection().selectAllChildren(pre);
    try {
      await navigator.clipboard.writeText(pre.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // a page that is served over plain HTTP has no clipboard
    }
  }, blur: () => button.replaceChildren("Copy") }, "Copy");
  return html("div", { class: "paste" }, pre, button);
}

/* Pairs of a label and a value. Those without a value are left out. */
function figures(pairs) {
  return html("dl", { class: "figures" }, pairs.filter(([, value]) => value).map(([label, value]) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, value))));
}

/* From "h0" for nothing to "h9" for the most. */
function heatClass(value, most) {
  return `h${value > 0 ? Math.ceil(HEAT_LEVELS * Math.min(value / most, 1)) : 0}`;
}

/* A keydown listener that calls move(right, down) for the arrow keys, but not for Back. */
function onArrows(move) {
  const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  return event => {
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(...steps[event.key]);
  };
}

/* For what the scripts count themselves. All other figures come as text: see sheet.h. */
function counted(count, noun = "") {
  return `${count.toLocaleString("en-US")}${noun && ` ${noun}${count === 1 ? "" : "s"}`}`;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
