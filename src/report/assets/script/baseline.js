// What has changed since a baseline.

/** @type {Record<string, [label: string, tone: string]>} */
const VERDICTS = {
  worse: ["Worse", "high"],
  unreadable: ["Newly unreadable", "high"],
  gone: ["Gone", "failed"],
  new: ["New", "low"],
  better: ["Better", "healthy"],
};

/** @param {string} verdict */
function verdictPill(verdict) {
  return verdict in VERDICTS && el(`span.verdict.${VERDICTS[verdict][1]}`, VERDICTS[verdict][0]);
}

/** @param {Overview} overview */
function baselineCard({ baseline }) {
  if (!baseline) return null;
  const most = 12;
  const groups = Object.keys(VERDICTS).filter((verdict) => baseline[verdict].length > 0);
  const group = (/** @type {string} */ verdict) => {
    /** @type {string[]} */
    const names = baseline[verdict];
    const shown = names.slice(0, most).map((name) => (verdict === "gone" ? el("span", name) : tableLink(name)));
    const rest = names.length > most && el("span.note", `and ${count(names.length - most)} more`);
    return el("li.row", verdictPill(verdict), shown, rest);
  };
  return card(
    "Since the baseline",
    el("span.muted", `${counted(baseline.same.length, "table")} neither better nor worse`),
    el("p", baseline.summary),
    groups.length > 0 && el("ul.stack.tight", groups.map(group)),
  );
}

/** @param {Changes} changes */
function changesSection({ verdict, new_findings, resolved_findings, inventory }) {
  if (verdict === "new") return emptyState("This table is new since the baseline.");
  const figures = Object.entries(inventory).map(([key, { before, after }]) => {
    const format = key.endsWith("bytes") ? bytes : count;
    return /** @type {[string, string]} */ ([titled(key), `${format(before)} → ${format(after)}`]);
  });
  if (figures.length + new_findings.length + resolved_findings.length === 0) {
    const was = verdict === "same" ? "is as it was" : "could not be read";
    return emptyState(`This table ${was} in the baseline.`);
  }
  const verdicts = facts([
    ["New or worse", new_findings.join(", ") || "none"],
    ["Resolved", resolved_findings.join(", ") || "none"],
  ]);
  return el("div.split.even", verdicts, facts(figures));
}
