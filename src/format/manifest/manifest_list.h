#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline format {

enum class ManifestContent : std::uint8_t { data, deletes };

/// What the files of a manifest hold in one partition field.
struct FieldSummary {
  bool contains_null = true;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower_bound;
  std::optional<std::string> upper_bound;
};

/// A row of a manifest list. A count that is absent is unknown, and may be above zero.
struct ManifestFile {
  std::string path;
  /// Often wrong in real tables, so nothing is read or allocated on its word.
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
  /// Not in the file: it claims more files than its snapshot's summary gives for the whole table.
  bool counts_disputed = false;

  /// How many ADDED and EXISTING entries the list says there are.
  std::optional<std::int64_t> live_files() const;
};

enum class Summaries : std::uint8_t { skip, read };

/// Calls `visit` for each row of a manifest list, with one object that it reuses.
void for_each_manifest(std::string_view file, Summaries summaries,
                       const std::function<void(ManifestFile&)>& visit);

}  // namespace icekeel::inline format
