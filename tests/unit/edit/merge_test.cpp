#include "edit/merge/merge.h"

#include <gtest/gtest.h>

#include "edit/load/load.h"
#include "support/row_table.h"
#include "support/text_feed.h"

namespace icekeel::edit {
namespace {

class FeedRace : public testing::TestWithParam<std::tuple<int, WriteMode>> {
 protected:
  FeedRace() { table.append({{1, 0}, {2, 0}, {4, 1}}); }

  /// Plans a merge of the keys 1 and 7, runs the concurrent commit `theirs`, and then commits the merge.
  table::CommitOutcome merge_after(const std::function<void()>& theirs) const {
    const Destination destination{table.now()};
    input::Feed feed({source_of("id,part\n1,5\n7,5\n")}, {},
                     destination.table.metadata.current_schema().fields, table.resources());
    PlannedMerge planned(destination, feed, {.keys = {"id"}}, std::get<1>(GetParam()), table.resources());
    theirs();
    return planned.commit().commit.outcome;
  }

  table::CommitOutcome overwrite_after(const LoadOptions& options,
                                       const std::function<void()>& theirs) const {
    const Destination destination{table.now()};
    input::Feed feed({source_of("id,part\n7,0\n")}, {}, destination.table.metadata.current_schema().fields,
                     table.resources());
    PlannedLoad planned(destination, feed, options, table.resources());
    theirs();
    return planned.commit().commit.outcome;
  }

  RowTable table{std::get<0>(GetParam())};
};

TEST_P(FeedRace, AMergeCommitsPastOtherKeys) {
  EXPECT_EQ(merge_after([&] { table.append({{0, 0}, {6, 0}, {9, 0}}); }), table::CommitOutcome::committed);
  EXPECT_EQ(table.rows(), (Rows{{0, 0}, {1, 5}, {2, 0}, {4, 1}, {6, 0}, {7, 5}, {9, 0}}));
}

TEST_P(FeedRace, AMergeDoesNotDuplicateAKeyThatWasInsertedConcurrently) {
  EXPECT_EQ(merge_after([&] { table.append({{7, 2}}); }), table::CommitOutcome::rejected);
  EXPECT_EQ(table.rows().at(7), 2);
}

TEST_P(FeedRace, AMergeIsRejectedIfItsFileWasRewrittenOrGainedDeletes) {
  const auto deleting = [&] { table.run({.where = "id = 2", .options = {.mode = std::get<1>(GetParam())}}); };
  EXPECT_EQ(merge_after(deleting), table::CommitOutcome::rejected);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {4, 1}}));
}

TEST_P(FeedRace, AnOverwriteConflictsOnlyWithRowsThatItWouldReplace) {
  const LoadOptions options = std::get<1>(GetParam()) == WriteMode::copy_on_write
                                  ? LoadOptions{Overwrite::matching, "part = 0"}
                                  : LoadOptions{Overwrite::partitions};
  EXPECT_EQ(overwrite_after(options, [&] { table.append({{8, 0}}); }), table::CommitOutcome::rejected);
  EXPECT_EQ(overwrite_after(options, [&] { table.append({{9, 1}}); }), table::CommitOutcome::committed);
  EXPECT_EQ(table.rows(), (Rows{{4, 1}, {7, 0}, {9, 1}}));
}

INSTANTIATE_TEST_SUITE_P(EveryKind, FeedRace,
                         testing::Combine(testing::Values(2, 3), testing::Values(WriteMode::copy_on_write,
                                                                                 WriteMode::merge_on_read)));

}  // namespace
}  // namespace icekeel::edit
