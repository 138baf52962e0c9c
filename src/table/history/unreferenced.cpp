#include "table/history/unreferenced.h"

#include <fmt/format.h>

#include <ranges>

#include "base/text.h"

namespace icekeel {
namespace {

constexpr const char* unreferenced_key = "icekeel.expire.unreferenced";
constexpr std::string_view unreferenced_version = "1";
constexpr std::string_view staged_word = "staged";
constexpr std::int64_t max_entries = 200;

}  // namespace

Unreferenced read_unreferenced(const TableMetadata& table) {
  const std::vector<std::string> parts =
      split(find_property(table.properties, unreferenced_key).value_or(""), ';');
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
  const auto recorded = find_property(table.properties, unreferenced_key);
  if (snapshots.empty())
    return recorded ? std::optional<TableUpdate>(RemoveProperties{{unreferenced_key}}) : std::nullopt;
  return recorded == text ? std::nullopt
                          : std::optional<TableUpdate>(SetProperties{{{unreferenced_key, text}}});
}

}  // namespace icekeel
