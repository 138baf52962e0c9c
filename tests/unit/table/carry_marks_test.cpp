#include "table/history/carry_marks.h"

#include <gtest/gtest.h>

#include "support/commit_interceptor.h"
#include "table/write/snapshot_change.h"

namespace icekeel::table {
namespace {

void commit_as_stream(const ScratchTable& scratch, const Properties& summary) {
  ScratchTable::commit(scratch.now(), {.summary = summary});
}

std::vector<WriterMark> marks_now(const ScratchTable& scratch) {
  const Table table = scratch.now();
  return latest_marks(table.metadata, table.metadata.current_snapshot());
}

Properties flink_summary(const std::string& checkpoint, const std::string& operator_id) {
  Properties summary = {{"flink.job-id", "job"}, {"flink.max-committed-checkpoint-id", checkpoint}};
  if (!operator_id.empty()) summary.emplace("flink.operator-id", operator_id);
  return summary;
}

TEST(CarryMarks, AWriterThatCommitsJustBeforeIsNotSetBack) {
  const ScratchTable scratch;
  commit_as_stream(scratch, flink_summary("7", "sink"));
  const Table table = raced(scratch, [&] { commit_as_stream(scratch, flink_summary("8", "sink")); });
  EXPECT_TRUE(carry_marks(table, marks_now(scratch), {}).empty());
  EXPECT_EQ(flink_checkpoint(marks_now(scratch).at(0)), 8);
}

TEST(CarryMarks, AnotherWriterDoesNotStopIt) {
  const ScratchTable scratch;
  commit_as_stream(scratch, flink_summary("7", "sink"));
  const Table table = raced(scratch, [&] { commit_as_stream(scratch, {}); });
  EXPECT_EQ(carry_marks(table, marks_now(scratch), {}).size(), 1);
  EXPECT_EQ(marks_now(scratch).at(0).depth, 0);
}

TEST(CarryMarks, AMarkWithoutAnOperatorIsNeverPutBeforeANewerOneOfItsJob) {
  const ScratchTable scratch;
  commit_as_stream(scratch, flink_summary("7", ""));
  commit_as_stream(scratch, flink_summary("8", "sink"));
  const std::vector<WriterMark> marks = marks_now(scratch);
  ASSERT_EQ(marks.size(), 1);
  EXPECT_EQ(flink_checkpoint(marks[0]), 8);
}

}  // namespace
}  // namespace icekeel::table
