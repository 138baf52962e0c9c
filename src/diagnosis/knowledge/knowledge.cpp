#include "diagnosis/knowledge/knowledge.h"

#include <algorithm>

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"
#include "policy/thresholds.h"

// #embed is standard from C++26; until then both compilers offer it as an extension.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc23-extensions"
#endif

namespace icekeel::diagnosis {
namespace {

std::vector<Practice> read_pack() {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): only the compiler knows its length.
  static constexpr unsigned char bytes[] = {
#embed "pack.json"
  };
  std::vector<policy::BadProperty> none;
  const Json defaults = to_json(policy::resolve_thresholds({}, {}, none));
  const Json pack = Json::parse(bytes);
  std::vector<Practice> practices;
  for (const Json& entry : pack.at("entries")) {
    Practice& practice =
        practices.emplace_back(entry.at("id"), entry.at("title"), entry.at("findings"), entry.at("practice"));
    for (const auto& [key, meaning] : entry.at("properties").items()) practice.properties[key] = meaning;
    for (const std::string name : entry.at("thresholds")) {
      const std::string key = replace_all(name, "-", "_");
      const bool is_age = defaults.contains(key + "_ms");
      const Json& value = defaults.at(is_age ? key + "_ms" : key);
      practice.thresholds[name] = name.ends_with("-size") ? format_bytes(value)
                                  : is_age                ? format_duration(value)
                                                          : fmt::format("{}", value.get<double>());
    }
    for (const Json& source : entry.at("sources"))
      practice.sources.push_back({source.at("title"), source.at("url")});
  }
  return practices;
}

}  // namespace

std::span<const Practice> all_practices() {
  static const std::vector<Practice> practices = read_pack();
  return practices;
}

const Practice& find_practice(std::string_view name) {
  const std::string wanted = replace_all(replace_all(lowercase(trim(name)), " ", "-"), "_", "-");
  std::vector<std::string> ids;
  std::vector<std::string> names;
  for (const Practice& practice : all_practices()) {
    if (practice.id == wanted || std::ranges::contains(practice.findings, wanted)) return practice;
    ids.push_back(practice.id);
    names.push_back(practice.id);
    names.append_range(practice.findings);
  }
  const std::string suggestion = did_you_mean(wanted, names);
  throw Error(ErrorKind::usage, fmt::format("'{}' is not a finding or a topic", name),
              suggestion.empty() ? "The topics are: " + join(ids, ", ") : suggestion);
}

Json to_json(const Practice& practice) {
  Json sources = Json::array();
  for (const auto& [title, url] : practice.sources) sources.push_back({{"title", title}, {"url", url}});
  return {{"id", practice.id},
          {"title", practice.title},
          {"findings", practice.findings},
          {"practice", practice.paragraphs},
          {"properties", practice.properties},
          {"thresholds", practice.thresholds},
          {"sources", std::move(sources)}};
}

}  // namespace icekeel::diagnosis
