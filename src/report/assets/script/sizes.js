// The histogram of file sizes, in full and as a sparkline.

/** @param {SizeBucket[]} buckets @param {number} i */
function bucketLabel(buckets, i) {
  const below = buckets[i].below_bytes;
  const label = below === null ? `≥ ${bytes(buckets[i - 1].below_bytes)}` : `< ${bytes(below)}`;
  return label.replace(" ", "\u00a0");
}

/** @param {SizeBucket} bucket @param {SizeLimits} limits @param {string} height */
function bucketBar({ below_bytes, files }, limits, height) {
  const isSmall = below_bytes !== null && below_bytes <= limits.small;
  return styled(el(files === 0 ? "i" : isSmall ? "i.orange" : "i.blue"), { height });
}

/** @param {TableRow} row */
function sizeSpark({ file_sizes, size_limits, inventory }) {
  const most = largest(file_sizes.map(({ files }) => files));
  const bars = file_sizes.map((bucket) => bucketBar(bucket, size_limits, extent(bucket.files, most)));
  const lines = file_sizes.map(
    ({ files }, i) => files > 0 && `${bucketLabel(file_sizes, i)}: ${counted(files, "file")}`,
  );
  const mean = `Mean ${bytes(inventory.mean_file_bytes)}`;
  return withTip(having(el("span.spark", bars), { role: "img", "aria-label": mean }), [mean, ...lines]);
}

/** @param {Table} table @param {"files" | "bytes" | "records"} measure */
function histogram({ file_sizes: buckets, size_limits }, measure) {
  const most = largest(buckets.map((bucket) => bucket[measure]));
  const format = measure === "bytes" ? bytes : briefCount;
  const drawing = el(
    "div.histogram",
    buckets.map((bucket, i) => {
      const figure = bucket.files > 0 && el("span", format(bucket[measure]));
      const bar = bucketBar(bucket, size_limits, extent(bucket[measure], most));
      return el("div", el("div.column", figure, bar), el("p", bucketLabel(buckets, i)));
    }),
  );
  return chart(
    `${titled(measure)} by file size`,
    drawing,
    childMarks(drawing, (i) => [
      i > 0 && buckets[i].below_bytes
        ? `${bytes(buckets[i - 1].below_bytes)} to ${bytes(buckets[i].below_bytes)}`
        : bucketLabel(buckets, i),
      `${counted(buckets[i].files, "file")}, ${bytes(buckets[i].bytes)}`,
      counted(buckets[i].records, "record"),
    ]),
  );
}

/** @param {Table} table */
function sizesSection(table) {
  const { inventory, size_limits: limits } = table;
  if (inventory.data_files === 0) return emptyState("This table has no data files.");
  const plot = el("div", histogram(table, "files"));
  const measures = switcher("Height of the bars", ["files", "bytes", "records"], "files", (measure) =>
    fill(plot, histogram(table, /** @type {"files"} */ (measure))),
  );
  const key = legend([
    ["orange", `All under ${bytes(limits.small)}`],
    ["blue", "Larger"],
  ]);
  key.classList.add("end");
  return el(
    "div.split",
    el("div.stack", el("div.row", measures, key), plot),
    facts([
      ["Target", bytes(limits.target), "The size that compaction aims at."],
      ["Smallest", bytes(inventory.smallest_file_bytes)],
      ["Mean", bytes(inventory.mean_file_bytes)],
      ["Largest", bytes(inventory.largest_file_bytes)],
      ["Small files", `${count(inventory.small_files)} of ${count(inventory.data_files)}`],
      ["Records stored", count(inventory.records), "Deleted rows count until their files are rewritten."],
      inventory.files_without_record_count > 0 && [
        "With no record count",
        count(inventory.files_without_record_count),
      ],
    ]),
  );
}
