// The treemap of partitions, and their lists.

/** Beyond this a tile is too small to point at. */
const MOST_TILES = 2000;

/**
 * Upper limits of a mean file size, in order.
 * @param {SizeLimits} limits
 */
function sizeClasses({ small, min, max }) {
  return [
    { tone: "orange", below: small, label: `under ${bytes(small)}` },
    ...(small < min ? [{ tone: "sky", below: min, label: `under ${bytes(min)}` }] : []),
    { tone: "blue", below: max, label: "near the target" },
    { tone: "amber", below: Infinity, label: `over ${bytes(max)}` },
  ];
}

/**
 * Tiles are narrow, so they leave out the names of the fields.
 * @param {Record<string, any>} partition
 */
function tileName({ values, partition }) {
  return Object.values(values).map(String).join(" / ") || partition;
}

/**
 * How much to lighten each tile, so that partitions of one size class can be told apart. The largest mean file is
 * the palest, on a scale of at least two doublings, so that a tiny difference does not look large.
 * @param {{mean_file_bytes: number}[]} rows
 */
function palenesses(rows) {
  const doublings = rows.map((row) => Math.log2(Math.max(row.mean_file_bytes, 1)));
  const least = doublings.reduce((a, b) => Math.min(a, b));
  const range = Math.max(largest(doublings) - least, 2);
  return doublings.map((doubling) => `${12 + (40 * (doubling - least)) / range}%`);
}

/** @param {Table} table @param {string} measure */
function partitionMap({ partitions, size_limits }, measure) {
  const [width, height] = [2.1, 1];
  const weighty = partitions.all.filter((/** @type {any} */ row) => row[measure] > 0);
  if (weighty.length === 0) return emptyState(`No partition in this report has any ${measure}.`);
  const rows = sortedBy(
    weighty,
    numberColumn("", (row) => row[measure]),
    false,
  ).slice(0, MOST_TILES);
  const classes = sizeClasses(size_limits);
  const format = measure === "bytes" ? bytes : (/** @type {number} */ n) => counted(n, measure.slice(0, -1));
  const paleness = palenesses(rows);
  const drawing = el(
    "div.treemap",
    squarify(
      rows.map((row) => row[measure]),
      width,
      height,
    ).map((box, i) => {
      const tone = classes.find(({ below }) => rows[i].mean_file_bytes < below)?.tone;
      const hasRoom = box.width > 0.15 && box.height > 0.1;
      const files = rows[i].files > 1 && `${count(rows[i].files)} × ${bytes(rows[i].mean_file_bytes)}`;
      const lines = [tileName(rows[i]), format(rows[i][measure]), files].map((line) => line && el("p", line));
      const tile = hasRoom ? el(`div.named.${tone}`, lines) : el(`div.${tone}`);
      styled(tile, { "--paleness": paleness[i] });
      const [left, top] = [extent(box.x, width), extent(box.y, height)];
      return styled(tile, { left, top, width: extent(box.width, width), height: extent(box.height, height) });
    }),
  );
  styled(drawing, { "--seam": rows.length > 300 ? "0.5px" : "1px" });
  const map = chart(
    `Partitions by ${measure}`,
    drawing,
    childMarks(drawing, (i) => [
      rows[i].partition,
      `${counted(rows[i].files, "file")} of ${bytes(rows[i].mean_file_bytes)} on average`,
      `${bytes(rows[i].bytes)}, ${counted(rows[i].records, "record")}`,
    ]),
  );
  const key = legend(classes.map(({ tone, label }) => [tone, label]));
  key.prepend("Mean file size:");
  key.append("Within a colour, paler is larger.");
  return el(
    "div.stack.tight",
    map,
    key,
    rows.length < weighty.length && el("p.caveat.cut", `The map draws the largest ${count(rows.length)}.`),
  );
}

/** @param {Table["partitions"]} partitions */
function partitionList({ all }) {
  return (
    all.length > 0 &&
    el(
      "div.stack.tight",
      el("h3", "With data, most rows first"),
      grid(
        "Partitions",
        [
          textColumn("Partition", (row) => row.partition),
          numberColumn("Files", (row) => row.files),
          numberColumn("Size", (row) => row.bytes, bytes),
          numberColumn("Mean file", (row) => row.mean_file_bytes, bytes),
          numberColumn("Records", (row) => row.records),
        ],
        all,
      ),
    )
  );
}

/** @param {Table["partitions"]} partitions */
function compactionList({ flagged, flagged_count }) {
  const list =
    flagged.length > 0 &&
    grid(
      "Partitions to compact",
      [
        textColumn("Partition", (row) => row.partition),
        numberColumn("Files", (row) => row.data_files_removed),
        numberColumn("Become", (row) => row.data_files_added),
        {
          ...numberColumn("Deletes", (row) => row.delete_files_removed),
          hint: "Delete files that the rewrite removes.",
        },
        numberColumn("Rewrites", (row) => row.bytes_rewritten, bytes),
      ],
      flagged,
    );
  return el(
    "div.stack.tight",
    el("h3", "To compact, best gain first"),
    flagged_count === 0 ? emptyState("No partition is to be compacted.") : list,
    cutNotice(flagged.length, flagged_count, "partitions that gain most"),
  );
}

/** @param {Table} table */
function partitionsSection(table) {
  const { partitions } = table;
  if (partitions.count === 0) return emptyState("No partition holds data.");
  const isSeveral = partitions.count > 1;
  const summary = facts([
    ["Spec", el("code", partitions.spec)],
    partitions.suggested_spec && ["Better spec", el("code", partitions.suggested_spec)],
    ["Partitions with data", count(partitions.count)],
    ["To compact", count(partitions.flagged_count)],
    isSeveral && ["Skew", hundredths(partitions.skew_cv), "The coefficient of variation of rows. 0 is even."],
    isSeveral && ["Hottest", partitions.hottest],
    isSeveral && ["Its share of rows", percent(partitions.hot_share)],
  ]);
  const plot = el("div", partitionMap(table, "bytes"));
  const measures = switcher("Area of the tiles", ["bytes", "files", "records"], "bytes", (measure) =>
    fill(plot, partitionMap(table, measure)),
  );
  return [
    cutNotice(partitions.all.length, partitions.count, "partitions with most rows"),
    isSeveral
      ? el("div.split", el("div.stack", el("div.row", measures), plot), summary)
      : el("div.split.even", summary),
    el("div.split.even", partitionList(partitions), compactionList(partitions)),
  ];
}
