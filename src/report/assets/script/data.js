// The page's data, as report_json.cpp writes it. Every figure is worked out there or below it: the scripts
// only format, order and scale.

/**
 * @typedef {"high" | "medium" | "low" | "healthy"} Health
 * @typedef {{small: number, min: number, target: number, max: number}} SizeLimits
 * @typedef {{below_bytes: number | null, files: number, bytes: number, records: number}} SizeBucket
 *
 * @typedef {object} Changes
 * @property {"worse" | "better" | "new" | "same"} verdict
 * @property {string[]} new_findings
 * @property {string[]} resolved_findings
 * @property {Record<string, {before: number, after: number}>} inventory
 *
 * @typedef {object} TableRow
 * @property {string | null} catalog
 * @property {string} table
 * @property {Health} health
 * @property {{id: string, severity: Health}[]} findings
 * @property {Record<string, any>} inventory
 * @property {SizeBucket[]} file_sizes
 * @property {SizeLimits} size_limits
 * @property {number} delete_files
 * @property {number | null} reclaimable_bytes
 * @property {Changes | null} changes
 * @property {number} rank Its place, from 0 for the worst.
 * @property {string} link The URL fragment that shows it.
 *
 * @typedef {object} Overview
 * @property {string} generated_at
 * @property {string} ref
 * @property {Record<string, any>} totals
 * @property {TableRow[]} tables
 * @property {{table: string, message: string, next_step: string}[]} errors
 * @property {Record<string, any> | null} baseline
 *
 * @typedef {TableRow & Record<string, any>} Table A row, the keys of `doctor --json`, and `playbook`.
 */

/** @param {string} name */
function readBlock(name) {
  return JSON.parse(byId(`data-${name}`).textContent ?? "");
}

/** Whether the page is the site of `serve`, and not a file. */
const IS_SERVED = byId("data-status") !== null;

/**
 * Choices that outlive a reload of the site. A report that is a file keeps them only while it is open.
 * @param {string} key
 * @param {any} [value] With it, sets the choice.
 */
function remembered(key, value) {
  if (!IS_SERVED) return null;
  try {
    const storage = key === "theme" ? localStorage : sessionStorage;
    if (value !== undefined) storage.setItem(`icekeel-${key}`, JSON.stringify(value));
    return JSON.parse(storage.getItem(`icekeel-${key}`) ?? "null");
  } catch {
    return null; // The browser forbids storage.
  }
}

/** @param {string} table */
function linkTo(table) {
  return `#table=${encodeURIComponent(table).replaceAll("'", "%27")}`;
}

/** @param {Overview} overview */
function withLinks(overview) {
  // Links go by name, so that one still works in tomorrow's report. Two catalogs may share a name.
  const taken = new Set();
  overview.tables.forEach((row, rank) => {
    const link = linkTo(row.table);
    Object.assign(row, { rank, link: taken.has(link) ? `${link}&${rank}` : link });
    taken.add(link);
  });
  return overview;
}

/** @param {TableRow} row @returns {Table} */
function readTable(row) {
  return { ...row, ...readBlock(`table-${row.rank}`) };
}

/**
 * A report of a single table needs no list of tables.
 * @param {Overview} overview
 */
function isOneTable({ tables, errors }) {
  return !IS_SERVED && tables.length === 1 && errors.length === 0;
}

/**
 * The most severe finding of each id, since an id may be raised once for each writer.
 * @param {TableRow["findings"]} findings
 */
function distinctFindings(findings) {
  return findings.filter(({ id }, i) => findings.findIndex((other) => other.id === id) === i);
}
