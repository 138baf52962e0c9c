#include "edit/journal/journal.h"

#include <ranges>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"
#include "format/compression.h"
#include "format/table_properties.h"
#include "io/base64.h"

namespace icekeel::edit {
namespace {

/// The longest property value that a Hive Metastore accepts.
constexpr std::size_t max_part_bytes = 32'000;
constexpr std::size_t max_journal_bytes = 256 * mib;

std::string journal_property(std::string_view key, std::string_view part) {
  return fmt::format("{}{}.{}", table_property::journal_prefix, part, key.substr(key.find('.') + 1));
}

template <typename Read>
auto read_journal_json(std::string_view text, Read read) {
  return with_json_errors("its property is damaged", [&] { return read(parse_bounded_json(text)); });
}

std::string journal_bytes(const std::vector<JournalEntry>& entries) {
  std::string bytes;
  for (const JournalEntry& entry : entries) {
    for (const std::int64_t number : {entry.snapshot_id, entry.sequence_number, entry.timestamp_ms})
      append(bytes, number);
    append_counted(bytes, entry.contents);
  }
  if (bytes.size() > max_journal_bytes) {
    throw Error(ErrorKind::unsupported,
                fmt::format("a bookmark may hold {}, and this one is full", format_bytes(max_journal_bytes)),
                "Move the files that it has loaded elsewhere, and run `icekeel bookmark trim`.");
  }
  return bytes;
}

}  // namespace

std::vector<std::string> journal_keys(const Properties& properties, std::string_view prefix) {
  return {std::from_range, std::views::keys(properties) | std::views::filter([&](const std::string& key) {
                             return key.starts_with(prefix);
                           })};
}

int stored_version(const Properties& properties, const std::string& key) {
  const auto stored = find_property(properties, key);
  if (!stored) return 0;
  const int version =
      read_journal_json(*stored, [](const Json& json) { return json.at("version").get<int>(); });
  if (version > journal_version)
    throw Error(ErrorKind::unsupported, "a later release of icekeel wrote it", "Use that release.");
  if (version < 1) fail_invalid("its property is damaged: there is no version {}", version);
  return version;
}

std::vector<JournalEntry> parse_journal_entries(std::string_view bytes) {
  std::vector<JournalEntry> entries;
  for (ByteReader reader(bytes); !reader.at_end();) {
    entries.push_back({reader.take<std::int64_t>(), reader.take<std::int64_t>(), reader.take<std::int64_t>(),
                       std::string(reader.take_text())});
  }
  return entries;
}

Journal read_journal(const Properties& properties, const std::string& key) {
  if (stored_version(properties, key) == 0) return {key};
  Journal journal{key, properties.at(key)};
  std::string text;
  for (int i = 0; const auto part = find_property(properties, journal_property(key, std::to_string(i))); ++i)
    text += *part;
  const auto compressed = io::from_base64(text);
  const std::string checksum = read_journal_json(
      journal.stored, [](const Json& json) { return json.at("checksum").get<std::string>(); });
  if (!compressed || to_hex(hash128(*compressed)) != checksum)
    fail_invalid("its properties {} have been changed or removed", journal_property(key, "*"));
  journal.entries = parse_journal_entries(Inflater().inflate(Codec::zstd, *compressed, max_journal_bytes));
  read_undone(properties, journal);
  return journal;
}

void put_journal(Properties& properties, const Journal& journal) {
  for (int i = 0; properties.erase(journal_property(journal.key, std::to_string(i))) > 0;) ++i;
  properties.erase(journal.key);
  put_undone(properties, journal);
  if (journal.entries.empty()) return;
  const std::string compressed = compress_block(Codec::zstd, journal_bytes(journal.entries));
  const std::string text = io::to_base64(compressed);
  for (std::size_t at = 0; at < text.size(); at += max_part_bytes)
    properties[journal_property(journal.key, std::to_string(at / max_part_bytes))] =
        text.substr(at, max_part_bytes);
  properties[journal.key] =
      to_text({{"version", journal_version}, {"checksum", to_hex(hash128(compressed))}});
}

void read_undone(const Properties& properties, Journal& journal) {
  const auto stored = find_property(properties, journal_property(journal.key, "undone"));
  if (!stored) return;
  read_journal_json(*stored, [&](const Json& undone) {
    for (JournalEntry& entry : journal.entries) {
      const auto found = undone.find(std::to_string(entry.snapshot_id));
      entry.is_undone = found != undone.end();
      if (entry.is_undone) entry.kept_on = found->get<std::vector<std::string>>();
    }
  });
}

void put_undone(Properties& properties, const Journal& journal) {
  Json undone = Json::object();
  for (const JournalEntry& entry : journal.entries) {
    if (entry.is_undone) undone[std::to_string(entry.snapshot_id)] = entry.kept_on;
  }
  const std::string key = journal_property(journal.key, "undone");
  properties.erase(key);
  if (!undone.empty()) properties[key] = to_text(undone);
}

std::vector<TableUpdate> property_updates(const Properties& before, const Properties& after) {
  Properties set;
  std::vector<std::string> removed;
  for (const auto& [key, value] : after) {
    if (find_property(before, key) != value) set.emplace(key, value);
  }
  for (const std::string& key : std::views::keys(before)) {
    if (!after.contains(key)) removed.push_back(key);
  }
  std::vector<TableUpdate> updates;
  if (!set.empty()) updates.emplace_back(SetProperties{std::move(set)});
  if (!removed.empty()) updates.emplace_back(RemoveProperties{std::move(removed)});
  return updates;
}

}  // namespace icekeel::edit
