#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <functional>

#include "base/limits.h"
#include "base/text.h"
#include "policy/compact_settings.h"
#include "policy/policy.h"
#include "policy/retention.h"

namespace icekeel::policy {
namespace {

constexpr std::int64_t policy_version = 1;

[[noreturn]] void refuse(const YAML::Mark& mark, std::string_view cause, std::string next_step = {}) {
  throw Error(ErrorKind::usage, fmt::format("line {}: {}", std::max(mark.line, 0) + 1, cause),
              std::move(next_step));
}

/// A YAML key and its value. Errors point at the key's line, since an empty value has no line.
struct Setting {
  std::string key;
  YAML::Mark mark;
  YAML::Node value;

  [[noreturn]] void must_be(std::string_view expected) const {
    refuse(mark, fmt::format("'{}' must be {}", key, expected));
  }

  template <typename Body>
  auto on_its_line(Body body) const {
    return with_context(fmt::format("line {}", mark.line + 1), body);
  }

  std::string text() const {
    if (!value.IsScalar() || value.Scalar().empty()) must_be("a single value");
    return value.Scalar();
  }

  std::vector<std::string> texts() const {
    if (value.IsScalar()) return {text()};
    if (!value.IsSequence()) must_be("a value or a list of values");
    std::vector<std::string> items;
    for (const YAML::Node& item : value) items.push_back(Setting{key, mark, item}.text());
    return items;
  }

  std::int64_t age() const {
    const auto age_ms = parse_age(text());
    if (!age_ms) must_be("an age, such as 36h or 7d");
    return std::min(*age_ms, limits::magnitude);
  }

  std::int64_t count() const {
    const auto number = parse_integer(text());
    if (number < 1) must_be("a whole number above zero");
    return std::min(*number, limits::magnitude);
  }

  bool flag() const {
    bool is_set = false;
    if (!YAML::convert<bool>::decode(value, is_set)) must_be("true or false");
    return is_set;
  }

  /// The members of a map. Any key outside `known` is an error, so that a misspelt limit is not silently
  /// ignored.
  std::vector<Setting> members(const std::vector<std::string>& known = {}) const {
    if (!value.IsMap()) must_be("a map of keys");
    std::vector<Setting> settings;
    for (const auto& member : value) {
      const std::string name = member.first.IsScalar() ? member.first.Scalar() : "";
      if (!known.empty() && !std::ranges::contains(known, name))
        refuse(member.first.Mark(), fmt::format("there is no key '{}' here", name),
               suggest_one_of(name, known));
      if (std::ranges::contains(settings, name, &Setting::key))
        refuse(member.first.Mark(), fmt::format("'{}' is given twice", name));
      settings.push_back({name, member.first.Mark(), member.second});
    }
    return settings;
  }
};

void read_threshold(const Setting& setting, PolicyRule& rule) {
  const Properties one = {{setting.key, setting.text()}};
  setting.on_its_line([&] { check_threshold_overrides(one, "thresholds"); });
  if (!rule.thresholds.insert(*one.begin()).second)
    refuse(setting.mark, fmt::format("'{}' is given twice", setting.key));
}

void read_retention(const Setting& retention, PolicyRule& rule) {
  for (const Setting& setting :
       retention.members({"older-than", "retain-last", "orphans-older-than", "clean-expired-metadata"})) {
    if (setting.key == "clean-expired-metadata") rule.cleans_metadata = setting.flag();
    if (setting.key == "older-than") rule.max_snapshot_age_ms = setting.age();
    if (setting.key == "retain-last") rule.min_snapshots = setting.count();
    if (setting.key != "orphans-older-than") continue;
    rule.orphan_min_age_ms = setting.age();
    if (rule.orphan_min_age_ms < day_ms)
      setting.must_be("1d or more, since a writer may yet commit newer files");
  }
}

RowRetention read_keep_rows(const Setting& whole) {
  RowRetention keep;
  for (const Setting& setting : whole.members({"column", "for", "exact", "max-share"})) {
    if (setting.key == "column") keep.column = setting.text();
    if (setting.key == "for" && is_in_minutes(setting.text()))
      setting.must_be("in days or hours, such as 180d, since m means minutes");
    if (setting.key == "for") keep.for_ms = setting.age();
    if (setting.key == "exact") keep.is_exact = setting.flag();
    if (setting.key != "max-share") continue;
    const auto share = parse_share(setting.text());
    if (!share) setting.must_be("a share of the table, such as 0.5 or 50%");
    keep.max_share = *share;
  }
  if (keep.column.empty() || keep.for_ms == 0) whole.must_be("such as {column: ts, for: 90d}");
  return keep;
}

std::vector<Window> read_windows(const Setting& setting) {
  std::vector<Window> windows;
  for (const std::string& text : setting.texts()) {
    const auto window = parse_window(text);
    if (!window) setting.must_be(R"(times in UTC, such as "02:00-05:00" or "sat,sun 22:00-06:00")");
    windows.push_back(*window);
  }
  return windows;
}

ByteBudget read_budget(const Setting& whole) {
  std::optional<std::int64_t> bytes;
  std::int64_t per_ms = day_ms;
  for (const Setting& setting : whole.members({"bytes", "per"})) {
    if (setting.key == "bytes") bytes = parse_size(setting.text());
    if (setting.key == "per") per_ms = setting.age();
  }
  if (!bytes || per_ms == 0) whole.must_be("such as {bytes: 500GiB, per: 1d}");
  return {*bytes, per_ms};
}

void read_setting(const Setting& setting, PolicyRule& rule) {
  const std::string& key = setting.key;
  if (key == "match") rule.patterns = setting.texts();
  if (key == "target-file-size") read_threshold(setting, rule);
  if (key == "settled-for") rule.settled_for_ms = setting.age();
  if (key == "freshness") rule.freshness_ms = setting.age();
  if (key == "repair-every") rule.repair_every_ms = setting.age();
  if (key == "windows") rule.windows = read_windows(setting);
  if (key == "retention") read_retention(setting, rule);
  if (key == "keep-rows") rule.keep_rows = read_keep_rows(setting);
  if (key == "sort-order") rule.sort_order = setting.text();
  if (key == "queries") rule.query_sources = setting.texts();
  if (key == "thresholds") {
    for (const Setting& threshold : setting.members()) read_threshold(threshold, rule);
  }
  if (key == "strategy") {
    const std::string name = setting.text();
    rule.strategy = setting.on_its_line([&] { return parse_strategy(name, key); });
    // It would rewrite a whole partition after every append.
    if (rule.strategy == Strategy::layout) setting.must_be("left out: a table's layout is kept by default");
  }
  if (key == "compression") {
    rule.compression = setting.text();
    setting.on_its_line([&] { check_compression(*rule.compression, key); });
  }
  if (key == "actions") {
    rule.actions.emplace();
    for (const std::string& name : setting.texts())
      rule.actions->insert(setting.on_its_line([&] { return parse_action(name, key); }));
  }
}

PolicyRule read_rule(const YAML::Node& node) {
  if (!node.IsMap()) refuse(node.Mark(), "each item of 'tables' must be a map of keys, with a 'match'");
  const Setting whole{"tables", node.Mark(), node};
  PolicyRule rule;
  for (const Setting& setting : whole.members(
           {"match", "actions", "thresholds", "target-file-size", "strategy", "sort-order", "compression",
            "settled-for", "retention", "freshness", "windows", "repair-every", "queries", "keep-rows"}))
    read_setting(setting, rule);
  if (rule.patterns.empty())
    refuse(node.Mark(), "this rule has no 'match'", "Give it a pattern, such as: match: \"db.*\"");
  if (rule.strategy || !rule.sort_order.empty()) {
    const Ordering ordering =
        whole.on_its_line([&] { return choose_ordering(rule.strategy, rule.sort_order, "sort-order"); });
    rule.strategy = ordering.strategy;
    rule.sort_order = ordering.sort_order;
  }
  return rule;
}

Policy read_policy(const YAML::Node& root) {
  constexpr std::string_view outline =
      "A policy starts with 'version: 1', and lists its rules under 'tables:'.";
  if (!root.IsMap()) refuse(root.Mark(), "the file must be a map of keys", std::string(outline));
  const Setting whole{"policy", root.Mark(), root};
  // The version is checked first, since a later version may have keys that this release does not know.
  const std::vector<Setting> settings = whole.members();
  const auto version = std::ranges::find(settings, "version", &Setting::key);
  if (version == settings.end()) refuse(root.Mark(), "'version' is missing", std::string(outline));
  if (version->count() != policy_version)
    refuse(version->mark, fmt::format("this release reads only version {}", policy_version));

  Policy policy;
  for (const Setting& setting : whole.members({"version", "budget", "tables"})) {
    if (setting.key == "budget") policy.budget = read_budget(setting);
    if (setting.key != "tables") continue;
    if (!setting.value.IsSequence()) setting.must_be("a list of rules, each starting with '- match:'");
    for (const YAML::Node& rule : setting.value) policy.rules.push_back(read_rule(rule));
  }
  return policy;
}

std::string syntax_advice(const std::string& yaml, const YAML::Exception& error) {
  if (error.msg.contains("alias") || error.msg.contains("anchor"))
    return "Put a pattern that starts with * in quotes.";
  const std::vector<std::string> lines = split(yaml, '\n');
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].substr(0, lines[i].find_first_not_of(" \t")).contains('\t') && !trim(lines[i]).empty())
      return fmt::format("Line {} is indented with a tab. YAML takes only spaces.", i + 1);
  }
  if (error.msg.contains("flow")) return "Close each [ and { on or before that line.";
  if (error.msg.contains("EOF")) return "Close each quote.";
  return "Check the indentation there, and put a value that holds ': ' in quotes.";
}

}  // namespace

Policy parse_policy(const std::string& yaml) {
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(yaml);
    if (documents.size() > 1)
      refuse(documents[1].Mark(), "a second document starts here, and a policy has one");
    return read_policy(documents.empty() ? YAML::Node() : documents.front());
  } catch (const YAML::Exception& error) {
    refuse(error.mark, "not valid YAML: " + error.msg, syntax_advice(yaml, error));
  }
}

}  // namespace icekeel::policy
