#include "cli/ingesting.h"

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "catalog/path_commits.h"
#include "cli/row_output.h"
#include "edit/journal/lineage.h"
#include "edit/load/new_inputs.h"
#include "edit/refs.h"
#include "table/replica_mark.h"

namespace icekeel {
namespace {

char one_character(std::string_view flag, const std::string& text) {
  if (text == "\\t" || lowercase(text) == "tab") return '\t';
  if (text.size() == 1 && text[0] != '\n' && text[0] != '\r' && is_utf8(text)) return text[0];
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not one ASCII character", flag, text),
              "Quote it for the shell, as in ';'. For a tab, write tab.");
}

/// `take` gets the place of the value among `choices`.
void declare_choice(Flags& flags, const char* flag, const char* value_name,
                    const std::vector<std::string>& choices, const std::function<void(std::size_t)>& take,
                    const std::string& help) {
  flags.each(
      flag, value_name, [=](const std::string& text) { take(choice_among(flag, text, choices)); }, help);
}

void declare_layout(Flags& flags, InputOptions& input) {
  declare_choice(
      flags, "--format", "FORMAT", {"csv", "tsv", "json", "jsonl", "parquet"},
      [&input](std::size_t i) { input.format = static_cast<InputFormat>(i); },
      "csv, tsv, json, jsonl or parquet. Default: by the contents");
  declare_choice(
      flags, "--feed", "TOOL", {"debezium", "dms"},
      [&input](std::size_t i) { input.feed = static_cast<FeedTool>(i); },
      "debezium or dms: read that tool's change files as it writes them");
  flags.text("--source-table", "GLOB", input.source_table,
             "With --feed debezium: take only the events of these tables, such as orders or public.orders");
  declare_choice(
      flags, "--feed-bytes", "FORM", {"base64", "text"},
      [&input](std::size_t i) { input.has_base64 = i == 0; },
      "With --feed debezium: base64 or text, for a decimal or binary value that could be either");
  flags.text("--encoding", "NAME", input.encoding, "Of text, such as windows-1252 or utf-16. Default: UTF-8");
  flags.each(
      "--delimiter", "CHAR",
      [&input](const std::string& text) { input.delimiter = one_character("--delimiter", text); },
      "Between fields. Default: whichever of , ; | and tab fits");
  flags.each(
      "--quote", "CHAR",
      [&input](const std::string& text) {
        input.quote = text == "none" ? '\0' : one_character("--quote", text);
      },
      "Around fields, or none. Default: \"");
  flags.each(
      "--escape", "CHAR",
      [&input](const std::string& text) { input.escape = one_character("--escape", text); },
      "Before a quote inside quotes. Default: another quote");
  declare_choice(
      flags, "--backslashes", "ROLE", {"escapes", "text"},
      [&input](std::size_t i) { input.backslashes = static_cast<Backslashes>(i); },
      "escapes, as in a database's dump, or text. Default: as the file shows");
  flags.count("--header-line", 1, input.header_line,
              "The line of the header. Default: the first that is no title");
  flags.toggle("--pad-rows", input.pads_short_rows, "Read the fields that a short row lacks as absent");
  flags.toggle("--skip-empty-rows", input.skips_empty_rows,
               "Pass over lines of bare separators between rows");
  flags.text("--rows-in", "KEY", input.rows_in, "The member of a JSON file's object that lists the rows");
}

void declare_values(Flags& flags, InputOptions& input) {
  declare_choice(
      flags, "--guards", "ACTION", {"strip", "keep"},
      [&input](std::size_t i) { input.guards = static_cast<Guards>(i); },
      "strip or keep the apostrophe that --out puts before a formula in CSV");
  flags.texts("--null", "TEXT", input.nulls, "A field that stands for null, in text columns too; repeatable");
  declare_choice(
      flags, "--decimal-mark", "CHAR", {".", ","},
      [&input](std::size_t i) { input.decimal_mark = i == 0 ? '.' : ','; },
      "A point or a comma. Default: as the numbers show");
  declare_choice(
      flags, "--date-order", "ORDER", {"dmy", "mdy", "ymd"},
      [&input](std::size_t i) { input.date_order = static_cast<DateOrder>(i); },
      "dmy, mdy or ymd, for dates such as 01/02/2026. Default: as the dates show");
  flags.count("--years-from", 1, input.century_from,
              "The earliest year that two digits stand for, such as 1970");
  flags.text("--time-zone", "ZONE", input.time_zone,
             "Of times that name none, such as Europe/Oslo. Default: UTC");
  declare_choice(
      flags, "--epoch", "UNIT", {"s", "ms", "us", "ns"},
      [&input](std::size_t i) {
        input.epoch_ticks_per_second = static_cast<std::int64_t>(power_of_ten(3 * static_cast<int>(i)));
      },
      "Read a number in a timestamp column as s, ms, us or ns since 1970");
  flags.toggle("--truncate-times", input.truncates_times, "Drop the nanoseconds that a column cannot keep");
  flags.toggle("--ignore-extra-columns", input.ignores_extra_columns,
               "Leave out the columns that the table lacks");
}

void check_branch_name(const TableMetadata& table, const std::string& branch) {
  const auto ref = table.refs.find(branch);
  if (ref == table.refs.end()) return with_context("--branch", [&] { check_ref_name(branch); });
  if (!ref->second.is_branch)
    throw Error(ErrorKind::usage, fmt::format("'{}' is a tag, and only a branch takes commits", branch),
                "Make a branch at the tag with `icekeel ref`.");
}

InputChoice input_choice(const IngestFlags& flags, const TableMetadata& table, Session& session) {
  if (flags.skips_copies && flags.takes_copies)
    throw Error(ErrorKind::usage, "--skip-copies and --take-copies contradict each other",
                "Give one of them.");
  return {.takes_changed = flags.takes_changed,
          .copies = flags.skips_copies   ? Copies::skip
                    : flags.takes_copies ? Copies::take
                                         : Copies::refuse,
          .has_rows =
              [&](const InputSource& source) {
                return !Feed({source}, flags.input_options(), table.current_schema().fields,
                             row_resources(session))
                            .is_empty();
              },
          .look_at = [&](const std::string& location) { return look_at_input(session.access(), location); }};
}

/// With nothing to load, no commit of rows will store new names, or move the bookmark out of its files.
void tidy_idle_table(const Table& table, const Bookmark& bookmark, bool has_new_names, Session& session) {
  catch_up_hint(
      {typed_location_store(session.access(), table.metadata_location), {}, session.access().events},
      table.metadata_location);
  const bool is_in_files = stored_version(table.metadata.properties, bookmark.journal.key) == 1;
  // If it is rejected, the next run finds the same again.
  if ((has_new_names || is_in_files) && !is_replica(table.metadata))
    replace_bookmark(table, bookmark, commit_context(session));
}

}  // namespace

std::size_t choice_among(std::string_view flag, const std::string& text,
                         const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lowercase(text));
  if (found != choices.end()) return found - choices.begin();
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not valid", flag, text),
              fmt::format("It takes one of: {}", join(choices, " ")));
}

void IngestFlags::declare(Flags& flags) {
  flags.argument("TABLE", table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.arguments("FILE", files,
                  "CSV, TSV, JSON, JSON Lines or Parquet, compressed or not: paths, URIs, folders, globs, or "
                  "- for standard input");
  flags.text("--branch", "NAME", branch, "Write to this branch, which starts from main if it is new");
  flags.text("--bookmark", "NAME", bookmark,
             "Take only the files that this bookmark has not, and record them in the same commit");
  flags.toggle("--take-changed", takes_changed,
               "With --bookmark: take a file again if its contents have changed");
  flags.toggle("--skip-copies", skips_copies, "With --bookmark: pass over known contents under a new name");
  flags.toggle("--take-copies", takes_copies, "With --bookmark: take them, for rows that only look the same");
  flags.toggle("--evolve", evolves, "Add the columns that the table lacks");
  flags.toggle("--no-header", has_no_header, "The fields are the table's columns, in order");
  declare_layout(flags, input);
  declare_values(flags, input);
}

InputOptions IngestFlags::input_options() const {
  InputOptions options = input;
  options.has_header = !has_no_header;
  if (evolves && options.ignores_extra_columns)
    throw Error(ErrorKind::usage, "--evolve and --ignore-extra-columns contradict each other",
                "Give one of them.");
  if (options.century_from > 9900) throw Error(ErrorKind::usage, "--years-from: it is a year, such as 1970");
  if (options.delimiter == options.quote)
    throw Error(ErrorKind::usage, "--delimiter and --quote are the same character");
  try {
    if (!options.time_zone.empty()) std::chrono::locate_zone(options.time_zone);
  } catch (const std::runtime_error&) {
    throw Error(ErrorKind::usage, fmt::format("--time-zone: there is no zone '{}'", options.time_zone),
                "Use a name such as UTC, Europe/Oslo or America/New_York.");
  }
  return options;
}

std::vector<InputSource> IngestFlags::find_sources(const Session& session) const {
  return find_inputs(session.access(), files, /*may_be_empty=*/!bookmark.empty());
}

Ingest start_ingest(Session& session, const IngestFlags& flags, Table table, std::vector<InputSource> sources,
                    std::string action) {
  check_branch_name(table.metadata, flags.branch);
  Ingest ingest{.intent = {.table = table.name, .action = std::move(action)}};
  ingest.destination = {.table = std::move(table), .branch = flags.branch};
  Destination& destination = ingest.destination;
  std::int64_t skipped = 0;
  if (!flags.bookmark.empty()) {
    Bookmark bookmark = read_bookmark(destination.table, flags.bookmark);
    check_no_entry_waits(destination.table, flags.branch, bookmark);
    std::vector<bool> counts = entries_on(destination.table, flags.branch, bookmark.journal);
    NewInputs chosen = choose_new_inputs(bookmark, counts, std::move(sources),
                                         input_choice(flags, destination.table.metadata, session),
                                         session.resources().workers);
    sources = std::move(chosen.sources);
    skipped = chosen.skipped;
    if (sources.empty() && !session.is_dry_run())
      tidy_idle_table(destination.table, bookmark, chosen.has_new_names, session);
    destination.bookmark_name = flags.bookmark;
    destination.bookmark = {fmt::format("the bookmark '{}'", flags.bookmark), std::move(bookmark.journal),
                            std::move(counts), write_inputs(chosen.records)};
  }
  if (skipped > 0 && !sources.empty())
    ingest.intent.effects.push_back(
        fmt::format("pass over {} that the bookmark has", counted(skipped, "file")));
  ingest.intent.details = {{"branch", flags.branch}, {"files", sources.size()}, {"files_skipped", skipped}};
  ingest.sources = std::move(sources);
  return ingest;
}

std::string on_branch(const Destination& destination) {
  if (destination.branch == main_branch) return {};
  return fmt::format(", on the {}branch '{}'",
                     destination.table.metadata.refs.contains(destination.branch) ? "" : "new ",
                     destination.branch);
}

ExitStatus report_row_change(Session& session, Intent intent, const RowChangeResult& result) {
  intent.details.update({{"data_files_added", result.data_files_added},
                         {"data_files_removed", result.data_files_removed},
                         {"delete_files_added", result.delete_files_added},
                         {"delete_files_removed", result.delete_files_removed}});
  if (result.commit.outcome == CommitOutcome::committed && result.commit.attempts == 0)
    intent.effects.clear();
  return report_commit(session, intent, result.commit);
}

}  // namespace icekeel
