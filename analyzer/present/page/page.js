/* Puts the sections together from the data block, which content.h describes. */
/* global html, panel, folded, notes, address, link, watchAddress, fitTables, tableOf */
/* global overview, findingCards, objectIndex, objectExplorer, timelinePanel, numaPanels */
/* global sheetPanels, sharingPanels, latencyChart, sourceListings, callersPanels, hasLatency */

function latencyPanels(data, options) {
  if (!data.plots.latency && !tableOf(data.views.latency).rows.some(hasLatency)) return null;
  return [data.plots.latency && panel("All loads", latencyChart(data.plots.latency)),
          sheetPanels(data.views.latency, options)];
}

/* For the cells that name objects. A line of code can have several, of which one is shown. */
function objectCells(index) {
  const others = (row, text) => folded(text, row.objects
    .filter(use => use.object_id !== row.object_id)
    .map(use => html("p", { class: "name" }, index.linkTo(use) ?? use.variable ?? use.object)));
  return { object_label: index.linkTo, others };
}

function addSection(id, title, content) {
  if (![content].flat(Infinity).some(Boolean)) return;
  document.querySelector("nav").append(link({ section: id }, title));
  document.querySelector("main").append(
    html("section", { id, tabindex: -1 }, html("h2", {}, title), content));
}

/* Gives the explorer of objects and the listings, which follow the address. */
function addSections(data) {
  const { views } = data;
  const { source_reason: reason } = tableOf(views.summary, "capture").rows[0];
  const general = [reason && `Source of the samples: ${reason}`, ...views.summary.notes];
  for (const sheet of Object.values(views)) {
    sheet.notes = sheet.notes.filter(note => !general.includes(note));
  }
  const index = objectIndex(views);
  const options = { limit: 10, cells: objectCells(index) };
  const listings = sourceListings(data.listings, options);
  options.cells.label = listings.linkTo;
  const explorer = objectExplorer(data, index, options.cells);
  const plain = view => sheetPanels(views[view], options);
  const ifSeveral = view => tableOf(views[view]).rows.length > 1 && plain(view);
  // These come first, in this order. Any other view follows as the terminal would show it.
  const sections = {
    findings: ["Findings", findingCards(tableOf(views.summary, "findings"), index.linkTo)],
    objects: ["Objects", explorer.element],
    patterns: ["Patterns", plain("patterns")],
    timeline: ["Timeline", timelinePanel(views.timeline, data.plots.time, options)],
    sharing: ["Sharing", sharingPanels(views.sharing, options)],
    numa: ["NUMA", numaPanels(views.numa, options)],
    latency: ["Latency", latencyPanels(data, options)],
    code: ["Code", plain("code")],
    source: ["Source", listings.elements],
    callers: ["Callers", callersPanels(views.callers, options)],
    threads: ["Threads", plain("threads")],
    processes: ["Processes", ifSeveral("processes")],
    programs: ["Programs", ifSeveral("programs")],
  };
  for (const name of Object.keys(views).filter(key => key !== "summary" && !(key in sections))) {
    sections[name] = [name[0].toUpperCase() + name.slice(1), plain(name)];
  }
  sections.notes = ["Notes", notes(general)];
  for (const [id, [title, content]] of Object.entries(sections)) addSection(id, title, content);
  return { explorer, listings };
}

/* The header's height depends on how its links wrap. What is scrolled to has to stay below it. */
function fitWindow() {
  const height = document.querySelector("header").offsetHeight;
  document.documentElement.style.setProperty("--header", `${height}px`);
  fitTables(document.body);
}

function drawPage(data) {
  document.querySelector("main").append(overview(data.views.summary));
  const { explorer, listings } = addSections(data);
  document.querySelector("footer").append(`Made by loadstone ${data.version}.`);
  fitWindow();
  addEventListener("resize", fitWindow);
  addEventListener("toggle", event => fitTables(event.target), { capture: true });

  const draw = () => {
    explorer.draw();
    listings.find(address.function)?.setAttribute("open", "");
    for (const it of document.querySelectorAll("nav a")) {
      it.ariaCurrent = String(it.hash === `#${address.section}`);
    }
  };
  const reveal = parts => {
    const isObject = parts.object && ["", "objects"].includes(parts.section);
    const target = isObject ? explorer.chosen
      : listings.find(parts.function) || document.getElementById(parts.section);
    const nav = document.querySelector("nav"); // it scrolls in a narrow window
    nav.scrollLeft = nav.querySelector("[aria-current=true]")?.offsetLeft - innerWidth / 2;
    target?.scrollIntoView();
    target?.focus({ preventScroll: true });
  };
  watchAddress(draw, reveal);
  document.body.dataset.drawn = "true";
}

drawPage(JSON.parse(document.getElementById("data").textContent));
