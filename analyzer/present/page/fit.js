/*
 * Fits tables to their room without cutting names. As on a terminal, the columns with the highest
 * `spare` go first. If the others are still too wide, all of a row's cells are stacked.
 */
/* exported fitTables */

function fitTable(holder) {
  const scroller = holder.querySelector(".scroll");
  const button = holder.querySelector(".all-columns");
  const overflows = () =>
    button.ariaPressed !== "true" && scroller.scrollWidth > scroller.clientWidth;
  const cells = [...scroller.querySelectorAll("[data-spare]")];
  scroller.classList.remove("stacked-rows");
  const hide = (spare, hidden) => {
    for (const cell of cells) if (cell.dataset.spare === spare) cell.hidden = hidden;
  };
  for (const cell of cells) cell.hidden = false;
  const gone = [];
  for (const spare of [...new Set(cells.map(cell => cell.dataset.spare))].sort((a, b) => b - a)) {
    if (!overflows()) break;
    hide(spare, true);
    gone.unshift(spare);
  }
  const stacks = overflows();
  scroller.classList.toggle("stacked-rows", stacks);
  // A wide column that went last may have left room for narrow ones that went before it.
  for (const spare of gone) {
    hide(spare, false);
    hide(spare, !stacks && overflows());
  }
  button.hidden = button.ariaPressed !== "true" && !scroller.querySelector("th[hidden]");
}

/* Those in or at `root`. Call it when they are in the document, and when their room changes. */
function fitTables(root) {
  const holders = root.matches(".table") ? [root] : root.querySelectorAll(".table");
  for (const holder of holders) {
    if (holder.isConnected && !holder.closest("details:not([open])")) fitTable(holder);
  }
}
