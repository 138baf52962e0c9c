#pragma once

// Every table property that icekeel reads or writes: its key, its type and its default.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/properties.h"
#include "base/units.h"

namespace icekeel::inline format {

/// A table property whose value is text.
struct TextProperty {
  const char* key;
  std::string_view default_value;

  std::optional<std::string_view> find(const Properties& properties) const;
  /// Returns the value as written, or the default.
  std::string_view read(const Properties& properties) const;
  /// Whether the value equals `choice`, ignoring case. `choice` must be in lower case.
  bool is(const Properties& properties, std::string_view choice) const;
};

/// A table property that is true or false. As in Java, any value but "true", in any case, is false.
struct FlagProperty {
  const char* key;
  bool default_value = false;

  std::optional<bool> find(const Properties& properties) const;
  bool read(const Properties& properties) const;
};

/// A table property whose value is a whole number. Both readers treat a value that is no number as unset.
/// Where that would be unsafe, as for retention, the caller parses the value under `key` itself.
struct NumberProperty {
  const char* key;
  std::int64_t default_value = 0;

  std::optional<std::int64_t> find(const Properties& properties) const;
  std::int64_t read(const Properties& properties) const;
};

/// A family of properties with one key for each column: `key` followed by the column's full name.
template <typename Value>
struct ColumnProperty {
  const char* key_prefix;
  Value default_value{};

  std::string key(std::string_view column) const { return std::string(key_prefix).append(column); }
};

/// A setting of the Parquet writer. For delete files, `write.delete.parquet.*` overrides `write.parquet.*`.
template <typename Value>
struct ParquetProperty {
  const char* key;
  const char* delete_key;
  Value default_value{};
};

/// The properties of one of the commands DELETE, UPDATE and MERGE.
struct RowLevelProperties {
  TextProperty mode;
  TextProperty isolation_level;
};

namespace table_property {

// Commits. Java gives up after 4 retries, which a few busy writers exhaust. Ours are many and short.
inline constexpr NumberProperty commit_retries{"commit.retry.num-retries", 200};
inline constexpr NumberProperty commit_min_wait_ms{"commit.retry.min-wait-ms", 10};
inline constexpr NumberProperty commit_max_wait_ms{"commit.retry.max-wait-ms", 500};
inline constexpr NumberProperty commit_total_timeout_ms{"commit.retry.total-timeout-ms", 30 * minute_ms};
inline constexpr NumberProperty manifest_target_bytes{"commit.manifest.target-size-bytes", 8 * mib};
inline constexpr NumberProperty manifest_min_merge_count{"commit.manifest.min-count-to-merge", 100};
/// The catalog's own setting overrides this default.
inline constexpr FlagProperty hive_lock_enabled{"engine.hive.lock-enabled", true};

// Retention. The `vacuum_*` keys are Athena's, and have no default here.
inline constexpr FlagProperty gc_enabled{"gc.enabled", true};
inline constexpr std::string_view expire_prefix = "history.expire.";
inline constexpr NumberProperty max_snapshot_age_ms{"history.expire.max-snapshot-age-ms", 5 * day_ms};
inline constexpr NumberProperty min_snapshots_to_keep{"history.expire.min-snapshots-to-keep", 1};
/// Unset, refs are kept for ever.
inline constexpr NumberProperty max_ref_age_ms{"history.expire.max-ref-age-ms", INT64_MAX};
inline constexpr std::string_view vacuum_prefix = "vacuum_";
inline constexpr NumberProperty vacuum_max_snapshot_age_seconds{"vacuum_max_snapshot_age_seconds"};
inline constexpr NumberProperty vacuum_min_snapshots_to_keep{"vacuum_min_snapshots_to_keep"};

// Locations. catalog/write_folders.h turns the first four into folders.
inline constexpr TextProperty data_path{"write.data.path"};
inline constexpr TextProperty metadata_path{"write.metadata.path"};
inline constexpr TextProperty object_storage_path{"write.object-storage.path"};
inline constexpr TextProperty folder_storage_path{"write.folder-storage.path"};
inline constexpr FlagProperty object_storage_enabled{"write.object-storage.enabled", false};
inline constexpr FlagProperty object_storage_partitioned_paths{"write.object-storage.partitioned-paths",
                                                               true};
/// Unset, Flink stages its manifests in the metadata folder.
inline constexpr TextProperty flink_manifests_location{"flink.manifests.location"};

// Metadata files and manifests.
inline constexpr TextProperty metadata_codec{"write.metadata.compression-codec", "none"};
inline constexpr NumberProperty previous_versions_max{"write.metadata.previous-versions-max", 100};
inline constexpr FlagProperty delete_after_commit{"write.metadata.delete-after-commit.enabled", false};
inline constexpr TextProperty avro_codec{"write.avro.compression-codec", "gzip"};

// Column metrics.
inline constexpr TextProperty default_metrics_mode{"write.metadata.metrics.default", "truncate(16)"};
inline constexpr NumberProperty max_inferred_metrics_columns{
    "write.metadata.metrics.max-inferred-column-defaults", 100};
inline constexpr ColumnProperty<std::string_view> column_metrics_mode{"write.metadata.metrics.column."};

// Data files and delete files.
inline constexpr TextProperty default_file_format{"write.format.default", "parquet"};
inline constexpr TextProperty distribution_mode{"write.distribution-mode", "none"};
inline constexpr NumberProperty target_file_bytes{"write.target-file-size-bytes", 512 * mib};
inline constexpr NumberProperty delete_target_file_bytes{"write.delete.target-file-size-bytes", 64 * mib};
/// Either "file" or "partition". Engines differ in their default, so each caller names the value that it
/// tests for.
inline constexpr TextProperty delete_granularity{"write.delete.granularity"};
inline constexpr FlagProperty upsert_enabled{"write.upsert.enabled", false};
inline constexpr NumberProperty split_target_bytes{"read.split.target-size", 128 * mib};

// Parquet. The codec's default is that of a new table; the level's and the NDV's are the library's.
inline constexpr ParquetProperty<std::string_view> parquet_codec{
    "write.parquet.compression-codec", "write.delete.parquet.compression-codec", "zstd"};
inline constexpr ParquetProperty<std::int64_t> parquet_codec_level{"write.parquet.compression-level",
                                                                   "write.delete.parquet.compression-level"};
inline constexpr ParquetProperty<std::int64_t> parquet_row_group_bytes{
    "write.parquet.row-group-size-bytes", "write.delete.parquet.row-group-size-bytes", 128 * mib};
inline constexpr ParquetProperty<std::int64_t> parquet_page_bytes{
    "write.parquet.page-size-bytes", "write.delete.parquet.page-size-bytes", mib};
inline constexpr ParquetProperty<std::int64_t> parquet_page_rows{
    "write.parquet.page-row-limit", "write.delete.parquet.page-row-limit", 20'000};
inline constexpr ParquetProperty<std::int64_t> parquet_dictionary_bytes{
    "write.parquet.dict-size-bytes", "write.delete.parquet.dict-size-bytes", 2 * mib};
inline constexpr ParquetProperty<std::int64_t> parquet_bloom_filter_bytes{
    "write.parquet.bloom-filter-max-bytes", "write.delete.parquet.bloom-filter-max-bytes", mib};
inline constexpr ParquetProperty<std::string_view> parquet_page_version{
    "write.parquet.page-version", "write.delete.parquet.page-version", "v1"};
inline constexpr ColumnProperty<bool> column_dictionary{"write.parquet.dict-encoding-enabled.column.", true};
inline constexpr ColumnProperty<bool> column_statistics{"write.parquet.stats-enabled.column.", true};
inline constexpr ColumnProperty<bool> column_bloom_filter{"write.parquet.bloom-filter-enabled.column.",
                                                          false};
inline constexpr ColumnProperty<std::int64_t> column_bloom_ndv{"write.parquet.bloom-filter-ndv.column."};
inline constexpr ColumnProperty<double> column_bloom_fpp{"write.parquet.bloom-filter-fpp.column.", 0.01};

/// `command` is "delete", "update" or "merge".
const RowLevelProperties& row_level(std::string_view command);

// The table as a whole.
inline constexpr TextProperty comment{"comment"};
inline constexpr TextProperty name_mapping{"schema.name-mapping.default"};
inline constexpr TextProperty encryption_key_id{"encryption.key-id"};
/// This appears only in a request to create a table, and is never stored.
inline constexpr NumberProperty format_version{"format-version", 2};

// icekeel's own settings. A threshold is set as `own_prefix` and its name.
inline constexpr std::string_view own_prefix = "icekeel.";
inline constexpr TextProperty adopted_from{"icekeel.adopted-from"};
inline constexpr TextProperty drop_unmapped_columns{"icekeel.drop-unmapped-columns"};
inline constexpr NumberProperty merge_remembered_keys{"icekeel.merge.remembered-keys", 10'000};

// State that icekeel keeps in a table's properties.
inline constexpr NumberProperty upsert_spec_id{"icekeel.upsert.spec-id"};
inline constexpr NumberProperty upsert_sequence_number{"icekeel.upsert.sequence-number", 0};
inline constexpr TextProperty layout{"icekeel.layout"};
inline constexpr TextProperty unreferenced_snapshots{"icekeel.expire.unreferenced"};
inline constexpr std::string_view cursor_prefix = "icekeel.cursor.";
inline constexpr std::string_view bookmark_prefix = "icekeel.bookmark.";
inline constexpr std::string_view merge_record_prefix = "icekeel.merge-record.";
inline constexpr std::string_view journal_prefix = "icekeel.journal.";
inline constexpr std::string_view replica_prefix = "icekeel.replica.";
inline constexpr TextProperty replica_version{"icekeel.replica.version"};
inline constexpr TextProperty replica_source{"icekeel.replica.source"};
inline constexpr TextProperty replica_source_metadata{"icekeel.replica.source-metadata"};
inline constexpr TextProperty replica_state{"icekeel.replica.state"};

/// Whether Iceberg's Java library parses the value under `key` as a whole number, and so fails on any other.
bool takes_whole_number(std::string_view key);

}  // namespace table_property

}  // namespace icekeel::inline format
