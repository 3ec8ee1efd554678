/* The findings, and the stories of shared cache lines. */
/* global counted, html, panel, folded, notes, sourceText, link, rowsAbout, sheetPanels */
/* exported findingCards, findingsPanel, sharingPanels */

const FINDINGS_AT_FIRST = 6;
// The sections that a finding's `view` can lead to. The other views are in its object's panels.
const EVIDENCE = { patterns: "Patterns", sharing: "Sharing", numa: "NUMA", callers: "Callers" };
const VERDICTS = { true: "true sharing", false: "false sharing", both: "true and false sharing" };

function findingTitle(finding) {
  return [html("b", {}, finding.shown.share), " ", html("span", { class: "badge" }, finding.kind)];
}

function findingBody(finding) {
  return [
    notes([finding.evidence]), notes([finding.advice], "plain"), sourceText(finding.declaration),
    finding.try && [notes(["This measures the gain, without an edit:"]), sourceText(finding.try)],
    EVIDENCE[finding.view] &&
      html("p", {}, link({ section: finding.view }, `See ${EVIDENCE[finding.view]}`)),
  ];
}

function findingCards(findings, objectLink) {
  const cards = rows => html("div", { class: "columns" }, rows.map(finding =>
    html("article", { class: "panel finding" },
      html("div", { class: "title" }, findingTitle(finding),
        html("span", { class: "name words" }, objectLink(finding, finding.label))),
      findingBody(finding))));
  const lesser = findings.rows.slice(FINDINGS_AT_FIRST);
  return [
    findings.rows.length ? cards(findings.rows.slice(0, FINDINGS_AT_FIRST))
      : notes([findings.title], "plain"),
    lesser.length && folded(`and ${counted(lesser.length)} more`, cards(lesser)),
    findings.more && notes([`The page leaves out ${counted(findings.more, "lesser finding")}.`]),
    notes(findings.notes),
  ];
}

/* Those of one object. */
function findingsPanel(findings, objectId) {
  return panel("Findings", rowsAbout(findings, objectId).rows.map(finding =>
    folded(findingTitle(finding), findingBody(finding))));
}

function sharingPanels(sheet, options) {
  const story = (row, text) => text.split("\n").map(line =>
    (row.other_sides && /^and \d+ more$/.test(line)
      ? folded(line, notes(row.other_sides.split("\n")))
      : notes([line])));
  const verdict = row => VERDICTS[row.verdict];
  return sheetPanels(sheet, { ...options, limit: 5, cells: { ...options.cells, verdict, story } });
}
