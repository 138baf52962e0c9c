#include <filesystem>
#include <memory>

#include "base/json/json.h"
#include "cli/command.h"
#include "cli/row_output.h"
#include "engine/changelog.h"

namespace icekeel::cli {
namespace {

struct ChangesFlags {
  engine::ChangelogRequest request;
  std::optional<std::int64_t> limit;
  OutputFlags output;
};

/// Ends the read once enough rows have been shown.
struct LimitReached {};

/// Returns the flags with a file in place of a folder; or nothing, if there is no commit to make a file of.
std::optional<OutputFlags> choose_output(const ChangesFlags& flags, const engine::Changelog& changelog) {
  OutputFlags output = flags.output;
  output.is_verbatim = true;
  if (output.out.empty()) return output;
  if (!output.out.ends_with('/') && !std::filesystem::is_directory(output.out)) {
    if (!flags.request.cursor.empty() && std::filesystem::exists(output.out)) {
      throw Error(ErrorKind::usage,
                  fmt::format("--out: {} exists, and may hold changes that the cursor will not give again",
                              output.out),
                  "Remove it once it has been read. Or name a folder, and each run adds a file to it.");
    }
    return output;
  }
  std::filesystem::create_directories(output.out);
  if (changelog.range().commits.empty()) return std::nullopt;
  if (output.format.empty()) output.format = "parquet";
  output.out =
      std::filesystem::path(output.out) /
      fmt::format("{}.{}", changelog.file_name(), output.format == "arrow" ? "arrows" : output.format);
  return output;
}

/// Returns false if the limit left some rows out.
bool write_changes(const engine::Changelog& changelog, const rows::BatchSink& sink,
                   std::optional<std::int64_t> limit, std::int64_t& written) {
  try {
    changelog.read([&](const rows::Batch& whole) {
      const rows::Batch batch = rows::slice(whole, 0, std::min(limit.value_or(whole.rows), whole.rows));
      if (batch.rows > 0) sink.consume(batch, sink.prepare ? sink.prepare(batch) : "");
      written += batch.rows;
      if (batch.rows < whole.rows)
        throw LimitReached();  // NOLINT(bugprone-std-exception-baseclass): no handler may take it.
      if (limit) *limit -= batch.rows;
    });
    return true;
  } catch (const LimitReached&) {
    return false;
  }
}

void run_changes(const ChangesFlags& flags, Session& session) {
  const bool moves_cursor = !flags.request.cursor.empty() && !session.is_dry_run();
  if (moves_cursor && flags.limit) {
    throw Error(ErrorKind::usage, "--limit would leave out changes that --cursor then moves past",
                "Add --dry-run, which leaves the cursor where it is.");
  }
  const engine::Changelog changelog(session.engine(), flags.request);
  const table::Table& table = changelog.table();
  const verify::ChangeRange& range = changelog.range();
  const auto id_of = [&](const Snapshot* snapshot) {
    return snapshot != nullptr ? or_null(table.metadata.id_text(snapshot->id)) : Json();
  };
  Json head = {{"catalog", or_null(table.name.catalog)},
               {"table", table.name.text},
               {"since_snapshot_id", id_of(range.since)},
               {"until_snapshot_id", id_of(range.until)},
               {"commits", range.commits.size()}};
  const std::optional<OutputFlags> chosen = choose_output(flags, changelog);
  const auto finish_without_file = [&] {
    changelog.move_cursor(/*has_output=*/false);
    head.update({{"out", nullptr}, {"count", 0}});
    session.wants_json() ? session.finish_json(head) : session.streams().hint("There is no new change.");
  };
  if (!chosen) return finish_without_file();

  const auto limit = flags.limit || moves_cursor ? flags.limit : chosen->default_limit(session);
  const RowOutput output = open_row_output(session, *chosen, changelog.columns(), head);
  std::int64_t written = 0;
  if (!write_changes(changelog, output.sink, limit, written) && !flags.limit)
    session.streams().hint(fmt::format("These are the first {} changes. --limit N shows more.", *limit));
  // An empty file would be a link of the folder's chain that a bookmark passes over. Its draft is dropped.
  if (written == 0 && chosen->out != flags.output.out) return finish_without_file();
  // With rows on standard output, the end of the document is part of what must be whole.
  if (chosen->out.empty()) output.finish(Json::object());
  if (moves_cursor) chosen->out.empty() ? session.streams().wait_until_read() : output.close();
  changelog.move_cursor(/*has_output=*/written > 0);
  if (!chosen->out.empty()) output.finish(Json::object());
}

Runner declare_changes(Flags& flags) {
  auto own = std::make_shared<ChangesFlags>();
  engine::ChangelogRequest& request = own->request;
  flags.argument("TABLE", request.table, /*required=*/true,
                 "db.table, or the path of a table's folder or metadata file");
  flags.text(
      "--since", "REF", request.since,
      "Start after this snapshot id, tag, instant or age. Default: the cursor, or the table's first commit");
  flags.text("--until", "REF", request.until,
             "End with this snapshot id, branch, tag, instant or age. Default: main");
  flags.toggle("--net", request.is_net, "Fold the range into one change for each row");
  flags.list(
      "--on", "KEYS", request.keys,
      "The columns that make a delete and an insert one update. Default: the table's identifier fields");
  flags.text(
      "--cursor", "NAME", request.cursor,
      "Resume where this cursor stopped, and move it once the output is whole. Give --out a folder, to add a "
      "file on each run");
  flags.count("--limit", 0, own->limit,
              "Stop after this many rows. Default: 100 for a table on a terminal, else all");
  own->output.declare(flags);
  return [own](Session& session) { run_changes(*own, session); };
}

}  // namespace

Command changes_command() {
  return {"changes", "Read the rows that each commit inserted, deleted or updated",
          "  icekeel changes db.orders --since 1d --on id\n"
          "  icekeel changes db.orders --since q4-close --net --out changes.parquet\n"
          "  icekeel changes db.orders --cursor copy --out feed/ && icekeel merge db.copy feed --on id "
          "--bookmark feed",
          declare_changes};
}

}  // namespace icekeel::cli
