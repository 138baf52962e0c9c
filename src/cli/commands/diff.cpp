#include <set>

#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/row_output.h"
#include "table/select.h"
#include "verify/diff/definition_diff.h"
#include "verify/diff/snapshot_rows.h"

namespace icekeel::cli {
namespace {

struct DiffFlags {
  std::string table;
  std::string from;
  std::string to;
  bool shows_rows = false;
  std::vector<std::string> keys;
  std::optional<std::int64_t> limit;
  OutputFlags output;
};

void add_file_differences(const verify::FileDiff& files, Json& json) {
  for (const std::size_t side : {1, 0}) {
    const std::string verb = side == 1 ? "added" : "removed";
    Json& list = json["files_" + verb] = Json::array();
    std::array<std::int64_t, 2> counts{};
    std::int64_t bytes = 0;
    for (const table::PlacedFile& placed : files[side].files) {
      const ContentFile& file = placed.file;
      ++counts[file.content == FileContent::data ? 0 : 1];
      bytes += file.content_size_bytes.value_or(file.size_bytes);
      list.push_back({{"content", std::to_underlying(file.content)},
                      {"file_path", file.path},
                      {"record_count", file.record_count},
                      {"file_size_in_bytes", file.size_bytes}});
    }
    json["files"].update(
        {{"data_files_" + verb, counts[0]}, {"delete_files_" + verb, counts[1]}, {"bytes_" + verb, bytes}});
  }
}

Json property_differences(const std::optional<Properties>& before, const std::optional<Properties>& after) {
  if (!before || !after) return nullptr;
  Json list = Json::array();
  for (const verify::PropertyDifference& property : verify::diff_properties(*before, *after))
    list.push_back(
        {{"key", property.key}, {"before", or_null(property.before)}, {"after", or_null(property.after)}});
  return list;
}

std::string diff_text(const terminal::Screen& screen, const Json& diff) {
  const auto text = [](const Json& value) { return value.is_null() ? "(none)" : value.get<std::string>(); };
  terminal::Page page(screen);
  page.line({{text(diff["table"]), terminal::Tone::strong},
             fmt::format(": from snapshot {} to {}", text(diff["from_snapshot_id"]),
                         text(diff["to_snapshot_id"]))});
  const Json& files = diff["files"];
  for (const std::string verb : {"added", "removed"}) {
    page.fact("Files " + verb,
              fmt::format("{} and {}, of {}", counted(files["data_files_" + verb], "data file"),
                          counted(files["delete_files_" + verb], "delete file"),
                          format_bytes(files["bytes_" + verb])));
  }
  if (diff["schema"].empty()) page.fact("Schema", "the same");
  for (const Json& column : diff["schema"]) {
    const bool has_both = column["change"] != "added" && column["change"] != "dropped";
    page.fact("Schema", has_both
                            ? fmt::format("{}: {} → {}", text(column["column"]), text(column["before"]),
                                          text(column["after"]))
                            : fmt::format("{} {} {}", text(column["change"]), text(column["column"]),
                                          text(column[column["change"] == "added" ? "after" : "before"])));
  }
  if (diff["properties"].empty())
    page.fact("Properties", diff["properties"].is_null()
                                ? "unknown, since the metadata file of that time is gone"
                                : "the same");
  for (const Json& property : diff["properties"])
    page.fact("Properties", fmt::format("{}: {} → {}", text(property["key"]), text(property["before"]),
                                        text(property["after"])));
  if (diff.contains("rows_inserted")) {
    page.fact("Rows", fmt::format("{} inserted, {} deleted, {} updated", format_count(diff["rows_inserted"]),
                                  format_count(diff["rows_deleted"]), format_count(diff["rows_updated"])));
  }
  return page.take();
}

void show_changed_rows(const DiffFlags& flags, const table::Table& table, verify::FileDiff& files,
                       const Schema& schema, Json head, Session& session) {
  const rows::RowDiff rows =
      verify::diff_rows(table, files, schema, verify::identity_columns(flags.keys, table.metadata, schema),
                        session.engine().resources());
  const std::int64_t inserted = rows.count(rows::RowChange::insert);
  const std::int64_t deleted = rows.count(rows::RowChange::remove);
  const std::int64_t updated = rows.count(rows::RowChange::update_after);
  head.update({{"rows_inserted", inserted}, {"rows_deleted", deleted}, {"rows_updated", updated}});
  const bool is_table = flags.output.chosen_format(session) == RowFormat::table && flags.output.out.empty();
  if (!session.wants_json() && (is_table || !flags.output.out.empty()))
    session.streams().print(diff_text(session.streams().screen(), head));
  const std::int64_t total = inserted + deleted + (2 * updated);
  const std::int64_t shown =
      std::min(total, (flags.limit ? flags.limit : flags.output.default_limit(session)).value_or(total));
  if (is_table && !session.wants_json()) {
    if (shown == 0) return;
    session.streams().print("\n");
  }
  const RowOutput output =
      open_row_output(session, flags.output, verify::diff_columns(table.metadata, schema), std::move(head));
  std::int64_t left = shown;
  const auto write = [&](const rows::Batch& whole) {
    const rows::Batch batch = rows::slice(whole, 0, std::min(left, whole.rows));
    left -= batch.rows;
    if (batch.rows > 0) output.sink.consume(batch, output.sink.prepare ? output.sink.prepare(batch) : "");
  };
  if (shown > 0) rows.read(verify::diff_label(table.metadata), write);
  output.finish(Json::object());
  if (shown < total && !flags.limit)
    session.streams().hint(
        fmt::format("These are {} of {}. --limit shows more.", shown, counted(total, "row")));
}

void run_diff(const DiffFlags& flags, Session& session) {
  if (!flags.shows_rows &&
      (flags.limit || !flags.keys.empty() || !(flags.output.format + flags.output.out).empty()))
    throw Error(ErrorKind::usage, "--on, --limit, --format and --out are for rows", "Pass --rows too.");
  flags.output.chosen_format(session);
  const table::Table table =
      table::load_table(table::select_table(session.access(), flags.table), session.access());
  const table::TableVersion from = table::version_at(table.metadata, flags.from);
  const table::TableVersion to = table::version_at(table.metadata, flags.to);
  const Resources& resources = session.engine().resources();
  verify::FileDiff files = verify::diff_files(table, from.snapshot, to.snapshot, resources);

  const auto id_of = [&](const table::TableVersion& version) {
    return version.snapshot != nullptr ? or_null(table.metadata.id_text(version.snapshot->id)) : Json();
  };
  Json json = {{"catalog", or_null(table.name.catalog)},
               {"table", table.name.text},
               {"from_snapshot_id", id_of(from)},
               {"to_snapshot_id", id_of(to)},
               {"files", Json::object()},
               {"schema", Json::array()}};
  for (const verify::ColumnDifference& column : verify::diff_schemas(*from.schema, *to.schema))
    json["schema"].push_back({{"change", column.change},
                              {"column", column.column},
                              {"before", or_null(column.before)},
                              {"after", or_null(column.after)}});
  json["properties"] =
      property_differences(verify::properties_at(table, flags.from), verify::properties_at(table, flags.to));
  add_file_differences(files, json);
  if (flags.shows_rows) {
    show_changed_rows(flags, table, files, verify::widened_as(*to.schema, *from.schema), std::move(json),
                      session);
  } else if (session.wants_json()) {
    session.finish_json(std::move(json));
  } else {
    session.streams().print(diff_text(session.streams().screen(), json));
  }
}

Runner declare_diff(Flags& flags) {
  auto diff = std::make_shared<DiffFlags>();
  flags.argument("TABLE", diff->table, /*required=*/true,
                 "db.table, or the path of a table's folder or metadata file");
  flags.argument("FROM", diff->from, /*required=*/true, "A snapshot id, branch, tag or instant");
  flags.argument("TO", diff->to, /*required=*/true,
                 "The snapshot to compare with. Rows are read with its schema");
  flags.toggle("--rows", diff->shows_rows, "Also show the rows that were inserted, deleted and updated");
  flags.list("--on", "KEYS", diff->keys,
             "The columns that identify a row. Default: the row id; before version 3, the table's identifier "
             "fields");
  flags.count("--limit", 0, diff->limit,
              "Show this many rows, and count all. Default: 100 on a terminal, else all");
  diff->output.declare(flags);
  return [diff](Session& session) { run_diff(*diff, session); };
}

}  // namespace

Command diff_command() {
  return {"diff", "Show what changed between two snapshots",
          "  icekeel diff db.orders 2026-01-31T00:00 main\n"
          "  icekeel diff db.orders main audit --rows --on id\n"
          "  icekeel diff db.orders q4-close main --rows --out changes.parquet",
          declare_diff};
}

}  // namespace icekeel::cli
