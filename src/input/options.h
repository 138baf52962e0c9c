#pragma once

// The options that describe a user's files. An option that is left out is inferred from the files, and the
// files are rejected if it cannot be.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace icekeel::input {

/// The file formats that can be loaded.
enum class InputFormat : std::uint8_t { csv, tsv, json, jsonl, parquet, arrow };
/// The order of day, month and year in dates.
enum class DateOrder : std::uint8_t { dmy, mdy, ymd };
/// Whether backslashes in a delimited file are escapes or plain text.
enum class Backslashes : std::uint8_t { escapes, text };
/// Whether to strip the apostrophe that guards a formula in a CSV file.
enum class Guards : std::uint8_t { strip, keep };
/// The CDC tools whose change feeds can be read.
enum class FeedTool : std::uint8_t { debezium, dms };

/// The user's options for parsing input files.
struct InputOptions {
  std::optional<FeedTool> feed;
  /// For Debezium: a glob of the tables whose events are wanted; and how it writes decimals and bytes.
  std::string source_table;
  std::optional<bool> has_base64;
  /// The columns of a merge's key. An update that changes one also deletes the row under its old key.
  std::vector<std::string> keys;

  std::optional<InputFormat> format;
  /// As iconv names it. Empty means UTF-8.
  std::string encoding;

  std::optional<char> delimiter;
  /// Zero for none.
  char quote = '"';
  char escape = 0;
  std::optional<Backslashes> backslashes;
  std::optional<Guards> guards;
  std::optional<std::int64_t> header_line;
  bool has_header = true;
  bool pads_short_rows = false;
  bool skips_empty_rows = false;
  /// The member of a JSON object that lists the rows.
  std::string rows_in;

  std::vector<std::string> nulls;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  /// The earliest year that two digits stand for.
  std::optional<std::int64_t> century_from;
  /// The zone of times that name none. Empty means UTC.
  std::string time_zone;
  /// If set, a number can be a timestamp, counted in these ticks since 1970.
  std::optional<std::int64_t> epoch_ticks_per_second;
  bool truncates_times = false;
  bool ignores_extra_columns = false;
};

constexpr std::size_t max_record_bytes = 128 * mib;
constexpr std::size_t max_input_columns = 10'000;

}  // namespace icekeel::input
