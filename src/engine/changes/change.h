#pragma once

// What the operations in this folder share. Each works out what it would do, shows that to an `Approver`,
// does it, and reports how it ended.

#include <functional>
#include <string>
#include <vector>

#include "base/json/json.h"
#include "edit/rows/row_change.h"
#include "engine/engine.h"
#include "maintain/step.h"

namespace icekeel::engine {

/// What a change is about to do, or has done.
struct ChangeSummary {
  table::TableName table;
  /// The command's name.
  std::string action;
  /// Each is an imperative, such as "delete 12 rows", so that it reads well before and after.
  std::vector<std::string> effects;
  /// More members for the command's JSON document. Nothing in the process reads them back.
  Json details = Json::object();
  /// The command that would undo the change, if there is one.
  std::string undo;
  /// The change removes rows, files or history, so a person should confirm it.
  bool is_destructive = false;
};

/// Called just before a change starts to write; false stops it. It is not called in a dry run.
using Approver = std::function<bool(const ChangeSummary&)>;

/// How a change ended.
struct ChangeResult {
  ChangeSummary summary;
  /// `planned` after a dry run or a refusal, and `skipped` if there was nothing to change.
  maintain::StepStatus status = maintain::StepStatus::planned;
  std::optional<std::int64_t> snapshot_id;
  /// Why the change did not succeed; or, if it is done, what went wrong afterwards.
  std::vector<Error> failures;
};

/// The one table that `argument` names, checked to be writable. A namespace or a glob is refused.
table::Table load_table_to_change(const Engine& engine, const std::string& argument);

/// False in a dry run, and if `approve` refuses.
bool may_proceed(const Engine& engine, const ChangeSummary& summary, const Approver& approve);

/// The result of a change that needs no commit. A change without effects is `skipped`.
ChangeResult finished(ChangeSummary summary);
ChangeResult committed(const Engine& engine, ChangeSummary summary, const table::CommitResult& commit);
/// Adds the counts of files to the details.
ChangeResult committed_rows(const Engine& engine, ChangeSummary summary, const edit::RowChangeResult& result);

/// For a change that is one commit: calls `commit` if it may proceed.
ChangeResult commit_if_approved(const Engine& engine, ChangeSummary summary, const Approver& approve,
                                const std::function<table::CommitResult()>& commit);

}  // namespace icekeel::engine
