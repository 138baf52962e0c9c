#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "format/manifest/manifest_list.h"
#include "format/partition.h"

namespace icekeel::inline format {

/// The reserved field ids of a position delete file's two columns.
constexpr int delete_file_path_id = 2147483546;
constexpr int delete_position_id = 2147483545;
/// The reserved field ids of format version 3's row lineage columns.
constexpr int row_id_field_id = 2147483540;
constexpr int last_updated_sequence_field_id = 2147483539;

/// The `status` of a manifest entry.
enum class EntryStatus : std::uint8_t { existing, added, deleted };
/// The `content` of a data file or delete file.
enum class FileContent : std::uint8_t { data, position_deletes, equality_deletes };

/// Statistics by field id, in the order written.
template <typename Statistic>
using ByColumn = std::vector<std::pair<int, Statistic>>;

template <typename Statistic>
const Statistic* find_statistic(const std::optional<ByColumn<Statistic>>& statistics, int field_id) {
  if (!statistics) return nullptr;
  for (const auto& [id, statistic] : *statistics) {
    if (id == field_id) return &statistic;
  }
  return nullptr;
}

/// The list-valued fields of a manifest entry, such as column statistics. They are most of the entry's bytes,
/// and `ManifestStats` does not need them.
struct FileDetails {
  std::optional<ByColumn<std::int64_t>> column_sizes;
  std::optional<ByColumn<std::int64_t>> value_counts;
  std::optional<ByColumn<std::int64_t>> null_value_counts;
  std::optional<ByColumn<std::int64_t>> nan_value_counts;
  std::optional<ByColumn<std::string>> lower_bounds;
  std::optional<ByColumn<std::string>> upper_bounds;
  std::optional<std::string> key_metadata;
  std::optional<std::vector<std::int64_t>> split_offsets;
  std::optional<std::vector<int>> equality_ids;
};

/// A data file, a delete file or a deletion vector.
struct ContentFile {
  FileContent content = FileContent::data;
  /// Opaque bytes, which are never decoded or normalised.
  std::string path;
  /// In upper case: "PARQUET", "ORC", "AVRO" or "PUFFIN".
  std::string format;
  PartitionKey partition;
  /// -1 for an Avro file that was imported without being counted.
  std::int64_t record_count = 0;
  std::int64_t size_bytes = 0;
  std::optional<int> sort_order_id;
  std::optional<std::int64_t> first_row_id;
  std::optional<std::string> referenced_data_file;
  std::optional<std::int64_t> content_offset;
  std::optional<std::int64_t> content_size_bytes;

  /// Whether any column has bounds, by which a query could skip the file.
  bool has_bounds = false;
  /// Filled in on request, and always for position deletes, whose bounds can identify their data file.
  FileDetails details;

  bool is_deletion_vector() const { return content == FileContent::position_deletes && format == "PUFFIN"; }
  /// The one data file that these position deletes are for, if the entry says so.
  std::optional<std::string_view> delete_target() const;
};

/// The status, snapshot id and sequence numbers of a manifest entry. In a stored entry, the id and the
/// numbers may be absent, to be inherited from the manifest list.
struct EntryOrigin {
  EntryStatus status = EntryStatus::added;
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::int64_t> sequence_number;
  std::optional<std::int64_t> file_sequence_number;

  bool is_live() const { return status != EntryStatus::deleted; }
  auto operator<=>(const EntryOrigin&) const = default;
};

/// One entry of a manifest.
struct ManifestEntry {
  EntryOrigin origin;
  ContentFile file;
};

/// Returns `origin` with the values that it inherits from its manifest's entry in the manifest list. A
/// sequence number stays absent only where the writer should have stored one and did not.
EntryOrigin inherit(EntryOrigin origin, const ManifestFile& manifest);

/// Assigns the inherited `first_row_id` to the data files of a manifest. `apply` must be called for every
/// entry, in order.
class RowIdInheritance {
 public:
  explicit RowIdInheritance(const ManifestFile& manifest) : next_(manifest.first_row_id) {}
  void apply(ManifestEntry& entry);

 private:
  std::optional<std::int64_t> next_;
};

}  // namespace icekeel::inline format
