#include "format/manifest/manifest_entry.h"

#include <algorithm>

#include "base/error.h"

namespace icekeel::inline format {

std::optional<std::string_view> ContentFile::delete_target() const {
  if (content != FileContent::position_deletes) return std::nullopt;
  if (referenced_data_file) return *referenced_data_file;
  // Truncated bounds always differ, because the upper bound is rounded up.
  const std::string* lower = find_statistic(details.lower_bounds, delete_file_path_id);
  const std::string* upper = find_statistic(details.upper_bounds, delete_file_path_id);
  if (lower == nullptr || upper == nullptr || *lower != *upper) return std::nullopt;
  return *lower;
}

EntryOrigin inherit(EntryOrigin origin, const ManifestFile& manifest) {
  if (!origin.snapshot_id) origin.snapshot_id = manifest.added_snapshot_id;
  // A manifest from version 1 has sequence number 0 in the list, and so has every entry in it.
  if (origin.status == EntryStatus::added || manifest.sequence_number == 0) {
    if (!origin.sequence_number) origin.sequence_number = manifest.sequence_number;
    if (!origin.file_sequence_number) origin.file_sequence_number = manifest.sequence_number;
  }
  return origin;
}

void RowIdInheritance::apply(ManifestEntry& entry) {
  ContentFile& file = entry.file;
  if (!next_ || file.content != FileContent::data) {
    file.first_row_id.reset();
  } else if (!file.first_row_id && entry.origin.is_live()) {
    file.first_row_id = next_;
    if (__builtin_add_overflow(*next_, std::max<std::int64_t>(file.record_count, 0), &*next_)) {
      fail_invalid("the manifest's row ids overflow");
    }
  }
}

}  // namespace icekeel::inline format
