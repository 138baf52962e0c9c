#include "table/stored_layout.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/hash.h"
#include "base/json/stored.h"
#include "base/text.h"
#include "format/metrics_modes.h"
#include "format/table_properties.h"

namespace icekeel::table {
namespace {

constexpr StoredFormat layout_format{"icekeel-layout", 1};
constexpr std::array<std::string_view, 4> layout_kind_names = {"sort", "bloom", "zorder", "tree"};

std::string column_names(std::span<const int> ids, const Schema& schema) {
  std::vector<std::string> names;
  for (const int id : ids) names.push_back(find_column(schema, id).value().name());
  return join(names, ", ");
}

bool forms_tree(std::span<const Cut> cuts) {
  if (cuts.empty()) return true;
  const std::uint32_t left = cuts.front().left_leaves;
  return left >= 1 && left <= cuts.size() && forms_tree(cuts.subspan(1, left - 1)) &&
         forms_tree(cuts.subspan(left));
}

bool has_layout_order(const TableMetadata& metadata, const Layout& layout) {
  if (layout.sort_columns.empty()) return true;
  const SortOrder* own = metadata.find_sort_order(metadata.default_sort_order_id);
  const Schema& schema = metadata.current_schema();
  return describe(own != nullptr ? *own : SortOrder{}, schema) ==
         describe(layout.cuts.empty() ? layout.order() : SortOrder{}, schema);
}

std::optional<Layout> parse_layout(const Json& json, const TableMetadata& metadata) {
  const auto kind = parse_layout_kind(text_at(json, "kind"));
  if (!kind) fail_invalid("its 'kind' is unknown");
  Layout layout{.kind = *kind,
                .sort_columns = list_at(json, "sort_columns").get<std::vector<int>>(),
                .bloom_columns = list_at(json, "bloom_columns").get<std::vector<int>>(),
                .since_sequence_number = number_at(json, "since_sequence_number"),
                .filter_shares = list_at(json, "filter_shares").get<std::map<int, double>>()};
  const Json& cuts = list_at(json, "cuts");
  if (cuts.size() >= max_leaves) fail_invalid("it has {} cuts or more", max_leaves);
  for (const Json& cut : cuts)
    layout.cuts.push_back({cut.at(0).get<int>(), {}, cut.at(2).get<std::uint32_t>()});
  if (!forms_tree(layout.cuts) || (layout.sort_columns.empty() && !cuts.empty()))
    fail_invalid("its 'cuts' form no tree");

  std::map<int, Type> types;
  const MetricsModes modes = metrics_modes(metadata);
  for (const int id : layout.columns()) {
    const auto column = find_column(metadata.current_schema(), id);
    if (!column || column->repeated || !can_lay_out(column->field->type) || !modes.of(id).has_bounds)
      return std::nullopt;
    types[id] = column->field->type;
  }
  for (auto [cut, stored] : std::views::zip(layout.cuts, cuts)) {
    const auto bytes = parse_hex(stored.at(1).get<std::string>());
    const auto value = bytes ? decode_value(types.at(cut.field_id), *bytes) : std::nullopt;
    if (!value) fail_invalid("a cut's value does not fit its column");
    cut.value = *value;
    // Bounds that are shorter than a cut could not show on which side of it a file lies.
    const auto* text = std::get_if<std::string>(&cut.value);
    if (text != nullptr &&
        first_code_points(*text, modes.of(cut.field_id).bound_length.value_or(text->size())) != *text)
      return std::nullopt;
  }
  std::erase_if(layout.bloom_columns, [&](int id) { return !find_column(metadata.current_schema(), id); });
  return has_layout_order(metadata, layout) ? std::optional(layout) : std::nullopt;
}

void add_file_ranges(std::span<const Cut> cuts, std::uint32_t first, std::span<const double> leaf_bytes,
                     double target_bytes, std::vector<LeafRange>& ranges) {
  const auto own = leaf_bytes.subspan(first, cuts.size() + 1);
  const double bytes = std::accumulate(own.begin(), own.end(), 0.0);
  if (bytes <= 0) return;
  const std::int64_t files = std::max<std::int64_t>(std::llround(bytes / target_bytes), 1);
  if (files == 1 || cuts.empty())
    return ranges.push_back({first, first + static_cast<std::uint32_t>(own.size()), files});
  const std::uint32_t left = cuts.front().left_leaves;
  add_file_ranges(cuts.subspan(1, left - 1), first, leaf_bytes, target_bytes, ranges);
  add_file_ranges(cuts.subspan(left), first + left, leaf_bytes, target_bytes, ranges);
}

}  // namespace

std::string_view to_string(LayoutKind kind) {
  return layout_kind_names.at(std::to_underlying(kind));
}

std::optional<LayoutKind> parse_layout_kind(std::string_view name) {
  const auto* const found = std::ranges::find(layout_kind_names, name);
  if (found == layout_kind_names.end()) return std::nullopt;
  return static_cast<LayoutKind>(found - layout_kind_names.begin());
}

std::vector<int> Layout::columns() const {
  std::vector<int> ids;
  const auto add_once = [&](int id) {
    if (!std::ranges::contains(ids, id)) ids.push_back(id);
  };
  std::ranges::for_each(cuts, add_once, &Cut::field_id);
  std::ranges::for_each(sort_columns, add_once);
  return ids;
}

SortOrder Layout::order() const {
  SortOrder order;
  for (const int column : sort_columns) order.fields.push_back({.source_ids = {column}});
  return order;
}

std::string Layout::id() const {
  std::string key = to_text(Json::array({sort_columns, bloom_columns}));
  for (const Cut& cut : cuts) {
    key += fmt::format("{},{}", cut.field_id, cut.left_leaves);
    append_to_key(key, cut.value);
  }
  return fmt::format("{:016x}", hash64(key));
}

std::string describe(const Layout& layout, const Schema& schema) {
  const std::string columns = column_names(layout.columns(), schema);
  std::string filters = "bloom filters on " + column_names(layout.bloom_columns, schema);
  if (layout.kind == LayoutKind::bloom) return filters;
  const std::string order =
      layout.kind == LayoutKind::sort ? "a sort by " + columns
      : layout.kind == LayoutKind::zorder
          ? "a Z-order of " + columns
          : fmt::format("a tree of {} on {}", counted(std::ssize(layout.cuts), "range cut"), columns);
  return layout.bloom_columns.empty() ? order : fmt::format("{}, with {}", order, filters);
}

std::string format_layout(const Layout& layout, const Schema& schema) {
  Json json = start_stored_json(layout_format);
  json.update({{"kind", to_string(layout.kind)},
               {"sort_columns", layout.sort_columns},
               {"bloom_columns", layout.bloom_columns},
               {"since_sequence_number", layout.since_sequence_number},
               {"filter_shares", layout.filter_shares},
               {"cuts", Json::array()}});
  std::map<int, Type> types;
  for (const int id : layout.columns()) types[id] = find_column(schema, id).value().field->type;
  for (const Cut& cut : layout.cuts) {
    json["cuts"].push_back(Json::array(
        {cut.field_id, to_hex(encode_value(types.at(cut.field_id), cut.value)), cut.left_leaves}));
  }
  return to_text(json);
}

std::optional<Layout> find_layout(const TableMetadata& metadata) {
  const auto text = table_property::layout.find(metadata.properties);
  if (!text) return std::nullopt;
  return with_context(fmt::format("the property {}", table_property::layout.key), [&] {
    const Json json = parse_stored_json(*text, layout_format);
    return with_json_errors("it is damaged", [&] { return parse_layout(json, metadata); });
  });
}

bool can_lay_out(const Type& type) {
  return type.kind >= TypeKind::boolean && type.kind <= TypeKind::string;
}

std::vector<LeafRange> file_ranges(std::span<const Cut> cuts, std::span<const double> leaf_bytes,
                                   double target_bytes) {
  std::vector<LeafRange> ranges;
  add_file_ranges(cuts, 0, leaf_bytes, target_bytes, ranges);
  return ranges;
}

}  // namespace icekeel::table
