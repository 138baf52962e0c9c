#include "edit/merge/merge.h"

#include "base/interrupt.h"
#include "cli/ingesting.h"
#include "cli/row_output.h"
#include "edit/rows/table_share.h"
#include "input/names.h"

namespace icekeel {
namespace {

struct MergeFlags {
  IngestFlags ingest;
  MergeOptions options;
  std::string mode;
};

std::vector<std::string> merge_keys(const MergeFlags& flags, const Schema& schema) {
  std::vector<std::string> keys = flags.options.keys;
  for (const int id : keys.empty() ? schema.identifier_field_ids : std::vector<int>())
    keys.push_back(find_column(schema, id).value().name());
  if (keys.empty())
    throw Error(ErrorKind::usage, "--on is required, since the table has no identifier columns",
                "Name the key, such as: --on id");
  return keys;
}

void describe_merge(const PlannedMerge& planned, const Destination& destination, Intent& intent) {
  const MergeCounts& counts = planned.counts();
  const std::int64_t matched = std::ssize(planned.targets().files());
  intent.effects.append_range(destination.effects);
  intent.effects.push_back(fmt::format("insert {}, update {} and delete {}{}",
                                       counted(counts.inserted, "row"), format_count(counts.updated),
                                       format_count(counts.deleted), on_branch(destination)));
  if (counts.late > 0)
    intent.effects.push_back(fmt::format("pass over {} that came too late", counted(counts.late, "change")));
  if (counts.repeated > 0)
    intent.effects.push_back(
        fmt::format("pass over {} that the table has had", counted(counts.repeated, "change")));
  const TableShare share = share_of_table(planned.targets());
  intent.details["is_whole_table"] = share.is_whole();
  if (matched > 0) {
    intent.effects.push_back("change " + describe(share));
    intent.effects.push_back(fmt::format(
        "{} {} ({})", planned.mode() == WriteMode::copy_on_write ? "rewrite" : "write deletes for",
        counted(matched, "data file"), to_string(planned.mode())));
  }
  intent.details.update({{"mode", to_string(planned.mode())},
                         {"rows_read", planned.changes_read()},
                         {"rows_inserted", counts.inserted},
                         {"rows_updated", counts.updated},
                         {"rows_deleted", counts.deleted},
                         {"late_changes", counts.late},
                         {"repeated_changes", counts.repeated},
                         {"data_files_read", planned.targets().reader().planner.counts().data_files_chosen},
                         {"data_files_matched", matched}});
}

ExitStatus run_merge(const MergeFlags& flags, Session& session) {
  InputOptions input = flags.ingest.input_options();
  const auto mode = flags.mode.empty()
                        ? std::nullopt
                        : std::optional(with_context("--mode", [&] { return parse_write_mode(flags.mode); }));
  Table table = load_table_to_change(session, flags.ingest.table);
  MergeOptions options = flags.options;
  options.keys = merge_keys(flags, table.metadata.current_schema());
  options.date_order = input.date_order;
  input.keys = options.keys;
  Ingest ingest =
      start_ingest(session, flags.ingest, std::move(table), flags.ingest.find_sources(session), "merge");
  if (ingest.sources.empty()) return report_done(session, ingest.intent);

  const RowResources resources = row_resources(session);
  const std::vector<Field> known = ingest.destination.table.metadata.current_schema().fields;
  Feed feed(ingest.sources, input, known, resources);
  if (flags.ingest.evolves && feed.may_have_new_columns()) {
    std::vector<Field> columns = feed.columns();
    std::erase_if(columns, [&](const Field& column) {
      return options.names(column) && !find_named(known, column.name);
    });
    add_new_columns(ingest.destination, columns);
  }
  PlannedMerge planned(ingest.destination, feed, options, mode, resources);
  describe_merge(planned, ingest.destination, ingest.intent);
  if (const auto status = stop_if_dry_run(session, ingest.intent)) return *status;
  const InterruptGuard guard;
  const RowChangeResult result = planned.commit(commit_context(session));
  if (result.commit.attempts == 0 && planned.counts().late > 0)
    session.access().events.warn(counted(planned.counts().late, "change") + " came too late");
  return report_row_change(session, ingest.intent, result);
}

Runner declare_merge(Flags& flags) {
  auto merge = std::make_shared<MergeFlags>();
  flags.list("--on", "KEYS", merge->options.keys,
             "The columns that identify a row. Default: the table's identifier");
  flags.text("--delete-when", "CONDITION", merge->options.delete_when,
             "A change for which this SQL condition is true deletes its row");
  MergeOptions& options = merge->options;
  flags.each(
      "--order-by", "TERMS",
      [&options](const std::string& text) { options.order_by.append_range(split_terms(text)); },
      "Columns or SQL expressions. Of a key's changes, in this run and earlier ones, the greatest wins");
  flags.each(
      "--file-order", "ORDER",
      [&options](const std::string& text) {
        options.file_order =
            static_cast<FileOrder>(choice_among("--file-order", text, {"name", "time", "arguments"}));
      },
      "name, time or arguments: which file is the later where changes tie. Default: refuse such a tie");
  flags.each(
      "--old-changes", "ACTION",
      [&options](const std::string& text) {
        options.old_changes = static_cast<OldChanges>(choice_among("--old-changes", text, {"skip", "apply"}));
      },
      "skip or apply a change that may be older than what the table has had. Default: refuse it");
  flags.toggle("--forget-order", options.forgets_order,
               "The feed has started again: forget the positions of earlier merges");
  flags.text("--mode", "MODE", merge->mode,
             "copy-on-write or merge-on-read. Default: as write.merge.mode says");
  flags.toggle("--null-missing-columns", merge->options.nulls_missing_columns,
               "Let a column that the files lack become null, or its default");
  merge->ingest.declare(flags);
  return [merge](Session& session) { return run_merge(*merge, session); };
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

}  // namespace icekeel
