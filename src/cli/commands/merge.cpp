#include "engine/ingest/merge.h"

#include "base/text.h"
#include "cli/flags/ingest_flags.h"
#include "cli/run_change.h"

namespace icekeel::cli {
namespace {

struct MergeFlags {
  IngestFlags ingest;
  edit::MergeOptions options;
  std::string mode;
};

void run_merge(const MergeFlags& flags, Session& session) {
  engine::MergeRequest request{flags.ingest.checked(), flags.options};
  if (!flags.mode.empty())
    request.mode = with_context("--mode", [&] { return edit::parse_write_mode(flags.mode); });
  report_change(session, engine::merge_files(session.engine(), request, approver_of(session)));
}

Runner declare_merge(Flags& flags) {
  auto merge = std::make_shared<MergeFlags>();
  flags.list("--on", "KEYS", merge->options.keys,
             "The columns that identify a row. Default: the table's identifier fields");
  flags.text("--delete-when", "CONDITION", merge->options.delete_when,
             "A change for which this SQL condition is true deletes its row");
  edit::MergeOptions& options = merge->options;
  flags.each(
      "--order-by", "TERMS",
      [&options](const std::string& text) { options.order_by.append_range(edit::split_terms(text)); },
      "Columns or SQL expressions that order a key's changes, in this run and earlier ones. The greatest "
      "wins");
  flags.each(
      "--file-order", "ORDER",
      [&options](const std::string& text) {
        options.file_order =
            static_cast<edit::FileOrder>(choice_among("--file-order", text, {"name", "time", "arguments"}));
      },
      "name, time or arguments: how to order files whose changes tie. Default: fail on a tie");
  flags.each(
      "--old-changes", "ACTION",
      [&options](const std::string& text) {
        options.old_changes =
            static_cast<edit::OldChanges>(choice_among("--old-changes", text, {"skip", "apply"}));
      },
      "skip or apply a change that may be older than one already merged. Default: fail");
  flags.toggle("--forget-order", options.forgets_order,
               "The feed has restarted: forget the positions of earlier merges");
  flags.text("--mode", "MODE", merge->mode,
             "copy-on-write or merge-on-read. Default: as write.merge.mode says");
  flags.toggle("--null-missing-columns", merge->options.nulls_missing_columns,
               "Let a column that the files lack become null, or its default");
  merge->ingest.declare(flags);
  return [merge](Session& session) { run_merge(*merge, session); };
}

}  // namespace

Command merge_command() {
  return {"merge", "Apply the upserts and deletes of a change feed, in one commit",
          "  icekeel merge db.users users.csv --on id\n"
          "  icekeel merge db.orders 'cdc/*.parquet' --on shop,id --delete-when \"_op = 'D'\" \\\n"
          "      --order-by updated_at --bookmark cdc\n"
          "  icekeel merge db.orders s3://drop/orders --feed debezium --on id --bookmark cdc",
          declare_merge};
}

}  // namespace icekeel::cli
