/*
 * What the reader has chosen is in the page's address, as in #objects?object=cells&sort=-size, so
 * that a link, a reload, Back and Forward all show it again.
 */
/* global html */
/* exported address, hashOf, amend, follow, link, watchAddress */

const ADDRESS_KEYS = ["object", "filter", "sort", "function"];
// Browsers refuse to rewrite an address as often as a held key repeats.
const REWRITE_DELAY_MS = 100;

const address = {}; // `section` and those keys, each "" if it is not given
let addressWatcher = null;
let rewriteTimer = 0;

function hashOf(parts) {
  const query = new URLSearchParams(
    ADDRESS_KEYS.filter(key => parts[key]).map(key => [key, parts[key]])).toString();
  return `#${parts.section}${query && "?"}${query}`;
}

function readAddress() {
  clearTimeout(rewriteTimer);
  const [, section, query] = location.hash.match(/^#?([^?]*)(.*)/);
  const given = new URLSearchParams(query);
  address.section = section;
  for (const key of ADDRESS_KEYS) address[key] = given.get(key) || "";
  addressWatcher.draw();
}

function rewriteAddress() {
  clearTimeout(rewriteTimer);
  history.replaceState("shown", "", hashOf(address));
}

/* A small change, such as a typed letter, which Back does not step through. */
function amend(changes) {
  Object.assign(address, changes);
  addressWatcher.draw();
  clearTimeout(rewriteTimer);
  rewriteTimer = setTimeout(rewriteAddress, REWRITE_DELAY_MS);
}

/* Answers a click or a key with a step that Back undoes. A click for a new tab is the browser's. */
function follow(event, changes, reveal = addressWatcher.reveal) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  rewriteAddress();
  const before = hashOf(address);
  Object.assign(address, { function: "" }, changes);
  if (hashOf(address) !== before) history.pushState("shown", "", hashOf(address));
  addressWatcher.draw();
  reveal(changes);
}

/* `changes` has a `section`. */
function link(changes, ...content) {
  return html("a", { href: hashOf(changes), click: event => follow(event, changes) }, content);
}

/* draw() makes the page agree with the address, and reveal(parts) scrolls to what they name. */
function watchAddress(draw, reveal) {
  addressWatcher = { draw, reveal };
  // An entry of the history that has a state was shown before, and Back restores its scrolling.
  const arrive = state => {
    readAddress();
    if (!state) reveal(address);
    history.replaceState("shown", "");
  };
  addEventListener("popstate", event => arrive(event.state));
  arrive(null);
}
