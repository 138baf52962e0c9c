// The first view: every table, worst first.

/** @param {Overview} overview */
function headline({ totals, errors }) {
  const { tables, tables_with_findings: unwell } = totals;
  if (tables === 0) return errors.length > 0 ? "No table could be read" : "No tables";
  if (unwell > 0)
    return `${count(unwell)} of ${counted(tables, "table")} ${unwell === 1 ? "needs" : "need"} attention`;
  if (errors.length > 0) return `${counted(tables, "table")} healthy, ${count(errors.length)} not read`;
  return tables === 1 ? "The table is healthy" : `All ${count(tables)} tables are healthy`;
}

/** @param {Overview["totals"]} totals */
function totalTiles(totals) {
  const unknown = totals.tables_of_unknown_reclaim;
  const reclaim = unknown > 0 ? `unknown for ${counted(unknown, "table")}` : "by expiring snapshots";
  return tiles([
    ["Data", bytes(totals.data_bytes), `${briefCount(totals.records)} records`],
    ["Data files", briefCount(totals.data_files), `in ${counted(totals.tables, "table")}`],
    ["Small files", briefCount(totals.small_files), "by each table's limit"],
    ["Delete files", briefCount(totals.delete_files), "deletion vectors included"],
    ["Snapshots", briefCount(totals.snapshots), "in all histories"],
    ["Reclaimable", bytes(totals.reclaimable_bytes), reclaim],
  ]);
}

/** @param {TableRow} row */
function nameCell({ table, link, findings, changes }) {
  const most = 3;
  const kinds = distinctFindings(findings);
  const fresh = changes?.new_findings.length;
  return [
    el(
      "div.row",
      having(el("a", breakable(table)), { href: link }),
      changes && verdictPill(changes.verdict),
      fresh && changes?.verdict !== "new" ? el("span.pill", `${fresh} new`) : null,
    ),
    el(
      "div.row",
      kinds.slice(0, most).map(findingTag),
      kinds.length > most && el("span.note", `+${kinds.length - most}`),
    ),
  ];
}

/** @returns {Column[]} */
function tableColumns() {
  const small = numberColumn("Small", (row) => row.inventory.small_files);
  return [
    { ...textColumn("Table", (row) => row.table), cell: nameCell },
    { title: "Health", isText: true, key: (row) => row.rank, cell: (row) => badge(row.health) },
    numberColumn("Size", (row) => row.inventory.data_bytes, bytes),
    numberColumn("Files", (row) => row.inventory.data_files),
    {
      ...small,
      hint: "Data files under the small-file size. The bar is their share of all.",
      cell: (row) =>
        [small.cell(row), meter(row.inventory.small_files, row.inventory.data_files, "orange")].flat(),
    },
    {
      title: "File sizes",
      hint: "Files by size, from under 128 KiB to over 512 MiB. Sorts by the mean.",
      key: (row) => row.inventory.mean_file_bytes,
      cell: sizeSpark,
    },
    { ...numberColumn("Deletes", (row) => row.delete_files), hint: "Delete files and deletion vectors." },
    numberColumn("Partitions", (row) => row.inventory.partitions),
    numberColumn("Snapshots", (row) => row.inventory.snapshots),
    {
      ...numberColumn("Reclaimable", (row) => row.reclaimable_bytes, bytes),
      hint: "What expiry would free, under the table's own retention.",
    },
  ];
}

/**
 * An unreadable table has a row too, which only a filter brings up.
 * @param {Overview["errors"][0]} error
 */
function unreadableRow({ table, message }) {
  return { table, message, link: linkTo(table), health: "unreadable", findings: [], rank: -1 };
}

/** @param {Column} column @param {number} i @returns {Column} */
function orUnreadable(column, i) {
  const key = column.key && ((/** @type {any} */ row) => (row.inventory || i < 2 ? column.key?.(row) : null));
  const cell = (/** @type {any} */ row) =>
    row.inventory || i === 0 ? column.cell(row) : i === 1 && el("span.badge.failed", "Unreadable");
  return { ...column, key, cell };
}

/** @param {Overview} overview @param {[string, number][]} readable Tables of each health. */
function tablesCard({ tables, errors }, readable) {
  const healths = errors.length > 0 ? [...readable, ["unreadable", errors.length]] : readable;
  const rows = [...errors.map(unreadableRow), ...tables];
  const list = grid("Tables", tableColumns().map(orUnreadable), rows, 50, "sort");
  list.classList.add("tables");
  const hint = "Filter by name or finding";
  const search = /** @type {HTMLInputElement} */ (el("input.search.end"));
  having(search, { type: "search", name: "filter", placeholder: hint, "aria-label": hint });
  search.value = remembered("filter") ?? "";
  let chosen = healths.find(([health]) => health === remembered("health"))?.[0] ?? "";
  const apply = () => {
    remembered("filter", search.value);
    remembered("health", chosen);
    const words = search.value.toLowerCase().split(/\s+/);
    list.filter((/** @type {TableRow} */ row) => {
      if (!row.inventory && !chosen && !search.value) return false;
      const verdict = row.inventory ? row.changes?.verdict : row.health;
      const text = [row.table, verdict, ...row.findings.map(({ id }) => id)].join(" ").toLowerCase();
      return (!chosen || row.health === chosen) && words.every((word) => text.includes(word));
    });
    chips.forEach((chip, i) => having(chip, { "aria-pressed": healths[i][0] === chosen }));
  };
  const chips = healths.map(([health, number]) => {
    const chip = button("", () => {
      chosen = chosen === health ? "" : health;
      apply();
    });
    const tone = health === "unreadable" ? "failed" : health;
    return having(fill(chip, el(`span.tag.${tone}`, `${count(number)} ${health}`)), {
      "aria-pressed": false,
    });
  });
  search.oninput = apply;
  apply();
  return card("Tables", [el("div.row", chips), search], list);
}

/** @param {Overview["errors"]} errors */
function errorsCard(errors) {
  const item = (/** @type {Overview["errors"][0]} */ { table, message, next_step }) =>
    el(
      "li.failure",
      badge("failed"),
      el("div.stack.tight", el("h3", tableLink(table)), el("p", message), el("p.muted", next_step)),
    );
  return card(
    "Could not be read",
    el("span.muted", counted(errors.length, "table")),
    el("ul.stack", errors.map(item)),
  );
}

/** @param {string} table */
function tableLink(table) {
  return having(el("a", breakable(table)), { href: linkTo(table) });
}

/**
 * The page of a table that has no diagnosis.
 * @param {string} table
 * @param {Overview["errors"][0]} [error] Absent if the table is not there at all.
 * @param {Child} [activity]
 */
function missingView(table, error, activity) {
  return el(
    "div.view",
    el("nav.row", having(el("a", "← All tables"), { href: "#" })),
    having(el("h1", breakable(table)), { tabindex: -1 }),
    error ? errorsCard([error]) : emptyState("There is no such table here. It may have been dropped."),
    activity,
  );
}

/** @param {Overview} overview @param {Child} [activity] What the server has done and will do. */
function overviewView(overview, activity) {
  const { totals, tables, errors } = overview;
  const healths = ["high", "medium", "low", "healthy"]
    .map((health) => /** @type {[string, number]} */ ([health, totals.tables_by_health[health] ?? 0]))
    .filter(([, number]) => number > 0);
  const title = having(el("h1", headline(overview)), { tabindex: -1 });
  if (tables.length === 0) {
    const nothing = card(
      "Tables",
      null,
      emptyState('No table matched. The command "icekeel ls" lists those in a catalog.'),
    );
    if (!overview.generated_at || overview.generated_at.startsWith("1970")) return el("div.view", activity);
    const body = errors.length > 0 ? errorsCard(errors) : nothing;
    return el("div.view", title, activity, baselineCard(overview), body);
  }
  const failures = errors.length > 0 && errorsCard(errors);
  const toFailures = failures && button(`${count(errors.length)} could not be read`, () => goTo(failures));
  if (toFailures) toFailures.classList.add("end");
  const lead = el(
    "div.stack.lead",
    el("div.row", title, toFailures),
    shares([...healths, ["failed", errors.length]]),
  );
  const cards = [activity, baselineCard(overview), tablesCard(overview, healths), failures];
  return el("div.view", lead, totalTiles(totals), cards);
}
