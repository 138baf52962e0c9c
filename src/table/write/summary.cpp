#include "table/write/summary.h"

#include <algorithm>

#include "base/limits.h"

namespace icekeel::table {
namespace {

struct Keys {
  std::string_view added;
  std::string_view removed;
  std::string_view total;
};

constexpr Keys data_files{"added-data-files", "deleted-data-files", "total-data-files"};
constexpr Keys records{"added-records", "deleted-records", "total-records"};
constexpr Keys bytes{"added-files-size", "removed-files-size", "total-files-size"};
constexpr Keys delete_files{"added-delete-files", "removed-delete-files", "total-delete-files"};
constexpr Keys positions{"added-position-deletes", "removed-position-deletes", "total-position-deletes"};
constexpr Keys equalities{"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes"};
constexpr Keys vectors{"added-dvs", "removed-dvs"};
constexpr Keys position_files{"added-position-delete-files", "removed-position-delete-files"};
constexpr Keys equality_files{"added-equality-delete-files", "removed-equality-delete-files"};

}  // namespace

void SummaryCounts::count(int spec_id, const ContentFile& file, bool is_added) {
  const auto raise = [&](const Keys& keys, std::int64_t amount) {
    std::int64_t& sum = counts_[is_added ? keys.added : keys.removed];
    sum = std::min(sum + std::max<std::int64_t>(amount, 0), limits::magnitude);
  };
  partitions_.emplace(spec_id, file.partition);
  // Deletion vectors share a Puffin file, so each counts only its own bytes.
  raise(bytes, file.is_deletion_vector() ? file.content_size_bytes.value_or(0) : file.size_bytes);
  if (file.content == FileContent::data) {
    has_uncounted_rows_ |= file.record_count < 0;
    raise(data_files, 1);
    raise(records, file.record_count);
    return;
  }
  const bool is_equality = file.content == FileContent::equality_deletes;
  raise(delete_files, 1);
  raise(is_equality ? equality_files : file.is_deletion_vector() ? vectors : position_files, 1);
  raise(is_equality ? equalities : positions, file.record_count);
}

std::int64_t SummaryCounts::at(std::string_view key) const {
  const auto found = counts_.find(key);
  return found == counts_.end() ? 0 : found->second;
}

Properties SummaryCounts::summary(const Snapshot* parent) const {
  Properties summary = {{"changed-partition-count", std::to_string(partitions_.size())},
                        {"engine-name", "icekeel"},
                        {"engine-version", ICEKEEL_VERSION}};
  for (const auto& [key, number] : counts_) {
    if (number > 0) summary.emplace(key, std::to_string(number));
  }
  for (const Keys& keys : {data_files, records, bytes, delete_files, positions, equalities}) {
    const auto before = parent == nullptr ? 0 : parent->summary_count(keys.total);
    if (!before || (has_uncounted_rows_ && keys.total == records.total)) continue;
    // Removing more than the parent had proves its total wrong.
    if (*before >= at(keys.removed))
      summary.emplace(keys.total, std::to_string(*before + at(keys.added) - at(keys.removed)));
  }
  return summary;
}

}  // namespace icekeel::table
