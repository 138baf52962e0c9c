#include "advisor/outbound.h"

#include <algorithm>

#include "base/json/json.h"
#include "base/secrets.h"
#include "base/text.h"

namespace icekeel::advisor {
namespace {

Json cut_to(const Json& json, std::size_t items, std::size_t bytes) {
  if (json.is_string()) {
    const std::string text = without_secrets(json.get<std::string>());
    return text.size() <= bytes ? text : text.substr(0, bytes) + "…";
  }
  if (!json.is_structured()) return json;
  // An object's keys are mostly ours, but those of some evidence come from the table.
  const std::size_t most = json.is_array() ? items : 2 * std::max<std::size_t>(items, 10);
  Json kept = json.is_array() ? Json::array() : Json::object();
  for (auto member = json.begin(); member != json.end() && kept.size() < most; ++member) {
    Json value = cut_to(*member, items, bytes);
    json.is_array() ? kept.push_back(std::move(value))
                    : void(kept[member.key().substr(0, 100)] = std::move(value));
  }
  if (const std::string rest = fmt::format("and {} more", json.size() - kept.size()); json.size() > most)
    json.is_array() ? kept.push_back(rest) : void(kept["…"] = rest);
  return kept;
}

}  // namespace

Json bounded(const Json& output) {
  for (std::size_t items = 32, bytes = 1024; items > 0; items /= 2, bytes = bytes * 2 / 3) {
    Json cut = cut_to(output, items, bytes);
    if (to_text(cut).size() <= max_output_bytes) return cut;
  }
  return {{"error", "the output is too large to send"}};
}

std::string Redactor::alias_of(const std::string& secret, std::string_view kind) {
  return aliases_.try_emplace(secret, fmt::format("<{}-{}>", kind, aliases_.size() + 1)).first->second;
}

void Redactor::learn(Json& json, std::string_view key) {
  if (json.is_object()) json.erase("values");
  for (auto member = json.begin(); json.is_structured() && member != json.end(); ++member)
    learn(*member, json.is_object() ? member.key() : key);
  if (!json.is_string() || json.get_ref<const std::string&>().empty()) return;
  if ((key == "partition" || key == "hottest") && json != "(unpartitioned)") alias_of(json, "partition");
  const bool is_path = key == "table" && json.get_ref<const std::string&>().contains('/');
  if (is_path || key.ends_with("location") || key == "file" || key == "paths") alias_of(json, "path");
}

void Redactor::mask_texts(Json& json) {
  if (json.is_string()) json = mask_text(json);
  for (auto member = json.begin(); json.is_structured() && member != json.end(); ++member)
    mask_texts(*member);
}

Json Redactor::mask(Json output) {
  learn(output, "");
  mask_texts(output);
  return output;
}

/// Whole paths that are known go first, since they may hold spaces; then any word or quoted span with a
/// slash.
std::string Redactor::mask_text(std::string text) {
  for (const auto& [secret, alias] : aliases_) text = replace_all(text, secret, alias);
  std::vector<std::string> words;
  for (const std::string& word : split(text, ' ')) {
    const bool is_quote_open =
        !words.empty() && words.back().starts_with('\'') && words.back().rfind('\'') == 0;
    is_quote_open ? void(words.back() += " " + word) : words.push_back(word);
  }
  for (std::string& word : words) {
    if (word.contains('/')) word = mask_path(unmask(word));
  }
  return join(words, " ");
}

std::string Redactor::unmask(std::string text) const {
  for (const auto& [secret, alias] : aliases_) text = replace_all(text, alias, secret);
  return text;
}

}  // namespace icekeel::advisor
