#include "engine/apply.h"

#include <chrono>
#include <ranges>

#include "base/cancellation.h"
#include "engine/planner.h"
#include "engine/receipts/change_receipt.h"
#include "engine/receipts/store.h"
#include "engine/receipts/totals.h"

namespace icekeel::engine {
namespace {

using Clock = std::chrono::steady_clock;

/// Saves a run's receipt in the state folder as the run proceeds, so that a killed run leaves a record.
class ReceiptWriter {
 public:
  /// Throws if an explicitly chosen state folder is not writable, before anything has changed.
  ReceiptWriter(const Engine& engine, const PreparedPlan& run, const std::string& command)
      : engine_(engine),
        plan_(run.plan),
        receipt_(maintain::start_receipt(run.plan, run.id, command, current_time_ms())) {
    link_->receipt_id = receipt_.id;
    engine.chosen_state_folder().empty() ? try_saving() : save();
  }

  void record(std::size_t step, const maintain::StepOutcome& outcome) {
    // Each save rewrites the whole receipt. With a thousand tables, saving after every step would cost more
    // than the steps.
    constexpr auto pause = std::chrono::seconds(2);
    receipt_.outcomes[step] = outcome;
    receipt_.outcomes[step].result.details->update(take_side_effects(*link_));
    if (step + 1 == plan_.steps.size()) receipt_.finished_ms = current_time_ms();
    if (receipt_.finished_ms || Clock::now() - saved_ >= pause) try_saving();
  }

  const maintain::Receipt& receipt() const { return receipt_; }
  const std::shared_ptr<ReceiptLink>& link() const { return link_; }
  /// Empty if the receipt could not be saved.
  const std::string& location() const { return location_; }

 private:
  void save() { location_ = save_receipt(engine_, to_json(plan_, receipt_)); }

  void try_saving() {
    const Uncancellable so_that_a_cancelled_run_is_recorded;
    try {
      save();
    } catch (const Error& error) {
      location_.clear();
      if (receipt_.finished_ms)
        engine_.events().warn(fmt::format("no receipt is kept: {}. Pass --state.", error.what()));
    }
    saved_ = Clock::now();
  }

  const Engine& engine_;
  const plan::Plan& plan_;
  maintain::Receipt receipt_;
  std::shared_ptr<ReceiptLink> link_ = std::make_shared<ReceiptLink>();
  std::string location_;
  Clock::time_point saved_ = Clock::now();
};

/// The context's deadline counts from now.
maintain::RepairContext repair_context(const Engine& engine, const ApplyOptions& options) {
  const auto deadline = options.max_duration_ms.transform([](std::int64_t duration_ms) {
    // The clock counts nanoseconds, so centuries would overflow it.
    return Clock::now() + std::chrono::milliseconds(std::min(duration_ms, 3650 * day_ms));
  });
  return {.resources = engine.resources(),
          .quarantine = options.quarantine,
          .deadline = deadline,
          .task_results = &options.task_results,
          .removes_foreign_files = options.includes_foreign,
          .listed_files = options.listed_files.get(),
          .orphans_as_of_ms = options.orphans_as_of_ms,
          .lease_ms = lease_length_ms(engine),
          .lease = options.lease,
          .invocation = engine.invocation()};
}

}  // namespace

table::Disposal ApplyOptions::disposal() const {
  if (!quarantine.is_enabled) return table::Disposal::remove;
  return quarantine.location.empty() ? table::Disposal::wait : table::Disposal::move;
}

std::optional<Error> failure_of(const Engine& engine, const plan::Step& step,
                                const maintain::StepResult& result) {
  std::optional<Error> error;
  if (result.status == maintain::StepStatus::failed) {
    error = result.failure.value_or(Error(ErrorKind::io, result.reason));
  } else if (result.status == maintain::StepStatus::conflict) {
    error.emplace(ErrorKind::io, "not committed: " + result.reason, "It is safe to run this again.");
  } else if (result.status == maintain::StepStatus::unknown) {
    error.emplace(ErrorKind::io, "the commit may or may not have been made: " + result.reason,
                  "No file was deleted. Before running this again, look with: " +
                      command_line(engine.invocation(), {"inspect", step.table.text, "snapshots"}));
  }
  if (error) error->add_context(to_string(step.action));
  return error;
}

ApplyResult apply_plan(const Engine& engine, const PreparedPlan& prepared, const ApplyOptions& options) {
  const StopScope stop(engine.stop_token());
  maintain::RepairContext context = repair_context(engine, options);
  ReceiptWriter writer(engine, prepared, options.command);
  context.resources.receipt = writer.link();
  std::vector<table::TableFailure> failures;
  const auto on_end = [&](std::size_t i, const maintain::StepOutcome& outcome) {
    const plan::Step& step = prepared.plan.steps[i];
    writer.record(i, outcome);
    if (auto error = failure_of(engine, step, outcome.result))
      failures.push_back({step.table, *std::move(error)});
    if (options.on_step) options.on_step(step, outcome);
  };
  maintain::execute(prepared.plan, {prepared.load, context, on_end});
  prune_receipts_daily(engine);
  return {writer.receipt(), writer.location(), std::move(failures)};
}

std::vector<maintain::Orphans> preview_orphans(const Engine& engine, PreparedPlan& prepared,
                                               const ApplyOptions& options, std::int64_t named_files) {
  const StopScope stop(engine.stop_token());
  const maintain::RepairContext context = repair_context(engine, options);
  std::vector<maintain::Orphans> found;
  for (plan::Step& step : std::exchange(prepared.plan.steps, {})) {
    try {
      const table::Table table = prepared.load(step);
      const maintain::Orphans& orphans = found.emplace_back(maintain::find_orphans(step, table, context));
      step.forecast.objects_deleted = std::ssize(orphans.files);
      step.forecast.bytes_freed = orphans.bytes();
      step.summary +=
          fmt::format(" Found {}, and {} too new to remove.", counted(std::ssize(orphans.files), "file"),
                      format_count(orphans.recent.files));
      for (const table::RecordedFile& file : orphans.files | std::views::take(named_files))
        step.notes.push_back(file.location);
      step.notes.append_range(maintain::kept_files_notes(orphans));
      step.cost.reset();
      prepared.plan.steps.push_back(step);
      plan::add_costs(prepared.plan, table, cost_basis(engine, options.disposal()));
    } catch (const Error& error) {
      check_cancelled();
      prepared.failures.push_back({step.table, error});
    }
  }
  return found;
}

}  // namespace icekeel::engine
