#include "cli/repairing.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <mutex>
#include <ranges>

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "health/plan_json.h"
#include "health/saved_plan.h"
#include "health/shared_folders.h"
#include "io/location.h"
#include "repair/leftovers.h"
#include "repair/receipt.h"
#include "repair/storage/orphans.h"
#include "terminal/plan_text.h"
#include "terminal/receipt_text.h"

namespace icekeel {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::int64_t default_top = 10;

/// Keeps a run's receipt in the state folder as the run goes, so that a killed one leaves its trace.
class ReceiptKeeper {
 public:
  /// Throws if --state cannot be written, while nothing has changed yet.
  ReceiptKeeper(Session& session, const PlanRun& run)
      : session_(session),
        plan_(run.plan),
        receipt_(start_receipt(run.plan, run.plan_id, std::string(run.command), current_time_ms())) {
    session.state().empty() ? try_saving() : save();
  }

  void record(std::size_t step, const StepOutcome& outcome) {
    // A receipt is written whole, which after each step of a thousand tables would cost more than they do.
    constexpr auto pause = std::chrono::seconds(2);
    receipt_.outcomes[step] = outcome;
    if (step + 1 == plan_.steps.size()) receipt_.finished_ms = current_time_ms();
    if (receipt_.finished_ms || Clock::now() - saved_ >= pause) try_saving();
  }

  const Receipt& receipt() const { return receipt_; }
  /// Empty if it could not be saved.
  const std::string& location() const { return location_; }

 private:
  void save() {
    const std::string state = state_location(session_);
    location_ = save_receipt(*typed_location_store(session_.access(), state), state, plan_, receipt_);
  }

  void try_saving() {
    try {
      save();
    } catch (const Error& error) {
      location_.clear();
      if (receipt_.finished_ms)
        session_.access().events.warn(fmt::format("no receipt is kept: {}. Pass --state.", error.what()));
    }
    saved_ = Clock::now();
  }

  Session& session_;
  const Plan& plan_;
  Receipt receipt_;
  std::string location_;
  Clock::time_point saved_ = Clock::now();
};

QuarantineOptions quarantine_options(const RunFlags& flags) {
  if (flags.no_quarantine && !flags.quarantine_to.empty()) {
    throw Error(ErrorKind::usage, "--no-quarantine and --quarantine-to contradict each other",
                "Give one of them.");
  }
  const bool is_bare_path = !flags.quarantine_to.empty() && scheme_of(flags.quarantine_to).empty();
  return {.is_enabled = !flags.no_quarantine,
          .location = is_bare_path
                          ? std::filesystem::absolute(flags.quarantine_to).lexically_normal().string()
                          : flags.quarantine_to};
}

/// Its deadline counts from now.
RepairContext repair_context(const Session& session, const RunFlags& flags) {
  const auto deadline = flags.max_duration_ms.transform([](std::int64_t duration_ms) {
    // The clock counts nanoseconds, so centuries would overflow it.
    return Clock::now() + std::chrono::milliseconds(std::min(duration_ms, 3650 * day_ms));
  });
  return {.resources = row_resources(session),
          .commit = commit_context(session),
          .quarantine = quarantine_options(flags),
          .deadline = deadline,
          .task_results = flags.task_results,
          .takes_foreign_files = flags.includes_foreign,
          .lease_ms = lease_length_ms(session),
          .lease = flags.lease};
}

std::string plan_text(const Screen& screen, const Plan& plan, const RunFlags& flags) {
  Page page(screen);
  render_plan(page, plan, flags.top.value_or(default_top));
  if (std::ranges::any_of(plan.steps, [](const Step& step) { return step.action >= Action::expire; })) {
    page.paragraph(
        flags.no_quarantine
            ? Span("Files that leave storage are deleted at once, and cannot be restored.", Tone::high)
            : Span(fmt::format("Files that leave storage wait in quarantine for {} first.",
                               format_duration(QuarantineOptions().keep_ms))),
        0);
  }
  return page.take();
}

/// Shows the plan. Nothing means go ahead.
std::optional<ExitStatus> stop_unless_confirmed(Session& session, const PlanRun& run, const RunFlags& flags) {
  const bool has_work = !run.plan.steps.empty() && !session.is_dry_run();
  const bool asks = has_work && !session.is_confirmed() && can_ask();
  // With a table that failed, "Nothing to do" would not be true.
  if (!asks && !session.wants_json() && !(run.plan.steps.empty() && session.has_failures()))
    session.streams().print(plan_text(session.streams().screen(), run.plan, flags));
  if (has_work && session.is_confirmed()) return std::nullopt;
  const Screen screen = session.streams().is_interactive() ? session.streams().screen() : Screen();
  if (asks && ask_to_go_ahead(session, plan_text(screen, run.plan, flags))) return std::nullopt;

  if (has_work) session.report({.error = unconfirmed_error()});
  if (session.wants_json()) {
    Json json = to_json(run.plan);
    json["plan_id"] = run.plan_id;
    for (const auto& [step, keys] : run.previews) json["steps"][step].update(keys);
    session.finish_json(std::move(json));
  } else if (session.is_dry_run() && !run.plan.steps.empty()) {
    session.streams().print("This is a dry run: nothing has been changed.\n");
  }
  if (has_work && !asks) return ExitStatus::wrong_usage;
  return session.has_failures() ? ExitStatus::failed : ExitStatus::done;
}

std::optional<Error> failure_of(const Session& session, const Step& step, const StepResult& result) {
  std::optional<Error> error;
  if (result.status == StepStatus::failed) {
    error = result.failure.value_or(Error(ErrorKind::io, result.reason));
  } else if (result.status == StepStatus::conflict) {
    error.emplace(ErrorKind::io, "not committed: " + result.reason, "It is safe to run this again.");
  } else if (result.status == StepStatus::unknown) {
    error.emplace(ErrorKind::io, "the commit may or may not have been made: " + result.reason,
                  "No file was deleted. Before running this again, look with: " +
                      command_line(session, {"inspect", step.table.text, "snapshots"}));
  }
  if (error) error->add_context(to_string(step.action));
  return error;
}

ExitStatus exit_status(const Receipt& receipt, bool had_failures) {
  const auto has = [&](StepStatus status) {
    return std::ranges::contains(receipt.outcomes, status,
                                 [](const auto& step) { return step.result.status; });
  };
  if (has(StepStatus::unknown)) return ExitStatus::outcome_unknown;
  if (had_failures || has(StepStatus::failed)) return ExitStatus::failed;
  return has(StepStatus::conflict) ? ExitStatus::lost_to_another_writer : ExitStatus::done;
}

void check_possible(Action action, const Survey& survey) {
  check_writable(survey.table);
  const std::string refusal = action >= Action::expire ? survey.retention.forbidden : rewrite_refusal(survey);
  if (refusal.empty()) return;
  const std::vector<OtherOwner>& others = survey.ownership.others;
  throw Error(ErrorKind::unsupported, fmt::format("{} is refused: {}", to_string(action), refusal),
              "Nothing changed. " + (!others.empty() && refusal == others.front().reason
                                         ? ownership_advice(survey.table, others.front())
                                         : "`icekeel doctor` says more about the table."));
}

bool is_same_name(const TableName& a, const TableName& b) {
  return a.text == b.text && a.id == b.id && a.catalog_argument == b.catalog_argument;
}

/// Lists the tables' folders, so that a person can see what would go before saying yes.
void preview_orphans(Session& session, PlanRun& run, const RunFlags& flags) {
  const RepairContext context = repair_context(session, flags);
  for (Step& step : std::exchange(run.plan.steps, {})) {
    try {
      const Table table = run.load(step);
      const Orphans orphans = find_orphans(step, table, context);
      step.forecast.objects_deleted = std::ssize(orphans.files);
      step.forecast.bytes_freed = orphans.bytes();
      step.summary +=
          fmt::format(" Found {}, and {} too new to take.", counted(std::ssize(orphans.files), "file"),
                      format_count(orphans.recent.files));
      for (const RecordedFile& file : orphans.files | std::views::take(flags.top.value_or(default_top)))
        step.notes.push_back(file.location);
      step.notes.append_range(spared_notes(orphans));
      Json& preview = run.previews[run.plan.steps.size()] = spared_json(orphans);
      preview["files"] = files_json(orphans.files);
      step.cost.reset();
      run.plan.steps.push_back(std::move(step));
      add_costs(run.plan, table, cost_basis(session, disposal_of(flags)));
    } catch (const Error& error) {
      session.report({step.table, error});
    }
  }
}

}  // namespace

void RunFlags::declare(Flags& flags) {
  flags.age("--max-duration", max_duration_ms, "Start no new work after this long; what is finished is kept");
  flags.count("--top", 0, top, "Partitions to show of each step. Default: 10");
}

void RunFlags::declare_quarantine(Flags& flags) {
  flags.toggle("--no-quarantine", no_quarantine, "Delete files at once, with no way to restore them");
  flags.text("--quarantine-to", "FOLDER", quarantine_to,
             "Move files there until they are purged. By default, expired files wait in place");
}

void RepairFlags::declare(Flags& flags) {
  survey.declare(flags, "db.table, a glob such as 'db.*', or the path of a table's folder");
  flags.toggle("--all", all, "Every table of the catalog");
  run.declare(flags);
}

ExitStatus run_plan(Session& session, const PlanRun& run, const RunFlags& flags) {
  repair_context(session, flags);  // A mistake in its settings is reported before anything is asked.
  if (const auto status = stop_unless_confirmed(session, run, flags)) return *status;
  const InterruptGuard guard;
  const bool had_failures = session.has_failures();
  ReceiptKeeper keeper(session, run);
  const auto on_end = [&](std::size_t i, const StepOutcome& outcome) {
    const Step& step = run.plan.steps[i];
    keeper.record(i, outcome);
    if (!session.wants_json()) {
      Page page(session.streams().screen());
      page.line();
      render_outcome(page, to_json(step, outcome));
      session.streams().print(page.take());
    }
    if (auto error = failure_of(session, step, outcome.result))
      session.report({step.table, *std::move(error)});
  };
  execute(run.plan, {run.load, repair_context(session, flags), on_end});
  if (session.wants_json()) {
    session.finish_json(to_json(run.plan, keeper.receipt()));
  } else if (!keeper.location().empty()) {
    session.streams().print(fmt::format("\nThe receipt is in {}\n", printable(keeper.location())));
  }
  return exit_status(keeper.receipt(), had_failures);
}

Json carry_out_quietly(Session& session, const PlanRun& run, const RunFlags& flags) {
  const InterruptGuard guard;
  ReceiptKeeper keeper(session, run);
  const auto on_end = [&](std::size_t i, const StepOutcome& outcome) {
    keeper.record(i, outcome);
    if (auto error = failure_of(session, run.plan.steps[i], outcome.result))
      session.report({run.plan.steps[i].table, *std::move(error)});
  };
  execute(run.plan, {run.load, repair_context(session, flags), on_end});
  return to_json(run.plan, keeper.receipt());
}

Plan plan_with_leftovers(Session& session, std::span<const TableSource> sources, const PlanRequest& request) {
  std::mutex mutex;
  Plan leftovers;
  std::vector<TableHome> homes;
  PlanRequest extended = request;
  extended.check = [&](const Survey& survey) {
    if (request.check) request.check(survey);
    auto step = request.scope.actions.contains(Action::expire) ? plan_leftovers(survey) : std::nullopt;
    const std::scoped_lock lock(mutex);
    homes.push_back(home_of(survey.table));
    if (step) leftovers.steps.push_back(*std::move(step));
  };
  Plan plan = make_plan(session, sources, extended);
  std::erase_if(leftovers.steps, [&](const Step& step) {
    return std::ranges::any_of(plan.steps, [&](const Step& other) {
      return other.action >= Action::expire && is_same_name(other.table, step.table);
    });
  });
  std::ranges::stable_sort(leftovers.steps, {}, [](const Step& step) { return step.table.text; });
  spare_shared_folders({&leftovers, 1}, sources, homes, session.access(), session.resources().workers);
  for (const Step& step : leftovers.steps) {
    const auto last = std::ranges::find_last_if(
        plan.steps, [&](const Step& other) { return is_same_name(other.table, step.table); });
    plan.steps.insert(last.empty() ? plan.steps.end() : std::next(last.begin()), step);
  }
  return plan;
}

ExitStatus plan_and_run(Session& session, std::string_view command, const RepairFlags& flags,
                        PlanRequest request) {
  if (flags.survey.tables.empty() != flags.all) {
    throw Error(ErrorKind::usage, flags.all ? "--all is given together with tables" : "no table is named",
                "Name tables, or pass --all for every table of the catalog.");
  }
  if (!request.check) {
    request.check = [](const Survey& survey) {
      if (!survey.table.keeper) check_writable(survey.table);
    };
  }
  request.disposal = disposal_of(flags.run);
  const auto sources = select_tables(session.access(), flags.survey.tables, flags.survey.excluded);
  Access access = session.access();
  access.events.warn = Events().warn;  // Planning has given them.
  const auto load = [&](const Step& step) {
    const auto is_its_table = [&](const TableSource& source) {
      return is_same_name(source.name, step.table);
    };
    return load_table(*std::ranges::find_if(sources, is_its_table), access);
  };
  PlanRun run{.command = command, .plan = plan_with_leftovers(session, sources, request), .load = load};
  run.plan_id = plan_id(run.plan);
  if (command == to_string(Action::orphans) && (session.is_dry_run() || !session.is_confirmed()))
    preview_orphans(session, run, flags.run);
  return run_plan(session, run, flags.run);
}

ExitStatus run_single_repair(Session& session, Action action, const RepairFlags& flags, SurveyOptions options,
                             std::optional<std::int64_t> settled_for_ms) {
  return plan_and_run(
      session, to_string(action), flags,
      {.options = std::move(options),
       .scope = {.actions = {action}, .settled_for_ms = settled_for_ms, .includes_managed = true},
       .check = std::bind_front(check_possible, action)});
}

std::int64_t parse_older_than(const std::string& text, std::int64_t now_ms) {
  if (const auto age_ms = parse_age(text)) return std::min(*age_ms, limits::magnitude);
  if (const auto instant = parse_instant(text))
    return std::max<std::int64_t>(now_ms - instant->epoch_ms(), 0);
  throw Error(ErrorKind::usage, fmt::format("--older-than: '{}' is not valid", text),
              "It takes an age such as 0s, 36h or 7d, or an instant such as 2026-01-31T12:00Z.");
}

Disposal disposal_of(const RunFlags& flags) {
  return flags.no_quarantine           ? Disposal::remove
         : flags.quarantine_to.empty() ? Disposal::wait
                                       : Disposal::move;
}

std::int64_t lease_length_ms(const Session& session) {
  const auto text = find_property(session.access().environment, "ICEKEEL_LEASE_MS").value_or("");
  const auto length_ms = text.empty() ? default_lease_ms : parse_integer(text).value_or(0);
  if (length_ms >= 100 && length_ms <= hour_ms) return length_ms;
  throw Error(ErrorKind::usage, fmt::format("ICEKEEL_LEASE_MS: '{}' is not valid", text),
              "It takes milliseconds, from 100 to 3600000.");
}

std::string state_location(const Session& session) {
  const auto variable = [&](std::string_view name) {
    return std::string(find_property(session.access().environment, name).value_or(""));
  };
  if (!session.state().empty()) return session.state();
  if (!variable("XDG_STATE_HOME").empty()) return child_of(variable("XDG_STATE_HOME"), "icekeel");
  if (!variable("HOME").empty()) return child_of(variable("HOME"), ".local/state/icekeel");
  throw Error(ErrorKind::usage, "there is no state folder, since HOME is not set", "Pass --state FOLDER.");
}

}  // namespace icekeel
