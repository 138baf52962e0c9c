#include "rows/read/mapping.h"

#include <algorithm>

#include "base/error.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "format/avro/schema.h"
#include "format/table_properties.h"

namespace icekeel::rows {
namespace {

std::vector<NameRule> parse_rules(const Json& list, int depth) {
  if (depth > limits::nesting_depth)
    fail_invalid("the name mapping is nested over {} deep", limits::nesting_depth);
  if (!list.is_array()) fail_invalid("the name mapping is not a JSON list of fields");
  std::vector<NameRule> rules;
  for (const Json& entry : list) {
    if (!entry.is_object()) fail_invalid("one of its fields is not a JSON object");
    NameRule& rule = rules.emplace_back();
    if (entry.contains("names") && entry["names"].is_array()) {
      for (const Json& name : entry["names"]) {
        if (!name.is_string()) fail_invalid("one of its names is not a string");
        rule.names.push_back(name.get<std::string>());
      }
    }
    if (entry.contains("field-id") && entry["field-id"].is_number_integer())
      rule.id = entry["field-id"].get<int>();
    if (entry.contains("fields") && !entry["fields"].is_null())
      rule.fields = parse_rules(entry["fields"], depth + 1);
  }
  return rules;
}

const NameRule* rule_named(const std::vector<NameRule>& rules, std::string_view name) {
  for (const NameRule& rule : rules) {
    if (std::ranges::contains(rule.names, name)) return &rule;
  }
  for (const NameRule& rule : rules) {
    if (std::ranges::contains(rule.names, name, avro::escape_name)) return &rule;
  }
  return nullptr;
}

void apply_rule(const NameRule* rule, StoredField& field) {
  if (rule == nullptr) return;
  if (!field.id) std::tie(field.id, field.is_mapped) = std::pair(rule->id, true);
  // Writers choose their own names for these children, such as `bag` or `array`, but the mapping always uses
  // the standard names.
  if (field.shape == StoredShape::list) {
    apply_rule(rule_named(rule->fields, "element"), field.children.at(0));
  } else if (field.shape == StoredShape::map) {
    apply_rule(rule_named(rule->fields, "key"), field.children.at(0));
    apply_rule(rule_named(rule->fields, "value"), field.children.at(1));
  } else {
    apply_name_rules(rule->fields, field.children);
  }
}

}  // namespace

std::vector<NameRule> name_rules(const TableMetadata& metadata) {
  const auto text = table_property::name_mapping.find(metadata.properties);
  if (!text) return {};
  return with_context(fmt::format("the property {}", table_property::name_mapping.key), [&] {
    return parse_rules(Json::parse(*text, nullptr, /*allow_exceptions=*/false), 1);
  });
}

void apply_name_rules(const std::vector<NameRule>& rules, std::vector<StoredField>& fields) {
  for (StoredField& field : fields) {
    if (field.id && field.children.empty()) continue;
    const auto by_id = field.id ? std::ranges::find(rules, field.id, &NameRule::id) : rules.end();
    apply_rule(by_id != rules.end() ? &*by_id : field.id ? nullptr : rule_named(rules, field.name), field);
  }
}

}  // namespace icekeel::rows
