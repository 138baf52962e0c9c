#include "input/text/json_cells.h"

#include <simdjson.h>

#include "base/error.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "input/values/numbers.h"

namespace icekeel::input {
namespace {

namespace ondemand = simdjson::ondemand;

template <typename Held>
Held valid(simdjson::simdjson_result<Held> result) {
  if (result.error() != simdjson::SUCCESS)
    fail_invalid("it is not valid JSON ({})", simdjson::error_message(result.error()));
  return std::move(result).value_unsafe();
}

CellKind kind_of_token(std::string_view token) {
  if (token == "null") return CellKind::null;
  if (token == "true" || token == "false") return CellKind::boolean;
  if (is_plain_number(token) || is_infinite_or_nan(token)) return CellKind::number;
  fail_invalid("it is not valid JSON ({} is no value)", token.substr(0, 40));
}

void add_cells(ondemand::value value, std::string_view key, std::vector<Cell>& cells, int depth) {
  if (depth > limits::nesting_depth) fail_invalid("it is nested over {} deep", limits::nesting_depth);
  const std::string_view token = value.raw_json_token();
  const std::size_t own = cells.size();
  if (token.starts_with('{')) {
    cells.push_back({.kind = CellKind::object, .key = key});
    for (auto result : valid(value.get_object())) {
      ondemand::field member = valid(std::move(result));
      const std::string_view name = valid(member.unescaped_key());
      add_cells(member.value(), name, cells, depth + 1);
    }
  } else if (token.starts_with('[')) {
    cells.push_back({.kind = CellKind::array, .key = key});
    for (auto element : valid(value.get_array())) add_cells(valid(element), {}, cells, depth + 1);
  } else if (token.starts_with('"')) {
    cells.push_back({CellKind::string, 0, key, valid(value.get_string())});
  } else {
    cells.push_back({kind_of_token(trim(token)), 0, key, trim(token)});
  }
  cells[own].inside = static_cast<std::uint32_t>(cells.size() - own - 1);
}

}  // namespace

struct JsonCells::Parser : ondemand::parser {};

JsonCells::JsonCells() : parser_(std::make_unique<Parser>()) {}
JsonCells::~JsonCells() = default;

const Cell& JsonCells::parse(std::string_view text) {
  padded_ = text;
  padded_.append(simdjson::SIMDJSON_PADDING, ' ');
  cells_.clear();
  ondemand::document document = valid(parser_->iterate(padded_.data(), text.size(), padded_.size()));
  add_cells(valid(document.get_value()), {}, cells_, 1);
  if (!document.at_end()) fail_invalid("it is not valid JSON (there is more after its end)");
  return cells_.front();
}

std::string json_text(const Cell& cell) {
  if (cell.kind == CellKind::null) return "null";
  if (cell.kind == CellKind::string || cell.kind == CellKind::field) return Json(cell.text).dump();
  if (!cell.is_container()) return std::string(cell.text);
  const bool is_object = cell.kind == CellKind::object;
  std::string text = is_object ? "{" : "[";
  for (const Cell* part = cell.first(); part != cell.next(); part = part->next()) {
    if (part != cell.first()) text += ',';
    if (is_object) text += Json(part->key).dump() + ':';
    text += json_text(*part);
  }
  return text + (is_object ? '}' : ']');
}

}  // namespace icekeel::input
