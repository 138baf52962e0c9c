// The view of one table: its heading, then a card for each section.

/**
 * Each section's title, what draws it, and the ids of the findings that it gives the evidence for.
 * @type {[string, (table: Table) => Child | Child[], RegExp?][]}
 */
const SECTIONS = [
  ["Findings", findingsSection],
  ["Since the baseline", ({ changes }) => changes && changesSection(changes)],
  ["File sizes", sizesSection, /^(small|undersized|oversized)-files$/],
  ["Partitions", partitionsSection, /partition/],
  ["Commits", commitsSection, /^(trickle-ingest|stale-writer)$/],
  ["Deletes", deletesSection, /delete/],
  ["Manifests", manifestsSection, /manifests|metadata|statistics/],
  ["Storage", storageSection, /snapshots|storage|history/],
  ["Playbook", playbookSection],
];

/**
 * Scrolls to a card, and takes the keyboard there too.
 * @param {HTMLElement} section
 */
function goTo(section) {
  section.scrollIntoView();
  section.querySelector("h2")?.focus({ preventScroll: true });
}

/** @param {TableRow} row @param {Overview} overview */
function pager({ rank }, { tables }) {
  const link = (/** @type {string} */ label, /** @type {TableRow | undefined} */ to) =>
    to && having(el("a.button", label), { href: to.link });
  const place = el("span.note", `${count(rank + 1)} of ${count(tables.length)}`);
  return having(
    el(
      "nav.row",
      having(el("a", "← All tables"), { href: "#" }),
      el("div.row.end", place, link("Previous", tables[rank - 1]), link("Next", tables[rank + 1])),
    ),
    { "aria-label": "Tables" },
  );
}

/** @param {Table} table */
function tableHeading(table) {
  const details = [
    table.catalog && `Catalog ${table.catalog}`,
    `Format version ${table.format_version}`,
    table.snapshot_id ? `Snapshot ${table.snapshot_id}` : "No snapshot yet",
    table.commits.last_changed_at && `Rows last changed ${minute(table.commits.last_changed_at)}`,
  ];
  return el(
    "div.stack.tight.lead",
    el("div.row", having(el("h1", breakable(table.table)), { tabindex: -1 }), badge(table.health)),
    el(
      "p.row.details.muted",
      details.map((detail) => detail && el("span", detail)),
    ),
    el("code.muted", table.location),
  );
}

/** @param {Table} table */
function inventoryTiles({ inventory, delete_files, deletes, partitions, storage, thresholds }) {
  const mean = inventory.mean_file_bytes;
  return tiles([
    ["Data", bytes(inventory.data_bytes), `${briefCount(inventory.records)} records`],
    ["Data files", briefCount(inventory.data_files), mean === null ? "" : `${bytes(mean)} on average`],
    ["Small files", briefCount(inventory.small_files), `under ${bytes(thresholds.small_file_size)}`],
    ["Delete files", briefCount(delete_files), `${count(deletes.dangling_files)} dangling`],
    ["Partitions", briefCount(inventory.partitions), `${count(partitions.flagged_count)} to compact`],
    ["Snapshots", briefCount(inventory.snapshots), `${count(storage.expirable_snapshots)} past retention`],
  ]);
}

/** @param {Table} table @param {Overview} overview @param {Child} [activity] What the server does with it. */
function tableView(table, overview, activity) {
  const jumps = having(el("nav.sections"), { "aria-label": "Sections" });
  const cards = SECTIONS.map(([title, draw, topic]) => {
    const body = draw(table);
    if (!body) return null;
    const related = distinctFindings(table.findings).filter(({ id }) => topic?.test(id));
    const section = card(title, related.map(findingTag), body);
    jumps.append(Object.assign(el("button", title), { type: "button", onclick: () => goTo(section) }));
    return section;
  });
  return el(
    "div.view",
    !isOneTable(overview) && pager(table, overview),
    tableHeading(table),
    inventoryTiles(table),
    activity,
    jumps,
    cards,
  );
}
