// Manifest health: what a query must read before it reads any data.

/** @param {Table} table */
function manifestsSection({ manifests, thresholds, findings }) {
  // The findings say what is wrong; a bar only shows how far a figure is from its threshold.
  const tone = (/** @type {string} */ id) =>
    findings.some((finding) => finding.id === id) ? "orange" : "blue";
  const { target_manifest_size: target, large_metadata_size: large, metadata_log_entries: long } = thresholds;
  const { mean_bytes: mean, metadata_bytes: size, metadata_log_entries: logged } = manifests;
  const gauges = el(
    "div.stack",
    mean !== null &&
      gauge(
        "Mean manifest",
        `${bytes(mean)}; the target is ${bytes(target)}`,
        meter(mean, target, tone("small-manifests")),
      ),
    gauge(
      "Metadata file",
      `${bytes(size)}; large from ${bytes(large)}`,
      meter(size, large, tone("large-metadata")),
    ),
    gauge(
      "Metadata log",
      `${counted(logged, "file")}, ${bytes(manifests.metadata_log_bytes)}${long > 0 ? `; long from ${count(long)}` : ""}`,
      meter(logged, long, tone("metadata-pileup")),
    ),
  );
  return el(
    "div.split",
    gauges,
    facts([
      [
        "Manifests",
        `${count(manifests.data_manifests)} for data, ${count(manifests.delete_manifests)} for deletes`,
      ],
      mean !== null && [
        "Size",
        `${bytes(manifests.bytes)}; ${bytes(manifests.smallest_bytes)} to ${bytes(manifests.largest_bytes)} each`,
      ],
      ["Files per manifest", decimal(manifests.files_per_manifest)],
      ["Partitions per manifest", decimal(manifests.partitions_per_manifest)],
      [
        "Manifests per partition",
        decimal(manifests.manifests_per_partition),
        "A query for one partition opens this many. 1 is best.",
      ],
      manifests.files_without_statistics > 0 && [
        "Files without statistics",
        count(manifests.files_without_statistics),
      ],
    ]),
  );
}
