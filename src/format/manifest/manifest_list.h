#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline format {

/// Whether a manifest lists data files or delete files.
enum class ManifestContent : std::uint8_t { data, deletes };

/// The spec's `field_summary`: the range of one partition field over the files of a manifest.
struct FieldSummary {
  bool contains_null = true;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower_bound;
  std::optional<std::string> upper_bound;
};

/// An entry of a manifest list. An absent count is unknown, and may be above zero.
struct ManifestFile {
  std::string path;
  /// This is often wrong in real tables, so no read or allocation relies on it.
  std::int64_t length = 0;
  int spec_id = 0;
  ManifestContent content = ManifestContent::data;
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  std::optional<std::int64_t> added_snapshot_id;
  std::optional<std::int64_t> added_files;
  std::optional<std::int64_t> existing_files;
  std::optional<std::int64_t> deleted_files;
  std::optional<std::int64_t> added_rows;
  std::optional<std::int64_t> existing_rows;
  std::optional<std::int64_t> deleted_rows;
  std::vector<FieldSummary> partitions;
  std::optional<std::string> key_metadata;
  std::optional<std::int64_t> first_row_id;
  /// Set by the reader, not stored: the entry claims more files than the snapshot summary gives for the whole
  /// table.
  bool counts_disputed = false;

  /// How many ADDED and EXISTING entries the list says there are.
  std::optional<std::int64_t> live_files() const;
};

/// Whether to decode the partition summaries of a manifest list.
enum class Summaries : std::uint8_t { skip, read };

/// Calls `visit` for each entry of a manifest list. The same object is reused for every call.
void for_each_manifest(std::string_view file, Summaries summaries,
                       const std::function<void(ManifestFile&)>& visit);

}  // namespace icekeel::inline format
