#include "cli/flags/ingest_flags.h"

#include <algorithm>
#include <chrono>

#include "base/text.h"

namespace icekeel::cli {
namespace {

char one_character(std::string_view flag, const std::string& text) {
  if (text == "\\t" || lowercase(text) == "tab") return '\t';
  if (text.size() == 1 && text[0] != '\n' && text[0] != '\r' && is_utf8(text)) return text[0];
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not one ASCII character", flag, text),
              "Quote it for the shell, as in ';'. For a tab, write tab.");
}

/// `take` gets the index of the value in `choices`.
void declare_choice(Flags& flags, const char* flag, const char* value_name,
                    const std::vector<std::string>& choices, const std::function<void(std::size_t)>& take,
                    const std::string& help) {
  flags.each(
      flag, value_name, [=](const std::string& text) { take(choice_among(flag, text, choices)); }, help);
}

void declare_layout(Flags& flags, input::InputOptions& input) {
  declare_choice(
      flags, "--format", "FORMAT", {"csv", "tsv", "json", "jsonl", "parquet", "arrow"},
      [&input](std::size_t i) { input.format = static_cast<input::InputFormat>(i); },
      "csv, tsv, json, jsonl, parquet or arrow. Default: detected from the contents");
  declare_choice(
      flags, "--feed", "TOOL", {"debezium", "dms"},
      [&input](std::size_t i) { input.feed = static_cast<input::FeedTool>(i); },
      "debezium or dms: read that tool's change files as it writes them");
  flags.text("--source-table", "GLOB", input.source_table,
             "With --feed debezium: read only the events of these tables, such as orders or public.orders");
  declare_choice(
      flags, "--feed-bytes", "FORM", {"base64", "text"},
      [&input](std::size_t i) { input.has_base64 = i == 0; },
      "With --feed debezium: base64 or text, for a decimal or binary value that could be either");
  flags.text("--encoding", "NAME", input.encoding,
             "The text encoding, such as windows-1252 or utf-16. Default: UTF-8");
  flags.each(
      "--delimiter", "CHAR",
      [&input](const std::string& text) { input.delimiter = one_character("--delimiter", text); },
      "The field delimiter. Default: detected among , ; | and tab");
  flags.each(
      "--quote", "CHAR",
      [&input](const std::string& text) {
        input.quote = text == "none" ? '\0' : one_character("--quote", text);
      },
      "The quote character, or none. Default: \"");
  flags.each(
      "--escape", "CHAR",
      [&input](const std::string& text) { input.escape = one_character("--escape", text); },
      "The character that escapes a quote inside quotes. Default: a doubled quote");
  declare_choice(
      flags, "--backslashes", "ROLE", {"escapes", "text"},
      [&input](std::size_t i) { input.backslashes = static_cast<input::Backslashes>(i); },
      "How to read backslashes: escapes, as in a database dump, or text. Default: detected");
  flags.count("--header-line", 1, input.header_line,
              "The header's line number. Default: the first line that is not a title");
  flags.toggle("--pad-rows", input.pads_short_rows, "Read the fields that a short row lacks as absent");
  flags.toggle("--skip-empty-rows", input.skips_empty_rows, "Skip lines that contain only delimiters");
  flags.text("--rows-in", "KEY", input.rows_in, "The member of a JSON file's object that lists the rows");
}

void declare_values(Flags& flags, input::InputOptions& input) {
  declare_choice(
      flags, "--guards", "ACTION", {"strip", "keep"},
      [&input](std::size_t i) { input.guards = static_cast<input::Guards>(i); },
      "strip or keep the apostrophe that --out puts before a formula in CSV");
  flags.texts("--null", "TEXT", input.nulls, "A field that stands for null, in text columns too; repeatable");
  declare_choice(
      flags, "--decimal-mark", "CHAR", {".", ","},
      [&input](std::size_t i) { input.decimal_mark = i == 0 ? '.' : ','; },
      "The decimal separator: a point or a comma. Default: detected");
  declare_choice(
      flags, "--date-order", "ORDER", {"dmy", "mdy", "ymd"},
      [&input](std::size_t i) { input.date_order = static_cast<input::DateOrder>(i); },
      "dmy, mdy or ymd, for dates such as 01/02/2026. Default: detected");
  flags.count("--years-from", 1, input.century_from,
              "The earliest year that two digits stand for, such as 1970");
  flags.text("--time-zone", "ZONE", input.time_zone,
             "The time zone of timestamps that have none, such as Europe/Oslo. Default: UTC");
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

}  // namespace

std::size_t choice_among(std::string_view flag, const std::string& text,
                         const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lowercase(text));
  if (found != choices.end()) return found - choices.begin();
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not valid", flag, text),
              fmt::format("It takes one of: {}", join(choices, " ")));
}

void IngestFlags::declare(Flags& flags) {
  flags.argument("TABLE", request.table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.arguments(
      "FILE", request.files,
      "CSV, TSV, JSON, JSON Lines, Parquet or Arrow, compressed or not: paths, URIs, folders, globs, or "
      "- for standard input");
  flags.text("--branch", "NAME", request.branch, "Write to this branch, which starts from main if it is new");
  flags.text("--bookmark", "NAME", request.bookmark,
             "Load only the files that this bookmark has not recorded, and record them in the same commit");
  flags.toggle("--take-changed", request.loads_changed,
               "With --bookmark: load a file again if its contents have changed");
  flags.toggle("--skip-copies", skips_copies,
               "With --bookmark: skip a file whose contents were already loaded under another name");
  flags.toggle("--take-copies", takes_copies,
               "With --bookmark: load such a file anyway, if its rows are new and only look the same");
  flags.toggle("--evolve", request.evolves, "Add the columns that the table lacks");
  flags.toggle("--no-header", has_no_header,
               "The files have no header; their fields are the table's columns, in order");
  declare_layout(flags, request.input);
  declare_values(flags, request.input);
}

engine::IngestRequest IngestFlags::checked() const {
  if (skips_copies && takes_copies)
    throw Error(ErrorKind::usage, "--skip-copies and --take-copies contradict each other",
                "Give one of them.");
  engine::IngestRequest result = request;
  if (skips_copies || takes_copies) result.copies = skips_copies ? edit::Copies::skip : edit::Copies::take;
  input::InputOptions& options = result.input;
  options.has_header = !has_no_header;
  if (request.evolves && options.ignores_extra_columns)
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
  return result;
}

}  // namespace icekeel::cli
