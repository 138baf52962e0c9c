#include "table/delete_index.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

namespace icekeel::table {
namespace {

using enum DeleteKind;
using Found = std::set<std::uint32_t>;

Found applying(const DeleteIndex& index, const DataScope& file) {
  Found found;
  for (const DeleteIndex::Deletes deletes : index.applying_to(file).all())
    found.insert(deletes.begin(), deletes.end());
  return found;
}

/// The spec's Scan Planning, rule by rule.
Found model(const std::vector<DeleteScope>& deletes, const DataScope& file) {
  const auto reaches = [&](const DeleteScope& scope) {
    if (scope.kind == equality)
      return file.sequence_number < scope.sequence_number &&
             (scope.unpartitioned || scope.partition == file.partition);
    return file.sequence_number <= scope.sequence_number && scope.partition == file.partition &&
           scope.target.value_or(file.path) == file.path;
  };
  const bool has_vector = std::ranges::any_of(
      deletes, [&](const DeleteScope& scope) { return scope.kind == vector && reaches(scope); });
  Found found;
  for (std::uint32_t i = 0; i < deletes.size(); ++i) {
    if (reaches(deletes[i]) && (deletes[i].kind != position || !has_vector)) found.insert(i);
  }
  return found;
}

TEST(DeleteIndex, AppliesPositionDeletesOfTheSameCommitButNotEqualityDeletes) {
  const DeleteIndex index(
      {{.kind = position, .sequence_number = 5}, {.kind = equality, .sequence_number = 5}});
  EXPECT_EQ(applying(index, {.sequence_number = 4}), (Found{0, 1}));
  EXPECT_EQ(applying(index, {.sequence_number = 5}), Found{0});
  EXPECT_EQ(applying(index, {.sequence_number = 6}), Found{});
}

TEST(DeleteIndex, CrossesPartitionsOnlyForUnpartitionedEqualityDeletes) {
  const DeleteIndex index({{equality, 0, true, 5}, {position, 0, true, 5}, {equality, 2, false, 5}});
  EXPECT_EQ(applying(index, {.partition = 1}), Found{0});
}

TEST(DeleteIndex, LetsAVectorReplacePositionDeletesButNotEqualityDeletes) {
  const DeleteIndex index({{position, 0, false, 2}, {equality, 0, false, 2}, {vector, 0, false, 3, 77}});
  EXPECT_EQ(applying(index, {.path = 77}), (Found{1, 2}));
  EXPECT_EQ(applying(index, {.path = 78}), (Found{0, 1}));
}

TEST(DeleteIndex, AgreesWithTheSpecOnRandomTables) {
  EXPECT_TRUE(rc::check([] {
    const auto below = [](std::uint32_t limit) {
      return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, limit));
    };
    std::vector<DataScope> files(below(8) + 1);
    for (std::uint64_t path = 0; DataScope& file : files) file = {path++, below(3), below(5)};
    std::vector<DeleteScope> deletes(below(20));
    for (DeleteScope& scope : deletes) {
      const DataScope& near = files[below(static_cast<std::uint32_t>(files.size()))];
      scope = {static_cast<DeleteKind>(below(3)), near.partition, near.partition == 0, below(5)};
      if (scope.kind == vector || (scope.kind == position && below(2) == 0)) scope.target = near.path;
    }
    const DeleteIndex index(deletes);
    std::vector<bool> marked(deletes.size());
    std::vector<bool> expected(deletes.size());
    for (const DataScope& file : files) {
      RC_ASSERT(applying(index, file) == model(deletes, file));
      index.mark_applying(file, marked);
      for (const std::uint32_t i : model(deletes, file)) expected[i] = true;
    }
    RC_ASSERT(marked == expected);
  }));
}

}  // namespace
}  // namespace icekeel::table
