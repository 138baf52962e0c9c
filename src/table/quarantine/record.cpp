#include "table/quarantine/record.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/calendar.h"
#include "base/error.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::table {
namespace {

/// JSON holds only UTF-8, and a path is any bytes.
Json path_json(const std::string& path) {
  return is_utf8(path) ? Json(path) : Json{{"hex", to_hex(path)}};
}

std::string read_path(const Json& json) {
  const auto path = json.is_object() ? parse_hex(json.at("hex").get<std::string>()) : json.get<std::string>();
  if (!path || path->empty() || path->contains('\0')) fail_invalid("the record holds an invalid path");
  return *path;
}

std::int64_t read_quantity(const Json& object, const char* key) {
  const Json& json = object.at(key);
  if (!json.is_number_integer() || std::abs(json.get<double>()) > static_cast<double>(limits::magnitude))
    fail_invalid("the record's {} is not a plausible whole number", key);
  return json.get<std::int64_t>();
}

constexpr std::array<std::string_view, 2> action_names = {"expire", "orphans"};
constexpr std::array<std::string_view, 3> disposal_names = {"wait", "quarantine", "delete"};
constexpr std::array<std::string_view, 3> state_names = {"pending", "held", "purging"};

std::size_t read_choice(const Json& object, const char* key, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, object.at(key).get<std::string>());
  if (found == names.end()) fail_invalid("the record's {} is not one that a record can have", key);
  return found - names.begin();
}

Json snapshot_json(const Snapshot& snapshot) {
  Json manifests = Json::array();
  for (const std::string& path : snapshot.inline_manifests) manifests.push_back(path_json(path));
  Json totals = Json::object();
  for (const auto& [key, value] : snapshot.summary) {
    if (key.starts_with("total-")) totals[key] = value;
  }
  return {{"snapshot_id", std::to_string(snapshot.id)},
          {"timestamp_ms", snapshot.timestamp_ms},
          {"schema_id", or_null(snapshot.schema_id)},
          {"manifest_list", snapshot.manifest_list.empty() ? Json() : path_json(snapshot.manifest_list)},
          {"manifests", std::move(manifests)},
          {"totals", std::move(totals)}};
}

Snapshot read_snapshot(const Json& json) {
  const auto id = parse_integer(json.at("snapshot_id").get<std::string>());
  if (!id) fail_invalid("a snapshot_id is not a number");
  Snapshot snapshot{.id = *id, .timestamp_ms = read_quantity(json, "timestamp_ms")};
  if (!json.at("schema_id").is_null())
    snapshot.schema_id = static_cast<int>(read_quantity(json, "schema_id"));
  if (!json.at("manifest_list").is_null()) snapshot.manifest_list = read_path(json.at("manifest_list"));
  for (const Json& path : list_at(json, "manifests")) snapshot.inline_manifests.push_back(read_path(path));
  for (const auto& [key, value] : json.at("totals").get_ref<const Json::object_t&>())
    snapshot.summary[key] = value.get<std::string>();
  return snapshot;
}

QuarantineRecord read_record(const Json& json) {
  if (const std::int64_t version = read_quantity(json, "record_version");
      version < 1 || version > quarantine_record_version) {
    throw Error(ErrorKind::unsupported, fmt::format("this release does not know record_version {}", version),
                "Use the release of icekeel that wrote it.");
  }
  QuarantineRecord record{.id = json.at("id").get<std::string>(),
                          .action = std::string(action_names.at(read_choice(json, "action", action_names))),
                          .state = static_cast<RecordState>(read_choice(json, "state", state_names)),
                          .disposal = static_cast<Disposal>(read_choice(json, "disposal", disposal_names)),
                          .created_ms = read_quantity(json, "created_ms"),
                          .purge_after_ms = read_quantity(json, "purge_after_ms")};
  // The id is validated because it names a folder whose files are deleted.
  const auto is_plain = [](unsigned char c) { return (c < 0x80 && std::isalnum(c) != 0) || c == '-'; };
  if (record.id.empty() || !std::ranges::all_of(record.id, is_plain))
    fail_invalid("the record's id is invalid");
  if (!json.at("table_uuid").is_null()) record.table_uuid = json.at("table_uuid").get<std::string>();
  if (!json.at("place").is_null()) record.place = read_path(json.at("place"));
  for (const Json& snapshot : list_at(json, "snapshots")) record.snapshots.push_back(read_snapshot(snapshot));
  if (!json.value("refs_removed", Json()).is_null())
    record.refs_removed = json.at("refs_removed").get<std::vector<std::string>>();
  std::int64_t total_bytes = 0;
  for (const Json& file : list_at(json, "files")) {
    const std::int64_t bytes = read_quantity(file, "size_bytes");
    total_bytes += bytes;
    if (bytes < 0 || total_bytes > limits::magnitude)
      fail_invalid("the record's files have impossible sizes");
    record.files.push_back({read_path(file.at("location")), bytes});
  }
  return record;
}

}  // namespace

std::string_view to_string(Disposal disposal) {
  return disposal_names.at(std::to_underlying(disposal));
}

std::string_view to_string(RecordState state) {
  return state_names.at(std::to_underlying(state));
}

std::string new_record_id(std::int64_t now_ms) {
  std::string time = format_timestamp(divide_down(now_ms, second_ms), 1);
  std::erase_if(time, [](char c) { return c == '-' || c == ':' || c == '+'; });
  return fmt::format("{}-{:08x}", time, random_bits() >> 32);
}

std::string held_name(const QuarantineRecord& record, std::size_t position) {
  // The number makes the name unique. The remainder is only for readability, and must fit any file system.
  constexpr std::size_t max_bytes = 200;
  const std::string_view name = io::base_name(record.files[position].location);
  return fmt::format("{}-{}", position, name.size() <= max_bytes ? name : "file");
}

std::string write_record(const QuarantineRecord& record) {
  Json snapshots = Json::array();
  for (const Snapshot& snapshot : record.snapshots) snapshots.push_back(snapshot_json(snapshot));
  Json files = Json::array();
  for (const RecordedFile& file : record.files) {
    Json item = json_object(2);
    add(item, "location", path_json(file.location));
    add(item, "size_bytes", file.size_bytes);
    files.push_back(std::move(item));
  }
  Json json = {{"record_version", quarantine_record_version},
               {"id", record.id},
               {"table_uuid", or_null(record.table_uuid)},
               {"action", record.action},
               {"state", to_string(record.state)},
               {"disposal", to_string(record.disposal)},
               {"place", record.place.empty() ? Json() : path_json(record.place)},
               {"created_ms", record.created_ms},
               {"purge_after_ms", record.purge_after_ms},
               {"refs_removed", or_null(record.refs_removed)}};
  add(json, "snapshots", std::move(snapshots));
  add(json, "files", std::move(files));
  return json.dump();
}

QuarantineRecord parse_record(std::string_view text) {
  const auto parsed = parse_json(text, limits::nesting_depth);
  if (!parsed && parsed.error().is_too_deep) fail_invalid("the file is nested too deep");
  if (!parsed) fail_invalid("the file is not a quarantine record: {}", parsed.error().message);
  return with_json_errors("the file is not a quarantine record", [&] { return read_record(*parsed); });
}

}  // namespace icekeel::table
