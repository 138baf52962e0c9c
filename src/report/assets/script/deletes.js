// Delete pressure: what readers must apply, and where it gathers.

const DELETE_KINDS = { position: "Position files", vectors: "Deletion vectors", equality: "Equality files" };

/** @param {Table["deletes"]} deletes */
function deleteKindList(deletes) {
  const rows = Object.entries(DELETE_KINDS)
    .map(([kind, name]) => ({ name, ...deletes[kind], dangling: deletes.dangling[kind].files }))
    .filter(({ files }) => files > 0);
  return grid(
    "Kinds of delete",
    [
      textColumn("Kind", (row) => row.name),
      numberColumn("Count", (row) => row.files),
      numberColumn("Size", (row) => row.bytes, bytes),
      numberColumn("Records", (row) => row.records),
      { ...numberColumn("Dangling", (row) => row.dangling), hint: "Delete files that apply to no live data file." },
    ],
    rows,
  );
}

/** @param {Table["deletes"]} deletes */
function deletePartitionList({ worst_partitions: rows }) {
  return (
    rows.length > 0 &&
    grid(
      "Partitions with deletes",
      [
        textColumn("Worst partitions", (row) => row.partition),
        numberColumn("Data files", (row) => row.files),
        numberColumn("Position", (row) => row.position_delete_files),
        numberColumn("Vectors", (row) => row.deletion_vectors),
        numberColumn("Equality", (row) => row.equality_delete_files),
        {
          ...numberColumn("Delete records", (row) => row.delete_records),
          hint: "The bar compares delete records with the partition's stored rows.",
          cell: (row) => [count(row.delete_records), meter(row.delete_records, row.records, "orange")],
        },
      ],
      rows,
      5,
    )
  );
}

/** @param {Table} table */
function deletesSection({ deletes, delete_files }) {
  if (delete_files === 0) return allClear("No delete files: readers have nothing to merge.");
  const { records_per_row: share, files_per_data_file: perFile, estimated_live_rows: live } = deletes;
  const pressure = el(
    "div.stack",
    gauge("Delete records against stored rows", percent(share), meter(share ?? 0, 1, "orange")),
    deleteKindList(deletes),
  );
  return [
    el(
      "div.split",
      pressure,
      facts([
        ["Delete files", count(delete_files)],
        ["Per data file", hundredths(perFile)],
        ["Live rows", live === null ? "unknown without reading the data" : `about ${count(live)}`],
      ]),
    ),
    deletePartitionList(deletes),
    cutNotice(deletes.worst_partitions.length, deletes.worst_partition_count, "partitions with most deletes"),
  ];
}
