#include "policy/thresholds.h"

#include <array>
#include <variant>

#include "base/error.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "format/table_properties.h"

namespace icekeel::policy {
namespace {

enum class Unit : std::uint8_t { size, count, count_or_zero, age, ratio };

struct Definition {
  std::string_view name;
  Unit unit;
  std::variant<std::int64_t Thresholds::*, double Thresholds::*> member;
  /// Unused if `property` is set.
  std::string_view default_value;
  /// The Iceberg table property that supplies the threshold's value and default.
  NumberProperty property{""};
};

using T = Thresholds;
constexpr auto definitions = std::to_array<Definition>({
    {"small-file-size", Unit::size, &T::small_file_bytes, "32MiB"},
    // The names and defaults of Spark's rewrite_data_files.
    {"target-file-size", Unit::size, &T::target_file_bytes, {}, table_property::target_file_bytes},
    {"min-input-files", Unit::count, &T::min_input_files, "5"},
    {"max-file-group-size", Unit::size, &T::max_group_bytes, "100GiB"},
    {"delete-ratio-threshold", Unit::ratio, &T::delete_ratio, "0.3"},
    {"delete-file-threshold", Unit::count_or_zero, &T::delete_file_count, "0"},
    {"target-delete-file-size",
     Unit::size,
     &T::target_delete_file_bytes,
     {},
     table_property::delete_target_file_bytes},
    {"target-manifest-size",
     Unit::size,
     &T::target_manifest_bytes,
     {},
     table_property::manifest_target_bytes},
    {"excess-manifests", Unit::count, &T::excess_manifests, "20"},
    {"merge-manifests-count",
     Unit::count_or_zero,
     &T::merge_manifests_count,
     {},
     table_property::manifest_min_merge_count},
    {"manifest-scatter", Unit::ratio, &T::manifest_scatter, "4"},
    {"many-partitions", Unit::count, &T::many_partitions, "30"},
    {"large-partition-files", Unit::count, &T::large_partition_files, "100"},
    {"skew", Unit::ratio, &T::skew, "1"},
    {"split-size", Unit::size, &T::split_bytes, {}, table_property::split_target_bytes},
    {"trickle-commits", Unit::count, &T::trickle_commits, "10"},
    {"stale-after", Unit::age, &T::stale_after_ms, "1h"},
    {"missing-statistics-share", Unit::ratio, &T::missing_statistics_share, "0.1"},
    {"large-metadata-size", Unit::size, &T::large_metadata_bytes, "8MiB"},
    {"metadata-log-entries",
     Unit::count_or_zero,
     &T::metadata_log_entries,
     {},
     table_property::previous_versions_max},
    {"expirable-snapshots", Unit::count, &T::expirable_snapshots, "10"},
    {"reclaimable-share", Unit::ratio, &T::reclaimable_share, "0.25"},
    {"keep-flink-checkpoint", Unit::count_or_zero, &T::keep_flink_checkpoint, "1"},
    {"forget-writers-after", Unit::age, &T::forget_writers_ms, "0s"},
    {"stale-statistics-share", Unit::ratio, &T::stale_statistics_share, "0.1"},
    {"cursor-lag", Unit::age, &T::cursor_lag_ms, "2d"},
});

std::string_view expectation(Unit unit) {
  constexpr std::array<std::string_view, 5> texts = {"a size above zero, such as 128MiB",
                                                     "a whole number above zero", "a whole number",
                                                     "an age, such as 36h", "a number above zero"};
  return texts.at(std::to_underlying(unit));
}

bool assign(Thresholds& thresholds, const Definition& definition, std::string_view text) {
  text = trim(text);
  if (definition.unit == Unit::ratio) {
    const auto number = parse_number(text);
    if (number <= 0.0) return false;
    thresholds.*std::get<1>(definition.member) = *number;
    return true;
  }
  const auto whole = definition.unit == Unit::age ? parse_age(text)
                     : definition.unit == Unit::size
                         ? parse_integer(text).or_else([&] { return parse_size(text); })
                         : parse_integer(text);
  const bool may_be_zero = definition.unit == Unit::count_or_zero || definition.unit == Unit::age;
  if (whole < (may_be_zero ? 0 : 1)) return false;
  // "No limit" is commonly written as the largest long.
  thresholds.*std::get<0>(definition.member) = std::min(*whole, limits::magnitude);
  return true;
}

}  // namespace

Thresholds resolve_thresholds(const Properties& table_properties, const Properties& overrides,
                              std::vector<BadProperty>& bad) {
  Thresholds thresholds;
  for (const Definition& definition : definitions) {
    assign(thresholds, definition,
           definition.default_value.empty() ? std::to_string(definition.property.default_value)
                                            : std::string(definition.default_value));
    for (const std::string& key : {std::string(definition.property.key),
                                   fmt::format("{}{}", table_property::own_prefix, definition.name)}) {
      const auto value = key.empty() ? std::nullopt : find_property(table_properties, key);
      if (value && !assign(thresholds, definition, *value)) {
        bad.push_back({key, std::string(*value), std::string(expectation(definition.unit))});
      }
    }
    if (const auto value = find_property(overrides, definition.name)) assign(thresholds, definition, *value);
  }
  return thresholds;
}

void check_threshold_overrides(const Properties& overrides, std::string_view flag) {
  std::vector<std::string> names;
  names.reserve(definitions.size());
  for (const Definition& definition : definitions) names.emplace_back(definition.name);
  for (const auto& [name, value] : overrides) {
    const auto* const definition = std::ranges::find(definitions, name, &Definition::name);
    if (definition == definitions.end()) {
      throw Error(ErrorKind::usage, fmt::format("{}: there is no threshold '{}'", flag, name),
                  suggest_one_of(name, names));
    }
    if (Thresholds scratch; !assign(scratch, *definition, value)) {
      throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not a valid value for {}", flag, value, name),
                  fmt::format("It takes {}.", expectation(definition->unit)));
    }
  }
}

Properties to_overrides(const Thresholds& thresholds) {
  Properties overrides;
  for (const Definition& definition : definitions) {
    const auto text = [&](auto member) {
      return fmt::format("{}{}", thresholds.*member, definition.unit == Unit::age ? "ms" : "");
    };
    overrides.emplace(definition.name, std::visit(text, definition.member));
  }
  return overrides;
}

Json to_json(const Thresholds& thresholds) {
  Json json = Json::object();
  for (const Definition& definition : definitions) {
    std::string key = replace_all(definition.name, "-", "_");
    if (definition.unit == Unit::age) key += "_ms";
    std::visit([&](auto member) { json[key] = thresholds.*member; }, definition.member);
  }
  return json;
}

}  // namespace icekeel::policy
