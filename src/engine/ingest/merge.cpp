#include "engine/ingest/merge.h"

#include "base/cancellation.h"
#include "edit/merge/changelog_files.h"
#include "edit/merge/merge.h"
#include "edit/rows/table_share.h"
#include "input/names.h"

namespace icekeel::engine {
namespace {

std::vector<std::string> merge_keys(const MergeRequest& request, const Schema& schema) {
  std::vector<std::string> keys = request.options.keys;
  for (const int id : keys.empty() ? schema.identifier_field_ids : std::vector<int>())
    keys.push_back(find_column(schema, id).value().name());
  if (keys.empty())
    throw Error(ErrorKind::usage, "--on is required, since the table has no identifier columns",
                "Name the key, such as: --on id");
  return keys;
}

void describe_merge(const edit::PlannedMerge& planned, const edit::Destination& destination,
                    ChangeSummary& summary) {
  const edit::MergeCounts& counts = planned.counts();
  const std::int64_t matched = std::ssize(planned.targets().files());
  summary.effects.append_range(destination.effects);
  summary.effects.push_back(fmt::format("insert {}, update {} and delete {}{}",
                                        counted(counts.inserted, "row"), format_count(counts.updated),
                                        format_count(counts.deleted), on_branch(destination)));
  if (counts.late > 0)
    summary.effects.push_back(fmt::format("skip {} that came too late", counted(counts.late, "change")));
  if (counts.repeated > 0)
    summary.effects.push_back(
        fmt::format("skip {} that the table has already applied", counted(counts.repeated, "change")));
  const edit::TableShare share = edit::share_of_table(planned.targets());
  summary.details["is_whole_table"] = share.is_whole();
  if (matched > 0) {
    summary.effects.push_back("change " + describe(share));
    summary.effects.push_back(fmt::format(
        "{} {} ({})", planned.mode() == edit::WriteMode::copy_on_write ? "rewrite" : "write deletes for",
        counted(matched, "data file"), to_string(planned.mode())));
  }
  summary.details.update({{"mode", to_string(planned.mode())},
                          {"rows_read", planned.changes_read()},
                          {"rows_inserted", counts.inserted},
                          {"rows_updated", counts.updated},
                          {"rows_deleted", counts.deleted},
                          {"late_changes", counts.late},
                          {"repeated_changes", counts.repeated},
                          {"data_files_read", planned.targets().reader().planner.counts().data_files_chosen},
                          {"data_files_matched", matched}});
}

}  // namespace

ChangeResult merge_files(const Engine& engine, const MergeRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  input::InputOptions input = request.ingest.input;
  table::Table table = load_table_to_change(engine, request.ingest.table);
  edit::MergeOptions options = request.options;
  options.keys = merge_keys(request, table.metadata.current_schema());
  options.date_order = input.date_order;
  input.keys = options.keys;
  Ingest ingest =
      start_ingest(engine, request.ingest, std::move(table), find_sources(engine, request.ingest), "merge");
  if (ingest.sources.empty()) return finished(ingest.summary);

  const Resources& resources = engine.resources();
  const std::vector<Field> known = ingest.destination.table.metadata.current_schema().fields;
  input::Feed feed(ingest.sources, input, known, resources);
  if (is_changelog(feed, known)) options.take_changelog();
  edit::follow_changelog_files(ingest.destination, ingest.sources, options);
  if (request.ingest.evolves && feed.may_have_new_columns()) {
    std::vector<Field> columns = feed.columns();
    std::erase_if(columns, [&](const Field& column) {
      return options.names(column) && !input::find_named(known, column.name);
    });
    edit::add_new_columns(ingest.destination, columns);
  }
  edit::PlannedMerge planned(ingest.destination, feed, options, request.mode, resources);
  describe_merge(planned, ingest.destination, ingest.summary);
  if (!may_proceed(engine, ingest.summary, approve)) return {ingest.summary};
  const edit::RowChangeResult result = planned.commit();
  if (result.commit.attempts == 0 && planned.counts().late > 0)
    engine.events().warn(counted(planned.counts().late, "change") + " came too late");
  return committed_rows(engine, ingest.summary, result);
}

}  // namespace icekeel::engine
