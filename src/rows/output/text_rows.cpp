#include "rows/output/text_rows.h"

#include <algorithm>

#include "base/json/json.h"
#include "rows/output/formula_guard.h"
#include "rows/output/row_json.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

enum class Dialect : std::uint8_t { csv, guarded_csv, json };

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void append_csv(std::string& out, std::string_view text) {
  // Other separators and backslashes would make the file's dialect ambiguous.
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '|' || c == '\t' || c == '\\';
  };
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  if (text.empty() || is_blank(text.front()) || is_blank(text.back()) || text == "NULL" ||
      text.starts_with("\ufeff") || std::ranges::any_of(text, is_special))
    return append_quoted(out, text);
  out += text;
}

void append_csv_text(std::string& out, std::string_view text, Dialect dialect) {
  if (dialect == Dialect::guarded_csv && needs_guard(text)) return append_csv(out, "'" + std::string(text));
  append_csv(out, text);
}

Dialect dialect_of(CsvText text) {
  return text == CsvText::guarded ? Dialect::guarded_csv : Dialect::csv;
}

void append_text(std::string& out, std::string_view text, Dialect dialect) {
  if (dialect != Dialect::json) return append_csv(out, text);
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += to_text(Json(text));
  }
}

template <typename Plain>
void append_primitive(std::string& out, const Field& field, Plain value, Dialect dialect) {
  const Type& type = field.type;
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    if (type.kind == TypeKind::string) {
      if (dialect == Dialect::json) return append_text(out, value, dialect);
      // Quoting prevents this row from being mistaken for a copy of the header.
      return value == field.name && !needs_guard(value) ? append_quoted(out, value)
                                                        : append_csv_text(out, value, dialect);
    }
  } else if constexpr (std::is_same_v<Plain, std::int64_t>) {
    if (type.kind == TypeKind::int32 || type.kind == TypeKind::int64) {
      const fmt::format_int digits(value);
      out.append(digits.data(), digits.size());
      return;
    }
  } else if constexpr (!std::is_same_v<Plain, Int128>) {
    if (dialect == Dialect::json) {
      out += to_text(to_json(type, value));
      return;
    }
  }
  append_text(out, to_string(type, to_value(value)), dialect);
}

/// The formatted cells of one column, concatenated. Formatting by column dispatches on the type only once.
struct Cells {
  std::string text;
  std::vector<std::size_t> starts = {0};
};

Cells format_column(const Field& field, const arrow::Array& array, Dialect dialect) {
  const Type& type = field.type;
  Cells cells;
  const auto format_cells = [&](auto append_cell) {
    for (std::int64_t row = 0; row < array.length(); ++row) {
      if (array.IsValid(row)) {
        append_cell(row);
      } else if (dialect == Dialect::json) {
        cells.text += "null";
      }
      cells.starts.push_back(cells.text.size());
    }
  };
  if (type.is_nested() || type.kind == TypeKind::variant || type.kind == TypeKind::unknown) {
    format_cells([&](std::int64_t row) {
      const std::string json = to_text(value_json(type, array, row));
      if (dialect != Dialect::json) return append_csv(cells.text, json);
      cells.text += json;
    });
  } else {
    visit_values(array, [&](auto get) {
      format_cells([&](std::int64_t row) { append_primitive(cells.text, field, get(row), dialect); });
    });
  }
  return cells;
}

std::string lines(const std::vector<Field>& fields, const Batch& batch, Dialect dialect) {
  std::vector<Cells> columns;
  std::vector<std::string> prefixes;
  std::size_t bytes = 3 * batch.rows;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    columns.push_back(format_column(fields[i], *batch.columns[i], dialect));
    prefixes.push_back((i == 0 ? "" : ",") +
                       (dialect == Dialect::json ? to_text(Json(fields[i].name)) + ":" : ""));
    bytes += columns.back().text.size() + (prefixes.back().size() * batch.rows);
  }
  std::string out;
  out.reserve(bytes);
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    if (dialect == Dialect::json) out += '{';
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::vector<std::size_t>& starts = columns[i].starts;
      out.append(prefixes[i]).append(columns[i].text, starts[row], starts[row + 1] - starts[row]);
    }
    out += dialect == Dialect::json ? "}\n" : "\n";
  }
  return out;
}

}  // namespace

std::string csv_header(const std::vector<Field>& fields, CsvText text) {
  std::string line;
  for (const Field& field : fields)
    append_csv_text(line.append(line.empty() ? "" : ","), field.name, dialect_of(text));
  return line + "\n";
}

std::string csv_lines(const std::vector<Field>& fields, const Batch& batch, CsvText text) {
  return lines(fields, batch, dialect_of(text));
}

std::string CsvEnding::pass(const Batch& batch, std::string lines) {
  if (batch.rows == 0) return lines;
  if (!held_.empty()) lines.insert(0, std::exchange(held_, {}));
  const auto ends_with_null = [&](const ArrayPtr& column) { return column->IsNull(batch.rows - 1); };
  if (std::ranges::all_of(batch.columns, ends_with_null)) {
    // Such a line has a separator or its end for each column.
    held_ = lines.substr(lines.size() - batch.columns.size());
    lines.resize(lines.size() - held_.size());
  }
  return lines;
}

std::string json_lines(const std::vector<Field>& fields, const Batch& batch) {
  return lines(fields, batch, Dialect::json);
}

}  // namespace icekeel::rows
