#include "table/delete_index.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace icekeel::table {

DeleteIndex::DeleteIndex(std::vector<DeleteScope> deletes) : deletes_(std::move(deletes)) {
  std::vector<std::uint32_t> oldest_first(deletes_.size());
  std::ranges::iota(oldest_first, 0U);
  std::ranges::stable_sort(oldest_first, {}, [&](std::uint32_t i) { return deletes_[i].sequence_number; });
  for (const std::uint32_t i : oldest_first) {
    const DeleteScope& scope = deletes_[i];
    if (scope.kind == DeleteKind::equality) {
      (scope.unpartitioned ? global_equality_ : equality_by_partition_[scope.partition]).push_back(i);
    } else if (!scope.target) {
      positions_by_partition_[scope.partition].push_back(i);
    } else {
      // A path is in only one partition, so the path is enough. Java also ignores the partition here, and so
      // applies a delete that was written under the wrong partition. Treating that delete as dangling would
      // bring rows back.
      (scope.kind == DeleteKind::vector ? vectors_by_target_ : positions_by_target_)[*scope.target].push_back(
          i);
    }
  }
}

DeleteIndex::Deletes DeleteIndex::from_sequence(Deletes deletes, std::int64_t least) const {
  const auto first = std::ranges::lower_bound(deletes, least, {},
                                              [&](std::uint32_t i) { return deletes_[i].sequence_number; });
  assert(first == deletes.end() ||
         deletes_[*first].sequence_number <= deletes_[deletes.back()].sequence_number);
  return {first, deletes.end()};
}

DeleteIndex::Deletes DeleteIndex::from_sequence(const Lists& lists, std::uint64_t key,
                                                std::int64_t least) const {
  if (lists.empty()) return {};
  const auto found = lists.find(key);
  return found == lists.end() ? Deletes{} : from_sequence(found->second, least);
}

DeleteIndex::Applicable DeleteIndex::applying_to(const DataScope& file) const {
  // Position deletes apply to files of their own commit, but equality deletes apply only to older files.
  Applicable deletes{
      .targeted = from_sequence(vectors_by_target_, file.path, file.sequence_number),
      .equality = from_sequence(equality_by_partition_, file.partition, file.sequence_number + 1),
      .global_equality = from_sequence(global_equality_, file.sequence_number + 1)};
  // A vector holds all earlier position deletes of its file, and replaces them.
  if (deletes.targeted.empty()) {
    deletes.targeted = from_sequence(positions_by_target_, file.path, file.sequence_number);
    deletes.positional = from_sequence(positions_by_partition_, file.partition, file.sequence_number);
  }
  return deletes;
}

void DeleteIndex::mark_applying(const DataScope& file, std::vector<bool>& in_use) const {
  assert(in_use.size() >= deletes_.size());
  for (const Deletes deletes : applying_to(file).all()) {
    // Each span runs to the end of its list, so all that follows a marked delete is marked already.
    for (const std::uint32_t i : deletes) {
      assert(!in_use[i] || in_use[deletes.back()]);
      if (in_use[i]) break;
      in_use[i] = true;
    }
  }
}

}  // namespace icekeel::table
