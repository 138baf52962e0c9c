#include "base/cancellation.h"

#include <gtest/gtest.h>

#include <future>
#include <latch>

#include "engine/apply.h"
#include "engine/diagnose.h"
#include "support/repairing.h"

namespace icekeel::engine {
namespace {

/// A table of small files, whose repair the engine has planned.
struct PlannedRepair {
  explicit PlannedRepair(const Engine& engine) {
    for (std::int64_t id = 0; id < 6; ++id) table.append({{id, 0}});
    prepared = plan_tables(engine, {&source, 1}, {.scope = {.actions = {policy::Action::compact}}});
  }

  RowTable table{2};
  table::TableSource source{table.now().name, table.scratch().catalog};
  PreparedPlan prepared;
};

class Cancellation : public testing::Test {
 protected:
  ScratchFolder state;
  Engine engine{{.state_folder = state.path().string(), .threads = 4}};
  std::stop_source stop;
};

TEST_F(Cancellation, StopsOneOfTwoConcurrentRepairsAndTheOtherFinishes) {
  PlannedRepair cancelled(engine);
  PlannedRepair other(engine);
  const Rows rows = other.table.rows();
  // Both steps have started when the stop is requested, and neither goes on before it has been.
  std::latch started(2);
  std::latch stopped(1);
  for (PlannedRepair* repair : {&cancelled, &other}) {
    repair->prepared.load = [&, load = repair->prepared.load](const plan::Step& step) {
      started.count_down();
      stopped.wait();
      return load(step);
    };
  }
  auto first = std::async(std::launch::async, [&] {
    return apply_plan(engine.with_stop_token(stop.get_token()), cancelled.prepared);
  });
  auto second = std::async(std::launch::async, [&] { return apply_plan(engine, other.prepared); });
  started.wait();
  stop.request_stop();
  stopped.count_down();

  const ApplyResult stopped_run = first.get();
  ASSERT_EQ(stopped_run.failures.size(), 1);
  EXPECT_EQ(stopped_run.failures.front().error.kind(), ErrorKind::cancelled);
  EXPECT_FALSE(stopped_run.receipt_location.empty());
  EXPECT_EQ(count_files(cancelled.table, FileContent::data), 6);
  EXPECT_EQ(count_stored(cancelled.table), 6);
  EXPECT_EQ(cancelled.table.rows(), rows);

  EXPECT_EQ(second.get().receipt.status(), maintain::StepStatus::done);
  EXPECT_EQ(count_files(other.table, FileContent::data), 1);
  EXPECT_EQ(other.table.rows(), rows);
}

TEST_F(Cancellation, IsNoFailureOfASingleTable) {
  const PlannedRepair repair(engine);
  stop.request_stop();
  try {
    diagnose_tables(engine.with_stop_token(stop.get_token()), {&repair.source, 1});
    FAIL() << "the diagnosis went on";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::cancelled);
  }
  EXPECT_EQ(diagnose_tables(engine, {&repair.source, 1}).tables.size(), 1);
}

TEST_F(Cancellation, ReachesEveryWorkerButNoUncancellableScope) {
  const StopScope scope(stop.get_token());
  stop.request_stop();
  const auto count_cancelled = [&] {
    std::latch on_four_threads(4);
    int count = 0;
    const auto look = [&](std::size_t) {
      on_four_threads.arrive_and_wait();
      return is_cancelled();
    };
    Workers(4).map_in_order(4, look, [&](std::size_t, bool seen) { count += seen ? 1 : 0; });
    return count;
  };
  EXPECT_EQ(count_cancelled(), 4);
  const Uncancellable cleanup;
  EXPECT_EQ(count_cancelled(), 0);
}

}  // namespace
}  // namespace icekeel::engine
