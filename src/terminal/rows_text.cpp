#include "terminal/rows_text.h"

#include "base/error.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"

namespace icekeel::terminal {
namespace {

constexpr std::size_t rows_to_measure = 1000;

/// Objects that hold further structure open up into a line for each member.
void add_lines(const Json& object, const std::string& prefix, std::vector<GridRow>& lines) {
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (member->is_object() && std::ranges::any_of(*member, &Json::is_structured)) {
      add_lines(*member, prefix + member.key() + ".", lines);
    } else {
      lines.push_back({{prefix + member.key(), Tone::faint}, cell_text(*member)});
    }
  }
}

}  // namespace

std::string cell_text(const Json& value, bool is_nested) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return is_nested ? "null" : "-";
  if (!value.is_structured()) return to_text(value);
  std::vector<std::string> parts;
  for (auto member = value.begin(); member != value.end(); ++member) {
    parts.push_back((value.is_object() ? member.key() + "=" : "") + cell_text(*member, /*is_nested=*/true));
  }
  if (value.is_array()) return "[" + join(parts, ", ") + "]";
  return is_nested || parts.empty() ? "{" + join(parts, ", ") + "}" : join(parts, ", ");
}

Json pick_columns(const Json& row, const std::vector<std::string>& paths) {
  Json picked = json_object(paths.size());
  for (const std::string& path : paths) {
    const Json* value = find_dotted_path(row, path);
    if (value == nullptr && !row.contains(path.substr(0, path.find('.')))) {
      std::vector<std::string> names;
      for (auto member = row.begin(); member != row.end(); ++member) names.push_back(member.key());
      throw Error(ErrorKind::usage, fmt::format("--columns: this view has no column '{}'", path),
                  suggest_one_of(path, names));
    }
    picked[path] = value != nullptr ? *value : Json();
  }
  return picked;
}

void RowsText::add(const Json& row) {
  ++rows_;
  if (vertical_) {
    std::vector<GridRow> lines;
    add_lines(row, "", lines);
    std::vector<GridColumn> columns = {left(""), left("")};
    fit_columns(columns, lines);
    if (rows_ > 1) page_.line();
    page_.line({{fmt::format("row {}", rows_), Tone::strong}});
    for (const GridRow& line : lines) page_.grid_row(columns, line, 2);
    return;
  }
  GridRow& cells = waiting_.emplace_back();
  for (auto member = row.begin(); member != row.end(); ++member) {
    if (rows_ == 1) columns_.push_back(left(member.key()));
    if (!has_titles_ && member->is_number()) columns_[cells.size()].right_aligned = true;
    cells.emplace_back(cell_text(*member), member->is_null() ? Tone::faint : Tone::plain);
  }
  if (has_titles_ || waiting_.size() == rows_to_measure) flush();
}

void RowsText::flush() {
  if (!has_titles_) {
    fit_columns(columns_, waiting_);
    page_.grid_titles(columns_, 0);
    has_titles_ = true;
  }
  for (const GridRow& row : waiting_) page_.grid_row(columns_, row, 0);
  waiting_.clear();
}

void RowsText::finish() {
  if (!waiting_.empty()) flush();
  if (rows_ == 0) page_.line({{"No rows.", Tone::faint}});
}

}  // namespace icekeel::terminal
