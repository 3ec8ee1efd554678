/* The list of objects with its filter, and beside or beneath it the one that the address names. */
/* global html, panel, notes, onArrows, address, amend, follow, link, hashOf, tableOf, tableView */
/* global counted, fitTables, objectPanels, FLAGS */
/* exported objectIndex, objectExplorer */

// The list's columns, each with its `spare`: see fit.js.
const LIST_COLUMNS = { share: 0, store_share: 2, object_label: 0, allocated_in: 8, object_kind: 3,
                       size: 1, samples: 11, type: 7, hottest: 9, hottest_share: 9,
                       shown_pattern: 10, remote_share: 4, finding: 12 };
const SEARCHED = ["object_label", "object", "variable", "object_kind", "type", "source_text"];
const SHORT_LIST_ROWS = 6;
const LONGEST_LABEL_IN_LINK = 200;

/* The table of `objects`, with the columns that only the summary has. */
function listedObjects(views) {
  const [objects, summary] = [tableOf(views.objects), tableOf(views.summary)];
  const rows = objects.rows.filter(row => row.object_id !== null).map(row => {
    const other = summary.rows.find(it => it.object_id === row.object_id);
    const merged = { shown_pattern: null, finding: null, ...other, ...row,
                     shown: { ...other?.shown, ...row.shown } };
    if (row.object_label.startsWith(row.allocated_in)) {
      [merged.allocated_in, merged.shown.allocated_in] = [null, ""];
    }
    return merged;
  });
  const columns = Object.entries(LIST_COLUMNS).map(([key, spare]) => {
    const column = [...objects.columns, ...summary.columns].find(it => it.key === key);
    return { ...column, spare, flags: column.flags & ~FLAGS.dataOnly };
  });
  return { ...objects, columns, rows };
}

/*
 * Gives { table, addressOf(object), find(name), linkTo(row, text) }. An address names an object as
 * --object does: by its label, or by "#" and its id where the page has the label only in part.
 */
function objectIndex(views) {
  const table = listedObjects(views);
  const byId = new Map(table.rows.map(row => [row.object_id, row]));
  const find = name => [row => [`#${row.object_id}`], row => [row.object_label],
                        row => [row.variable, row.object]]
    .map(namesOf => table.rows.filter(row => namesOf(row).includes(name)))
    .find(found => found.length) || [];
  const addresses = new Map(table.rows.map(row => {
    const label = row.object_label;
    const [first, second] = label && label.length <= LONGEST_LABEL_IN_LINK ? find(label) : [];
    const object = first === row && !second ? label : `#${row.object_id}`;
    return [row, { section: "objects", object }];
  }));
  const addressOf = object => addresses.get(object);
  const linkTo = (row, text) => {
    const object = byId.get(row.object_id);
    return object ? link(addressOf(object), text ?? object.object_label) : text;
  };
  return { table, addressOf, find, linkTo };
}

/* Each word has to be somewhere in the object's names, kind or type. */
function passesFilter(row, filter) {
  const text = SEARCHED.map(key => row.shown[key]).join("\n").toLowerCase();
  return filter.toLowerCase().split(/\s+/).every(word => text.includes(word));
}

/* Gives { element, draw(chosen) }. The rows' links are one tab stop, with arrow keys among them. */
function objectList(index, panels) {
  const top = () => panels.getBoundingClientRect().top;
  const isPassed = () => top() < document.querySelector("header").offsetHeight;
  const revealChosen = () => (isPassed() || top() > innerHeight / 2) && panels.scrollIntoView();
  const objectOf = line => index.table.rows.find(row => String(row.object_id) === line.dataset.id);
  const view = tableView(index.table, {
    limit: Infinity, plain: true, onSort: sort => amend({ section: "objects", sort }),
    row: row => ({ class: "choice", "data-id": row.object_id,
                   click: event => follow(event, index.addressOf(row), revealChosen) }),
    cells: { object_label: (row, text) => html("a", { href: hashOf(index.addressOf(row)) }, text) },
  });
  const lines = () => [...view.element.querySelectorAll(".choice")];
  const step = (_, down) => {
    const line = lines()[lines().findIndex(it => it.contains(document.activeElement)) + down];
    if (!line || !down) return;
    amend(index.addressOf(objectOf(line)));
    if (isPassed()) panels.scrollIntoView(); // but never down, which would hide the list
    line.querySelector("a").focus();
  };
  view.element.querySelector("tbody").addEventListener("keydown", onArrows(step));
  const search = html("input", {
    type: "search", placeholder: "Filter by name, type or kind", "aria-label": "Filter the objects",
    input: () => amend({ section: "objects", filter: search.value }),
    keydown(event) {
      if (event.key === "Enter" && lines().length === 1) {
        follow(event, index.addressOf(objectOf(lines()[0])), revealChosen);
      } else if (event.key === "ArrowDown") {
        event.preventDefault();
        step(0, 1);
      }
    },
  });
  const [none] = notes(["No object matches."]);
  let drawn = null;
  function draw(chosen) {
    if (search.value !== address.filter) search.value = address.filter;
    if (drawn?.filter !== address.filter || drawn.sort !== address.sort) {
      view.show(index.table.rows.filter(row => passesFilter(row, address.filter)), address.sort);
    }
    drawn = { ...address };
    const all = lines();
    const current = all.find(line => line.dataset.id === String(chosen?.object_id));
    for (const line of all) {
      line.ariaCurrent = String(line === current);
      line.querySelector("a").tabIndex = line === (current || all[0]) ? 0 : -1;
    }
    none.hidden = all.length > 0;
    if (current) scrollWithin(view.element.querySelector(".scroll"), current);
  }
  return { element: panel(null, search, view.element, none, notes(index.table.notes)), draw };
}

/* Unlike scrollIntoView, it leaves the window where it is. */
function scrollWithin(box, line) {
  const below = line.offsetTop + line.offsetHeight - box.clientHeight;
  const above = line.offsetTop - box.querySelector("thead").offsetHeight;
  box.scrollTop = Math.min(Math.max(box.scrollTop, below), above);
}

function unknownObject(name, found, index) {
  if (!found.length) {
    return panel(null, html("p", { class: "warning" }, `This page has no object named “${name}”.`),
      index.table.more > 0 &&
        notes([`It leaves out the coldest ${counted(index.table.more, "object")}; ` +
               "`loadstone html --object NAME` makes a page of any one."]));
  }
  return panel(null, html("p", { class: "warning" }, `Several objects are named “${name}”:`),
    found.map(row => html("p", { class: "name" }, index.linkTo(row))));
}

/* Gives { element, chosen: the element with the object's panels, draw() }. */
function objectExplorer(data, index, cells) {
  const { rows } = index.table;
  const chosen = html("div", { class: "object", tabindex: -1 });
  const list = rows.length && objectList(index, chosen);
  let drawn = null;
  function draw() {
    const found = address.object ? index.find(address.object) : rows.slice(0, 1);
    const object = found.length === 1 ? found[0] : null;
    if (list) list.draw(object);
    if (drawn === (object || address.object)) return;
    drawn = object || address.object;
    const panels = object ? objectPanels(data, object, cells)
      : [address.object && unknownObject(address.object, found, index)];
    chosen.replaceChildren(...panels.filter(Boolean));
    fitTables(chosen);
  }
  const isShort = rows.length <= SHORT_LIST_ROWS;
  const element = html("div", { class: isShort ? "explorer short" : "explorer" },
    list ? list.element : notes(["No sample is in a known object."]), chosen);
  return { element, chosen, draw };
}
