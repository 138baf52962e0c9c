#include <gtest/gtest.h>

#include "maintain/storage/removal/removal.h"
#include "maintain/storage/removal/snapshot_restore.h"
#include "plan/table_plan.h"
#include "support/commit_interceptor.h"
#include "support/row_table.h"

namespace icekeel::maintain {
namespace {

/// The parameter says whether the quarantine is on. Only the first of the table's two snapshots has the row
/// with the id 1.
class Expiring : public testing::TestWithParam<bool> {
 protected:
  Expiring() {
    table.append({{1, 0}, {2, 1}});
    first = *table.now().metadata.current_snapshot();
    for (const auto& [path, entry] : table.scratch().live()) files.push_back(path);
    table.run({.where = "part = 0"});
    const policy::AnalysisOptions options{
        .limits = {.max_snapshot_age_ms = policy::Override{0, "--older-than"}},
        .now_ms = context.resources.clock()};
    const analysis::TableAnalysis analysis =
        analysis::analyze_table(table.now(), options, {context.resources});
    step = plan::plan_table(analysis, {.actions = {policy::Action::expire}}).steps.at(0);
    context.lease = lease.get();
  }

  void set_ref(const std::string& name) const {
    const SnapshotRef ref{.snapshot_id = first.id, .is_branch = name == main_branch};
    table::commit_updates(
        table.now(),
        [&](const table::Table&, std::int64_t) { return table::Proposal{{SetSnapshotRef{name, ref}}}; }, {});
  }

  bool has_first() const { return table.now().metadata.find_snapshot(first.id) != nullptr; }
  std::int64_t stored_files() const {
    const table::Table now = table.now();
    return std::ranges::count_if(files,
                                 [&](const std::string& path) { return now.store->stat(path).has_value(); });
  }
  std::int64_t stored_files_after_purge() const {
    EXPECT_TRUE(purge(table.now(), table::read_records(table.now()).records, context).failures.empty());
    return stored_files();
  }
  std::size_t records() const { return table::read_records(table.now()).records.size(); }

  RowTable table{2};
  RepairContext context{.resources = {.workers = table.resources().workers,
                                      .clock = [] { return current_time_ms() + minute_ms; }},
                        .quarantine = {.is_enabled = GetParam()}};
  std::unique_ptr<Lease> lease = Lease::try_take(table.now(), default_lease_ms);
  Snapshot first;
  std::vector<std::string> files;
  plan::Step step;
};
INSTANTIATE_TEST_SUITE_P(Disposals, Expiring, testing::Bool());

TEST_P(Expiring, ATagThatLandsJustBeforeTheCommitKeepsItsSnapshot) {
  const StepResult result = run_expire(step, raced(table.scratch(), [&] { set_ref("late"); }), context);
  EXPECT_EQ(result.status, StepStatus::skipped);
  EXPECT_TRUE(has_first());
  EXPECT_EQ(stored_files(), 2);
  EXPECT_EQ(records(), 0);
}

TEST_P(Expiring, ARollbackThatLandsJustBeforeTheCommitKeepsItsRows) {
  const StepResult result = run_expire(step, raced(table.scratch(), [&] { set_ref("main"); }), context);
  EXPECT_EQ(result.status, StepStatus::skipped);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 1}}));
}

TEST_P(Expiring, AFileThatIsAddedAgainJustAfterTheCommitStays) {
  const auto add_again = [&](int, const Send& send) {
    catalog::CommitReply reply = send();
    const table::Table now = table.now();
    for (const ManifestFile& manifest : table::read_manifests(now, first, Summaries::skip)) {
      table::for_each_entry(now, manifest, table::spec_of(now, manifest), Details::read,
                            [&](const ManifestEntry& entry) {
                              if (!table.scratch().live().contains(entry.file.path))
                                table.scratch().append({{.file = entry.file}});
                            });
    }
    return reply;
  };
  EXPECT_EQ(run_expire(step, with_commit_interceptor(table.scratch(), add_again), context).status,
            StepStatus::done);
  EXPECT_FALSE(has_first());
  EXPECT_EQ(stored_files_after_purge(), 2);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 1}}));
}

TEST_P(Expiring, AfterAnUnknownOutcomeNoFileGoesUntilTheCommitIsSeen) {
  const auto lose = [](int, const Send&) {
    return catalog::CommitReply{catalog::CommitStatus::unknown, "503"};
  };
  EXPECT_EQ(run_expire(step, with_commit_interceptor(table.scratch(), lose), context).status,
            StepStatus::unknown);
  EXPECT_TRUE(process_quarantine(table.now(), context).failures.empty());
  EXPECT_TRUE(has_first());
  EXPECT_EQ(stored_files(), 2);

  table::commit_updates(
      table.now(),
      [&](const table::Table&, std::int64_t) { return table::Proposal{{RemoveSnapshots{{first.id}}}}; }, {});
  EXPECT_TRUE(process_quarantine(table.now(), context).failures.empty());
  EXPECT_EQ(records(), GetParam() ? 1 : 0);
  EXPECT_EQ(stored_files_after_purge(), 1);
  EXPECT_EQ(table.rows(), (Rows{{2, 1}}));
}

TEST_P(Expiring, ACommitWhoseReplyIsLostIsFoundAndFinished) {
  const auto lose_reply = [](int, const Send& send) {
    send();
    return catalog::CommitReply{catalog::CommitStatus::unknown, "timed out"};
  };
  EXPECT_EQ(run_expire(step, with_commit_interceptor(table.scratch(), lose_reply), context).status,
            StepStatus::done);
  EXPECT_EQ(stored_files_after_purge(), 1);
  EXPECT_EQ(table.rows(), (Rows{{2, 1}}));
}

}  // namespace
}  // namespace icekeel::maintain
