#include "plan/planners/expire_rows.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "analysis/digest.h"
#include "analysis/old_rows.h"
#include "base/calendar.h"
#include "base/json/json.h"
#include "base/text.h"
#include "edit/rows/row_change.h"
#include "edit/rows/table_share.h"
#include "format/metadata_columns.h"
#include "maintain/step.h"

namespace icekeel::maintain {
namespace {

/// The time column of every planned file is read in full. Neither a bound nor a partition value is taken as
/// proof that a row is old.
edit::RowSearch old_row_search(const plan::RowExpiryStep& expiry, const Schema& schema) {
  const Predicate is_old = analysis::older_than(schema, expiry.field_id, expiry.cutoff_ms);
  const std::vector<Field> columns = {path_to_field(schema.fields, expiry.field_id).value()};
  const auto planned =
      std::make_shared<const std::unordered_set<std::uint64_t>>(std::from_range, expiry.files);
  return {.refine = [=](const table::PlacedFile&, const rows::Batch& batch,
                        rows::RowMask& mask) { rows::keep_matching(is_old, columns, batch, {}, mask); },
          .refine_columns = columns,
          .file_filter = is_old,
          .may_hold =
              [=](const table::PlacedFile& data) {
                return planned->contains(analysis::hash_path(data.file.path));
              }};
}

/// Where rows have been deleted, it counts live rows until there are enough to allow the step.
std::optional<std::string> find_share_refusal(const edit::Targets& targets, double max_share) {
  if (max_share >= 1) return std::nullopt;
  edit::TableShare share = edit::share_of_table(targets);
  if (!share.is_exact) {
    const table::Table& table = targets.table();
    const std::int64_t enough = to_whole(std::ceil(static_cast<double>(share.rows) / max_share)) + 1;
    share.table_rows =
        rows::scan_table(table, targets.snapshot(),
                         rows::Selection(table.metadata.current_schema(), std::vector<Field>()), enough,
                         targets.resources(), {.consume = [](const rows::Batch&, const std::string&) {}})
            .rows;
  }
  return plan::share_refusal(share.rows, share.table_rows, max_share);
}

}  // namespace

StepResult run_expire_rows(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  const plan::RowExpiryStep& expiry = step.row_expiry.value();
  const Snapshot* head = table.head();
  edit::RowChangeRules rules = edit::row_change_rules(table, "delete", {table.branch});
  // Old rows that arrive meanwhile can wait for the next run.
  rules.is_serializable = false;
  edit::Targets targets(table, table.branch, old_row_search(expiry, table.metadata.current_schema()),
                        context.resources);
  if (!expiry.is_exact) targets.keep_whole_files();
  if (targets.files().empty()) {
    return {.status = StepStatus::skipped,
            .reason = expiry.is_exact ? "no row is that old" : "no file has only old rows"};
  }
  if (const auto refusal = find_share_refusal(targets, expiry.max_share)) {
    const Error error(
        ErrorKind::invalid, "no row is dropped: " + *refusal,
        "Check the column and the age. If they are right, run `icekeel expire-rows` once with a higher "
        "--max-share.");
    return {.status = StepStatus::failed, .reason = error.what(), .failure = error, .is_refusal = true};
  }

  table::NewFiles files(table);
  table::SnapshotChange change = edit::write_row_change(targets, rules, /*update=*/{}, files);
  change.summary["icekeel.rows-expired-before"] = format_instant(expiry.cutoff_ms);
  const edit::RowChangeResult done =
      edit::commit_row_change(targets, std::move(change), files, context.resources);
  StepResult result;
  if (!record_commit(done.commit, result)) return result;
  const std::int64_t before = head->summary_count("total-data-files").value_or(done.data_files_removed);
  result.actual = {.data_files = plan::Change{before, done.data_files_removed, done.data_files_added},
                   .bytes_read = step.forecast.bytes_read};
  const std::string undo = command_line(context.invocation, {"revert", table.name.text,
                                                             std::to_string(*done.commit.snapshot_id)}) +
                           (table.branch == main_branch ? "" : " --branch " + shell_quote(table.branch));
  result.details = {{"rows_removed", done.rows_changed}, {"undo", undo}};
  result.notes.push_back(fmt::format("Dropped {}. Until their files expire, this undoes it: {}",
                                     counted(done.rows_changed, "row"), undo));
  return result;
}

}  // namespace icekeel::maintain
