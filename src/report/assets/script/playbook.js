// The plan, as each engine would run it.

/** @typedef {Record<string, any>} Step A step of `plan --json`, with `sql` by engine. */

/** Kept from one table to the next. */
let chosenEngine = "spark";

/** @param {string[]} statements */
function asScript(statements) {
  return statements.map((statement) => `${statement};`).join("\n");
}

/** @param {Step["forecast"]} forecast */
function forecastPills(forecast) {
  const changes = ["data_files", "delete_files", "manifests", "snapshots"]
    .filter((kind) => forecast[`${kind}_removed`] || forecast[`${kind}_added`])
    .map(
      (kind) => `${titled(kind)} ${count(forecast[`${kind}_before`])} → ${count(forecast[`${kind}_after`])}`,
    );
  return [
    ...changes,
    forecast.bytes_read > 0 && `Reads ${bytes(forecast.bytes_read)}`,
    forecast.bytes_freed === null && "What it frees is unknown until it runs",
    forecast.bytes_freed > 0 && `Frees ${bytes(forecast.bytes_freed)}`,
  ].map((text) => text && el("span.pill", text));
}

/**
 * Laying out a thousand long statements takes seconds, so a few are shown.
 * @param {string[]} statements
 */
function statementsBlock(statements) {
  const most = 10;
  const cut = `Showing the first ${most} of ${count(statements.length)} statements. Copy includes them all.`;
  return [
    statements.length > 0 && codeBlock(asScript(statements.slice(0, most)), asScript(statements)),
    statements.length > most && el("p.caveat.cut", cut),
  ];
}

/** @param {Step} step */
function stepItem({ action, summary, forecast, notes, sql }) {
  const { statements, caveats } = sql[chosenEngine];
  return el(
    "li.step",
    el(
      "div.stack.tight",
      el("div.row", el("h3", action), forecastPills(forecast)),
      el("p", summary),
      notes.map((/** @type {string} */ note) => el("p.note", note)),
      caveats.map((/** @type {string} */ caveat) => el("p.caveat", caveat)),
      statementsBlock(statements),
    ),
  );
}

/** @param {Table} table */
function playbookSection({ playbook, findings }) {
  /** @type {{steps: Step[], notes: {message: string}[]}} */
  const { steps, notes } = playbook;
  const remarks = notes.map(({ message }) => el("p.caveat", message));
  if (steps.length === 0) {
    if (notes.length > 0) return remarks;
    return findings.length > 0
      ? emptyState("No maintenance would help. Each finding has its own command.")
      : allClear("Nothing to do.");
  }
  const list = el("ol.stack");
  const statements = () => steps.flatMap(({ sql }) => sql[chosenEngine].statements);
  const copyAll = copyButton("Copy all", () => asScript(statements()));
  copyAll.classList.add("end");
  const choose = (/** @type {string} */ engine) => {
    chosenEngine = engine;
    fill(list, steps.map(stepItem));
    copyAll.hidden = statements().length === 0;
  };
  choose(chosenEngine);
  const engines = switcher("Engine", ["spark", "athena", "trino"], chosenEngine, choose);
  const age = `Planned at ${minute(playbook.planned_at)} UTC. If this report is old, plan again first.`;
  const fix =
    playbook.fix_command &&
    el(
      "div.stack.tight.fix",
      el("p", "icekeel does all of this, after showing the plan and asking:"),
      codeBlock(playbook.fix_command),
    );
  return [
    el("div.row", engines, el("span.note", age), copyAll),
    list,
    ...remarks,
    fix,
  ];
}
