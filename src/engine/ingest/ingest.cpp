#include "engine/ingest/ingest.h"

#include "catalog/path_commits.h"
#include "edit/journal/lineage.h"
#include "edit/refs.h"
#include "format/metadata_columns.h"
#include "table/replica_mark.h"

namespace icekeel::engine {
namespace {

void check_branch_name(const TableMetadata& table, const std::string& branch) {
  const auto ref = table.refs.find(branch);
  if (ref == table.refs.end()) return with_context("--branch", [&] { edit::check_ref_name(branch); });
  if (!ref->second.is_branch)
    throw Error(ErrorKind::usage, fmt::format("'{}' is a tag, and only a branch takes commits", branch),
                "Make a branch at the tag with `icekeel ref`.");
}

edit::InputChoice input_choice(const IngestRequest& request, const TableMetadata& table,
                               const Engine& engine) {
  const auto open = [&](const input::InputSource& source) {
    return input::Feed({source}, request.input, table.current_schema().fields, engine.resources());
  };
  return {
      .loads_changed = request.loads_changed,
      .copies = request.copies,
      .has_rows = [open](const input::InputSource& source) { return !open(source).is_empty(); },
      .names_its_commits =
          [open, &table](const input::InputSource& source) {
            return is_changelog(open(source), table.current_schema().fields);
          },
      .look_at = [&](const std::string& location) { return input::stat_input(engine.access(), location); }};
}

/// With nothing to load, no commit of rows will store new names, or move the bookmark out of its files.
void tidy_idle_table(const table::Table& table, const edit::Bookmark& bookmark, bool has_new_names,
                     const Engine& engine) {
  catalog::catch_up_hint(
      {catalog::typed_location_store(engine.access(), table.metadata_location), {}, engine.events()},
      table.metadata_location);
  const bool is_in_files = edit::stored_version(table.metadata.properties, bookmark.journal.key) == 1;
  // If this commit is rejected, the next run tries again.
  if ((has_new_names || is_in_files) && !table::is_replica(table.metadata))
    edit::replace_bookmark(table, bookmark, engine.resources());
}

}  // namespace

bool is_missing_table(const Engine& engine, const std::string& name) {
  return !name.contains('/') &&
         (catalog::missing_catalog_database(engine.access()) ||
          !catalog::open_or_create_catalog(engine.access())->has_table(catalog::parse_table_id(name)));
}

std::vector<input::InputSource> find_sources(const Engine& engine, const IngestRequest& request) {
  return input::find_inputs(engine.access(), request.files, /*may_be_empty=*/!request.bookmark.empty());
}

Ingest start_ingest(const Engine& engine, const IngestRequest& request, table::Table table,
                    std::vector<input::InputSource> sources, std::string action) {
  check_branch_name(table.metadata, request.branch);
  Ingest ingest{.summary = {.table = table.name, .action = std::move(action)}};
  ingest.destination = {.table = std::move(table), .branch = request.branch};
  edit::Destination& destination = ingest.destination;
  std::int64_t skipped = 0;
  if (!request.bookmark.empty()) {
    edit::Bookmark bookmark = edit::read_bookmark(destination.table, request.bookmark);
    edit::check_no_entry_waits(destination.table, request.branch, bookmark);
    std::vector<bool> counts = edit::entries_on(destination.table, request.branch, bookmark.journal);
    edit::NewInputs chosen = edit::choose_new_inputs(
        bookmark, counts, std::move(sources), input_choice(request, destination.table.metadata, engine),
        engine.resources().workers);
    sources = std::move(chosen.sources);
    skipped = chosen.skipped;
    if (sources.empty() && !engine.is_dry_run())
      tidy_idle_table(destination.table, bookmark, chosen.has_new_names, engine);
    destination.bookmark_name = request.bookmark;
    destination.bookmark = {fmt::format("the bookmark '{}'", request.bookmark), std::move(bookmark.journal),
                            std::move(counts), edit::write_inputs(chosen.records)};
  }
  if (skipped > 0 && !sources.empty())
    ingest.summary.effects.push_back(fmt::format("skip {} that the bookmark has", counted(skipped, "file")));
  ingest.summary.details = {
      {"branch", request.branch}, {"files", sources.size()}, {"files_skipped", skipped}};
  ingest.sources = std::move(sources);
  return ingest;
}

bool is_changelog(const input::Feed& feed, const std::vector<Field>& table_columns) {
  const std::vector<Field> columns = changelog_columns();
  const auto is_stored = [&](const Field& column) {
    return input::find_named(table_columns, column.name).has_value();
  };
  return !feed.tool() && !feed.is_empty() && std::ranges::none_of(columns, is_stored) &&
         feed.absences(columns).empty();
}

std::string on_branch(const edit::Destination& destination) {
  if (destination.branch == main_branch) return {};
  return fmt::format(", on the {}branch '{}'",
                     destination.table.metadata.refs.contains(destination.branch) ? "" : "new ",
                     destination.branch);
}

}  // namespace icekeel::engine
