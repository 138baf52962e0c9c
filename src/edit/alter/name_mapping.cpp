#include "edit/alter/name_mapping.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "format/table_properties.h"

namespace icekeel::edit {
namespace {

[[noreturn]] void fail_mapping(std::string_view why) {
  throw Error(ErrorKind::invalid,
              fmt::format("{} is not a name mapping: {}", table_property::name_mapping.key, why),
              R"(It is JSON such as [{"field-id": 1, "names": ["id"]}]. Set it with --property.)");
}

void check_entries(const Json& entries) {
  if (!entries.is_array()) fail_mapping("a list of fields was expected");
  for (const Json& entry : entries) {
    const Json& names = member_or_null(entry, "names");
    const Json& id = member_or_null(entry, "field-id");
    if (!entry.is_object() || !(names.is_null() || names.is_array()) ||
        !std::ranges::all_of(names, &Json::is_string) || !(id.is_null() || id.is_number_integer()))
      fail_mapping("each field has a list of names, and a whole number as its field-id");
    if (!member_or_null(entry, "fields").is_null()) check_entries(entry.at("fields"));
  }
}

Json parse_mapping(std::string_view text) {
  auto mapping = parse_json(text, 2 * (limits::nesting_depth + 1));
  if (!mapping) fail_mapping(mapping.error().is_too_deep ? "it is nested too deep" : "it is not JSON");
  check_entries(*mapping);
  return *std::move(mapping);
}

class Evolver {
 public:
  explicit Evolver(const Schema& before) {
    for (const Column& column : all_columns(before)) old_names_[column.field->id] = column.field->name;
  }

  void evolve(Json& entries, const std::vector<Field>& fields, const std::string& parent) {
    for (const Field& field : fields) {
      const auto old = old_names_.find(field.id);
      const bool is_new = old == old_names_.end();
      const auto is_own = [&](const Json& entry) { return member_or_null(entry, "field-id") == field.id; };
      const auto is_rival = [&](const Json& entry) { return !is_own(entry) && has_name(entry, field.name); };
      const bool has_new_name = is_new || old->second != field.name;
      const bool is_taken = has_new_name && std::ranges::any_of(entries, is_rival);
      if (is_taken) taken_names.push_back(parent + field.name);
      if (is_new && !is_taken && std::ranges::none_of(entries, is_own))
        entries.push_back({{"field-id", field.id}, {"names", Json::array()}});

      const auto entry = std::ranges::find_if(entries, is_own);
      if (entry == entries.end()) continue;
      if (has_new_name && !is_taken && !has_name(*entry, field.name)) (*entry)["names"].push_back(field.name);
      Json children = member_or_null(*entry, "fields").is_null() ? Json::array() : entry->at("fields");
      evolve(children, field.type.fields, parent + field.name + ".");
      if (!children.empty()) (*entry)["fields"] = std::move(children);
    }
  }

  std::vector<std::string> taken_names;

 private:
  static bool has_name(const Json& entry, const std::string& name) {
    return std::ranges::contains(member_or_null(entry, "names"), Json(name));
  }

  std::map<int, std::string> old_names_;
};

}  // namespace

EvolvedMapping evolve_name_mapping(std::string_view json, const Schema& before, const Schema& after) {
  const Json original = parse_mapping(json);
  Json mapping = original;
  Evolver evolver(before);
  evolver.evolve(mapping, after.fields, "");
  return {mapping == original ? std::string(json) : to_text(mapping), std::move(evolver.taken_names)};
}

std::string with_mapped_name(std::string_view json, const Schema& schema, const Column& column,
                             const std::string& name) {
  const Json original = parse_mapping(json);
  Json mapping = original;
  Json* entries = &mapping;
  const std::vector<Field>* fields = &schema.fields;
  for (const std::string& step : column.path) {
    const Field& field = *std::ranges::find(*fields, step, &Field::name);
    const bool is_last = field.id == column.field->id;
    const auto is_own = [&](const Json& entry) { return member_or_null(entry, "field-id") == field.id; };
    const auto has_name = [&](const Json& entry) {
      return std::ranges::contains(member_or_null(entry, "names"), Json(name));
    };
    if (is_last &&
        std::ranges::any_of(*entries, [&](const Json& entry) { return has_name(entry) && !is_own(entry); })) {
      throw Error(ErrorKind::usage,
                  fmt::format("the name mapping already gives '{}' to another column", name),
                  fmt::format("To move it, set {} with --property.", table_property::name_mapping.key));
    }
    if (std::ranges::none_of(*entries, is_own))
      entries->push_back({{"field-id", field.id}, {"names", is_last ? Json::array() : Json::array({step})}});
    Json& entry = *std::ranges::find_if(*entries, is_own);
    if (is_last && !has_name(entry)) entry["names"].push_back(name);
    if (is_last) break;
    entries = &entry["fields"];
    fields = &field.type.fields;
  }
  return mapping == original ? std::string(json) : to_text(mapping);
}

void check_name_mapping(std::string_view json) {
  parse_mapping(json);
}

}  // namespace icekeel::edit
