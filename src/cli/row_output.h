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

enum class RowFormat : std::uint8_t { table, csv, jsonl, parquet, arrow };

struct OutputFlags {
  std::string format;
  std::string out;
  bool vertical = false;
  bool is_verbatim = false;

  void declare(Flags& flags);
  /// By --format, or else by the ending of --out. Throws a usage error for flags that do not go together.
  RowFormat chosen_format(Session& session) const;
  /// How many rows to show when nobody said: only a table on a terminal has a limit.
  std::optional<std::int64_t> default_limit(Session& session) const;
};

struct RowOutput {
  rows::BatchSink sink;
  /// Call after the last batch; a file appears only then. With --json, `tail` joins the document.
  std::function<void(Json tail)> finish;
};

/// With --json, the document starts with `head`, then has `columns` and, without --out, `rows`.
RowOutput open_row_output(Session& session, const OutputFlags& flags, std::vector<Field> fields, Json head);

}  // namespace icekeel::cli
