#include "engine/receipts/store.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/json/stored.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/describe.h"
#include "io/location.h"
#include "maintain/receipt.h"

namespace icekeel::engine {
namespace {

constexpr StoredFormat receipt_format{"icekeel-receipt", 1};

std::string receipts_folder(const StateFolder& state) {
  return io::child_of(state.location, "receipts");
}

/// A container often has neither variable.
std::string user_name(const Properties& environment) {
  for (const char* name : {"ICEKEEL_USER", "USER", "LOGNAME"}) {
    if (const auto value = find_property(environment, name); value && !value->empty())
      return std::string(*value);
  }
  return fmt::format("uid {}", getuid());
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// A data file's path holds its partition's values, which may be erased long before the receipt is pruned.
void hide_partition_values(Json& texts) {
  if (texts.is_array()) {
    for (Json& text : texts) hide_partition_values(text);
  }
  if (!texts.is_string()) return;
  std::vector<std::string> parts = split(texts.get<std::string>(), '/');
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    const std::size_t equals = parts[i].find('=');
    if (equals != std::string::npos && equals < parts[i].find(' '))
      parts[i] = parts[i].substr(0, equals + 1) + "…";
  }
  texts = join(parts, "/");
}

std::optional<Instant> instant_of_id(std::string_view id) {
  constexpr std::size_t length = 28;
  if (id.size() != length || id.substr(18, 2) != "Z-" || !parse_hex(id.substr(20))) return std::nullopt;
  return parse_instant(fmt::format("{}-{}-{}:{}:{}.{}", id.substr(0, 4), id.substr(4, 2), id.substr(6, 5),
                                   id.substr(11, 2), id.substr(13, 2), id.substr(15, 4)));
}

}  // namespace

std::string receipt_catalog(const Engine& engine) {
  try {
    return catalog::catalog_address(engine.access());
  } catch (const Error&) {
    return {};  // The tables were named by their paths.
  }
}

std::string save_receipt(const Engine& engine, const Json& run) {
  const auto or_nothing = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json = start_stored_json(receipt_format);
  json.update({{"user", user_name(engine.access().environment)},
               {"host", host_name()},
               {"catalog_address", or_nothing(receipt_catalog(engine))},
               {"policy", or_nothing(engine.policy_file())}});
  json.update(run);
  // Receipts pile up, so each must stay small whatever the table's size.
  for (Json& step : json["steps"]) {
    step.erase("partitions");
    for (const char* key : {"reason", "failures", "remarks", "notes"}) {
      if (step.contains(key)) hide_partition_values(step[key]);
    }
  }
  const StateFolder state = open_state_folder(engine);
  std::string location = receipt_location(state, text_at(json, "receipt_id"));
  in_file("receipt", location, [&] { state.store->put(location, to_indented_text(json) + "\n"); });
  return location;
}

void record_failures(const Engine& engine, const std::string& command,
                     std::span<const table::TableFailure> failures) {
  if (failures.empty() || engine.is_dry_run() || is_cancelled()) return;
  Json steps = Json::array();
  for (const auto& [table, error] : failures) {
    steps.push_back({{"catalog", or_null(table.catalog)},
                     {"table", without_secrets(table.text)},
                     {"action", "plan"},
                     {"status", "failed"},
                     {"reason", error.what()}});
  }
  const std::int64_t now_ms = current_time_ms();
  try {
    save_receipt(engine, {{"receipt_id", maintain::new_receipt_id(now_ms)},
                          {"command", command},
                          {"started_at", instant_json(now_ms)},
                          {"finished_at", instant_json(now_ms)},
                          {"steps", std::move(steps)}});
  } catch (const Error& error) {
    engine.events().warn(fmt::format("no receipt is kept: {}. Pass --state.", error.what()));
  }
}

void check_state_is_writable(const Engine& engine) {
  const StateFolder state = open_state_folder(engine);
  // The name is fixed, so that a role which may not delete leaves only one.
  const std::string probe = io::child_of(state.location, ".writable");
  try {
    in_file("--state", state.location, [&] { state.store->put(probe, ""); });
  } catch (Error& error) {
    error.set_next_step("Receipts are kept there. Pass --state with a folder that this user can write to.");
    throw;
  }
}

bool is_receipt_id(std::string_view text) {
  return instant_of_id(text).has_value();
}

std::int64_t receipt_time_ms(std::string_view id) {
  return instant_of_id(id).value_or(Instant()).epoch_ms();
}

std::string receipt_location(const StateFolder& state, std::string_view id) {
  return io::child_of(receipts_folder(state), fmt::format("{}.json", id));
}

std::vector<std::string> list_receipts(const StateFolder& state) {
  const std::string folder = receipts_folder(state);
  const std::vector<io::ObjectInfo> objects = in_file("receipts", folder, [&] {
    auto names = state.store->list_names(folder);
    return names ? *std::move(names) : state.store->list(folder);
  });
  constexpr std::string_view ending = ".json";
  std::vector<std::string> ids;
  for (const io::ObjectInfo& object : objects) {
    if (!object.is_folder && object.name.ends_with(ending) && !object.name.starts_with('.'))
      ids.push_back(object.name.substr(0, object.name.size() - ending.size()));
  }
  std::ranges::sort(ids, std::greater{});
  return ids;
}

Json read_receipt(const StateFolder& state, std::string_view id) {
  const std::string location = receipt_location(state, id);
  return in_file("receipt", location, [&] {
    Json json = parse_stored_json(state.store->read(location, gib), receipt_format);
    for (const char* key : {"receipt_id", "command", "started_at"}) text_at(json, key);
    for (const Json& step : list_at(json, "steps")) {
      for (const char* key : {"table", "action", "status"}) text_at(step, key);
    }
    return json;
  });
}

}  // namespace icekeel::engine
