#pragma once

#include <functional>

#include "base/json/json.h"
#include "engine/plan.h"
#include "maintain/receipt.h"
#include "maintain/storage/orphans.h"

namespace icekeel::engine {

/// The options for running a plan.
struct ApplyOptions {
  /// Names the caller in the receipt.
  std::string command = "fix";
  /// No new work starts after this long.
  std::optional<std::int64_t> max_duration_ms;
  maintain::QuarantineOptions quarantine;
  /// Workers' results, from `parse_task_result`.
  std::vector<Json> task_results;
  /// Orphan removal also removes files that no Iceberg writer would have made.
  bool includes_foreign = false;
  /// The user's list of files, as it was typed, and what `read_listed_files` found in it.
  std::string file_list;
  std::shared_ptr<const maintain::ListedFiles> listed_files;
  /// As in `RepairContext`.
  std::optional<std::int64_t> orphans_as_of_ms;
  /// Set by a caller that already holds the lease of the plan's only table.
  const maintain::Lease* lease = nullptr;
  /// Called as each step ends. May be empty.
  std::function<void(const plan::Step&, const maintain::StepOutcome&)> on_step;

  table::Disposal disposal() const;
};

/// What a run of a plan did.
struct ApplyResult {
  maintain::Receipt receipt;
  /// Empty if the receipt could not be saved.
  std::string receipt_location;
  /// One for each step that failed, conflicted with another writer, or has an unknown outcome.
  std::vector<table::TableFailure> failures;
};

/// Runs the steps, and keeps their receipt in the state folder as they go. It throws only before the first
/// step: a run that is cancelled skips the steps that are left, and still returns its receipt.
ApplyResult apply_plan(const Engine& engine, const PreparedPlan& prepared, const ApplyOptions& options = {});

/// The error of a step that did not succeed, with the next step for the user.
std::optional<Error> failure_of(const Engine& engine, const plan::Step& step,
                                const maintain::StepResult& result);

/// Previews a plan of `orphans` steps: lists the folders, puts the files to remove into each step's forecast,
/// and names the first `named_files` in its notes. Returns the orphans of each step. The step of a table that
/// fails is dropped.
std::vector<maintain::Orphans> preview_orphans(const Engine& engine, PreparedPlan& prepared,
                                               const ApplyOptions& options, std::int64_t named_files);

}  // namespace icekeel::engine
