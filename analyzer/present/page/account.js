/* The account of all CPU time, as one bar and its figures. */
/* global format, html, figures */
/* exported accountBar */

function accountBar(account) {
  const parts = account.rows.filter(row => row.cpu_ns !== null);
  if (!parts.length) return null;
  const describe = row => `${row.label}: ${format.duration(row.cpu_ns)}`;
  const label = parts.map(describe).join(", ");
  return html("div", { class: "account" },
    html("h3", {}, "CPU time"),
    html("div", { class: "bar-of-parts", role: "img", "aria-label": label },
      parts.map(row => html("i", {
        class: row.part, title: describe(row), style: { width: `${100 * row.share}%` },
      }))),
    figures(parts.map(row =>
      [[html("i", { class: row.part }), row.label], format.percent(row.share)])));
}
