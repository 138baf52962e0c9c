// A table's findings.

/**
 * Keys end in their unit.
 * @param {string} key
 * @param {any} value
 * @returns {[string, string]}
 */
function evidenceFact(key, value) {
  const label = titled(key.replace(/_ms$/, ""));
  if (value === null) return [label, UNKNOWN];
  if (typeof value === "number") {
    const plain = Number.isInteger(value) ? count : hundredths;
    return [label, (key.endsWith("_ms") ? duration : key.includes("bytes") ? bytes : plain)(value)];
  }
  const text = (/** @type {any} */ item) => (typeof item === "object" ? JSON.stringify(item) : String(item));
  return [label, [value].flat().map(text).join(", ")];
}

/** @param {Record<string, any>} finding @param {Changes | null} changes @param {boolean} open */
function findingItem({ id, severity, summary, advice, evidence, command, cost }, changes, open) {
  const isNew = changes?.new_findings.includes(id);
  const proof = Object.entries(evidence ?? {}).map(([key, value]) => evidenceFact(key, value));
  const title = el(
    "span.row",
    el("strong", summary),
    isNew && el("span.pill", "New or worse"),
    el("code.muted.end", id),
  );
  const body = el(
    "div.stack.tight",
    el("p.muted", advice),
    cost && el("p.caveat", cost),
    command && codeBlock(command),
    proof.length > 0 && el("details.evidence", el("summary", "Evidence"), facts(proof)),
  );
  return Object.assign(el("details.finding", el("summary", badge(severity), title), body), { open });
}

/**
 * If there are many findings, only the most severe start open, so that the charts stay near the top.
 * @param {Table} table
 */
function findingsSection({ findings, changes }) {
  if (findings.length === 0) return allClear("No findings: this table is healthy.");
  return el(
    "div",
    findings.map((finding, i) =>
      findingItem(finding, changes, findings.length <= 3 || i === 0 || finding.severity === "high"),
    ),
  );
}
