#include "table/history/unreferenced.h"

#include <fmt/format.h>

#include <ranges>

#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::table {
namespace {

constexpr std::string_view unreferenced_version = "1";
constexpr std::string_view staged_word = "staged";
constexpr std::int64_t max_entries = 200;

}  // namespace

Unreferenced read_unreferenced(const TableMetadata& table) {
  const std::vector<std::string> parts =
      split(table_property::unreferenced_snapshots.read(table.properties), ';');
  Unreferenced snapshots;
  if (parts.empty() || parts.front() != unreferenced_version) return snapshots;
  for (const std::string& part : parts | std::views::drop(1)) {
    const std::vector<std::string> pair = split(part, ':');
    const auto id = pair.size() == 2 ? parse_integer(pair[0]) : std::nullopt;
    if (id && (pair[1] == staged_word || parse_integer(pair[1])))
      snapshots.emplace(*id, parse_integer(pair[1]));
  }
  return snapshots;
}

std::optional<TableUpdate> record_unreferenced(const TableMetadata& table, const Unreferenced& snapshots) {
  std::string text(unreferenced_version);
  for (const auto& [id, head] : snapshots | std::views::take(max_entries))
    text += fmt::format(";{}:{}", id, head ? std::to_string(*head) : std::string(staged_word));
  const auto recorded = table_property::unreferenced_snapshots.find(table.properties);
  if (snapshots.empty())
    return recorded
               ? std::optional<TableUpdate>(RemoveProperties{{table_property::unreferenced_snapshots.key}})
               : std::nullopt;
  return recorded == text ? std::nullopt
                          : std::optional<TableUpdate>(
                                SetProperties{{{table_property::unreferenced_snapshots.key, text}}});
}

}  // namespace icekeel::table
