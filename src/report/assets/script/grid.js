// A sortable table. It draws a page of rows at a time, so a long list costs no more than a short one.

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: any) => string | number | null} [key] What it sorts by, if it does.
 * @property {(row: any) => Child | Child[]} cell
 * @property {boolean} [isText] Set to the left, and sorted upwards first.
 * @property {string} [hint]
 */

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/** @param {string} title @param {(row: any) => string} key @returns {Column} */
function textColumn(title, key) {
  return { title, key, cell: key, isText: true };
}

/** @param {string} title @param {(row: any) => number | null} key @param {Format} format @returns {Column} */
function numberColumn(title, key, format = count) {
  return { title, key, cell: (row) => el(key(row) ? "span" : "span.muted", format(key(row))) };
}

/**
 * Unknown values come last either way.
 * @param {any[]} rows
 * @param {Column} column
 * @param {boolean} upwards
 */
function sortedBy(rows, { key }, upwards) {
  return rows.toSorted((first, next) => {
    const [a, b] = [key?.(first) ?? null, key?.(next) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === "string" ? NATURAL_ORDER.compare(a, String(b)) : a - Number(b);
    return upwards ? order : -order;
  });
}

/** @param {Column} column @param {() => void} sort */
function gridHeader({ title, key, isText, hint }, sort) {
  const control = key ? having(el("button", title), { type: "button" }) : el("span", title);
  if (key) control.onclick = sort;
  if (hint) withTip(control, [title, hint]).classList.add("hinted");
  return having(el(isText ? "th.text" : "th", control), { scope: "col" });
}

/**
 * @param {string} label
 * @param {Column[]} columns
 * @param {any[]} rows In the order to show at first.
 * @param {string} [sortKey] The name under which the site remembers its order.
 * @returns {HTMLElement & {filter: (keeps: (row: any) => boolean) => void}}
 */
function grid(label, columns, rows, pageSize = 10, sortKey = undefined) {
  const mostAtOnce = 500;
  let [ordered, limit] = [rows, pageSize];
  let keeps = (/** @type {any} */ _row) => true;
  const [body, status] = [el("tbody"), having(el("span.note"), { tabindex: -1 })];
  const more = button("Show more", () => {
    limit += Math.min(limit * 4, mostAtOnce);
    draw();
    if (more.hidden) status.focus({ preventScroll: true });
  });
  const footer = el("div.row", more, status);

  function draw() {
    const kept = ordered.filter(keeps);
    const cells = (/** @type {any} */ row) =>
      columns.map((c) => el(c.isText ? "td.text" : "td", c.cell(row)));
    fill(
      body,
      kept.slice(0, limit).map((row) => el("tr", cells(row))),
    );
    const shown = `Showing ${count(Math.min(limit, kept.length))} of ${count(kept.length)}`;
    fill(status, kept.length > 0 ? shown : "Nothing matches.");
    more.hidden = kept.length <= limit;
    footer.hidden = kept.length > 0 && kept.length <= pageSize;
  }

  /** @param {number} i @param {boolean} upwards */
  function sort(i, upwards) {
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[i].setAttribute("aria-sort", upwards ? "ascending" : "descending");
    ordered = sortedBy(rows, columns[i], upwards);
    if (sortKey) remembered(sortKey, [i, upwards]);
    draw();
  }

  /** @type {HTMLElement[]} */
  const headers = columns.map((column, i) =>
    gridHeader(column, () => {
      const before = headers[i].getAttribute("aria-sort");
      sort(i, before ? before === "descending" : Boolean(column.isText));
    }),
  );

  const order = sortKey && remembered(sortKey);
  order && columns[order[0]] ? sort(order[0], order[1]) : draw();
  const table = having(el("table", el("thead", el("tr", headers)), body), { "aria-label": label });
  return Object.assign(el("div.grid", el("div.scroller", table), footer), {
    filter(/** @type {typeof keeps} */ test) {
      keeps = test;
      draw();
    },
  });
}
