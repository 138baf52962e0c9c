// The bytes that old snapshots hold, by their age, and the refs that pin them.

/** @param {Table["storage"]} storage */
function heldByAge({ expiry, old_bytes, retention }) {
  if (retention.forbidden) return emptyState(`Nothing may expire: ${retention.forbidden}.`);
  if (expiry.every((/** @type {any} */ row) => row.snapshots_removed === 0)) {
    return emptyState("No snapshot could be expired, at any age.");
  }
  return el(
    "div.stack.tight",
    el("h3", "What expiry would free"),
    grid(
      "Bytes held by age",
      [
        {
          title: "Snapshots older than",
          isText: true,
          key: (row) => row.older_than_ms,
          cell: (row) => (row.older_than_ms === 0 ? "now" : duration(row.older_than_ms)),
        },
        numberColumn("Snapshots", (row) => row.snapshots_removed),
        {
          ...numberColumn("Frees", (row) => row.bytes_freed, bytes),
          cell: (row) => [
            bytes(row.bytes_freed),
            styled(meter(row.bytes_freed ?? 0, old_bytes ?? 0, "amber"), { width: "min(22vw, 320px)" }),
          ],
        },
      ],
      expiry,
    ),
  );
}

/** @param {Table["storage"]} storage */
function pinList({ pins }) {
  return (
    pins.length > 0 &&
    grid(
      "Tags and branches",
      [
        textColumn("Pinned by", (row) => `${row.type} ${row.name}`),
        numberColumn("Holds", (row) => row.held_bytes, bytes),
        numberColumn("Dropping it frees", (row) => row.freed_if_dropped_bytes, bytes),
      ],
      pins,
      5,
    )
  );
}

/** @param {Table} table */
function storageSection({ storage, inventory }) {
  if (inventory.snapshots === 0) return emptyState("With no snapshot, nothing is held.");
  const { current_bytes: current, old_bytes: old, retention } = storage;
  const oldLabel = old === null ? "unknown, as part of the history cannot be read" : bytes(old);
  const balance = el(
    "div.stack.tight",
    shares([
      ["blue", current],
      ["amber", old ?? 0],
    ]),
    legend([
      ["blue", `Current data and deletes: ${bytes(current)}`],
      ["amber", `Held only by other snapshots: ${oldLabel}`],
    ]),
  );
  return [
    el(
      "div.split",
      el("div.stack", balance, heldByAge(storage)),
      facts([
        [
          "Retention",
          duration(retention.max_snapshot_age_ms),
          `Source: ${retention.max_snapshot_age_source}`,
        ],
        [
          "Keeps at least",
          counted(retention.min_snapshots_to_keep, "snapshot"),
          `Source: ${retention.min_snapshots_to_keep_source}`,
        ],
        ["Past retention", counted(storage.expirable_snapshots, "snapshot")],
        ["Reclaimable now", bytes(storage.reclaimable_bytes)],
        ["Pinned", bytes(storage.pinned_bytes), "How much more expiry would free without any tag or branch."],
        ["In quarantine", bytes(storage.quarantined_bytes), "No snapshot holds these files. They wait to be purged."],
        ["Old data and deletes", bytes(storage.old_data_bytes)],
        ["Old manifests", bytes(storage.old_metadata_bytes)],
      ]),
    ),
    pinList(storage),
    cutNotice(storage.pins.length, storage.pin_count, "tags and branches that hold most"),
  ];
}
