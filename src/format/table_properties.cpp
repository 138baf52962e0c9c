#include "format/table_properties.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/text.h"

namespace icekeel::inline format {

std::optional<std::string_view> TextProperty::find(const Properties& properties) const {
  return find_property(properties, key);
}

std::string_view TextProperty::read(const Properties& properties) const {
  return find(properties).value_or(default_value);
}

bool TextProperty::is(const Properties& properties, std::string_view choice) const {
  return lowercase(read(properties)) == choice;
}

std::optional<bool> FlagProperty::find(const Properties& properties) const {
  return find_property(properties, key).transform([](std::string_view text) {
    return lowercase(text) == "true";
  });
}

bool FlagProperty::read(const Properties& properties) const {
  return find(properties).value_or(default_value);
}

std::optional<std::int64_t> NumberProperty::find(const Properties& properties) const {
  return find_property(properties, key).and_then(parse_integer);
}

std::int64_t NumberProperty::read(const Properties& properties) const {
  return find(properties).value_or(default_value);
}

const RowLevelProperties& table_property::row_level(std::string_view command) {
  constexpr std::string_view mode = "copy-on-write";
  constexpr std::string_view isolation = "serializable";
  static constexpr RowLevelProperties of_delete{{"write.delete.mode", mode},
                                                {"write.delete.isolation-level", isolation}};
  static constexpr RowLevelProperties of_update{{"write.update.mode", mode},
                                                {"write.update.isolation-level", isolation}};
  static constexpr RowLevelProperties of_merge{{"write.merge.mode", mode},
                                               {"write.merge.isolation-level", isolation}};
  if (command == "delete") return of_delete;
  if (command == "update") return of_update;
  assert(command == "merge");
  return of_merge;
}

bool table_property::takes_whole_number(std::string_view key) {
  constexpr std::array prefixes = {"write.", "commit.", "history.", "read."};
  constexpr std::array endings = {"-ms", "-bytes", "num-retries", "previous-versions-max",
                                  "min-snapshots-to-keep"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return key.starts_with(prefix); }) &&
         std::ranges::any_of(endings, [&](const char* ending) { return key.ends_with(ending); }) &&
         !key.contains(".column.");
}

}  // namespace icekeel::inline format
