#pragma once

// Where the rows of `scan` and `sql` go.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/flags/flags.h"
#include "cli/session.h"
#include "rows/scan.h"

namespace icekeel::cli {

/// The output formats of `--format`.
enum class RowFormat : std::uint8_t { table, csv, jsonl, parquet, arrow };

/// The flags that choose the format and destination of rows.
struct OutputFlags {
  std::string format;
  std::string out;
  bool vertical = false;
  bool is_verbatim = false;

  void declare(Flags& flags);
  /// The format from --format, or else from the extension of --out. Throws a usage error for flags that do
  /// not go together.
  RowFormat chosen_format(Session& session) const;
  /// The row limit when --limit is not given. Only table output on a terminal has one.
  std::optional<std::int64_t> default_limit(Session& session) const;
};

/// An open destination for batches of rows.
struct RowOutput {
  rows::BatchSink sink;
  /// Ends the rows, if `finish` is to wait for something else. A file is then complete and durable.
  std::function<void()> close;
  /// Call after the last batch; a file appears only then. With --json, `tail` joins the document.
  std::function<void(Json tail)> finish;
};

/// With --json, the document starts with `head`, then has `columns` and, without --out, `rows`.
RowOutput open_row_output(Session& session, const OutputFlags& flags, std::vector<Field> fields, Json head);

}  // namespace icekeel::cli
