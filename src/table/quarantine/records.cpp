#include "table/quarantine/records.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::table {
namespace {

constexpr std::string_view record_ending = ".json";

}  // namespace

std::string record_location(const TableMetadata& table, const QuarantineRecord& record) {
  return io::child_of(records_folder(table), record.id + std::string(record_ending));
}

std::string records_folder(const TableMetadata& table) {
  return io::child_of(table.location, "_quarantine");
}

std::string files_folder(const TableMetadata& table, const QuarantineRecord& record) {
  return io::child_of(record.place.empty() ? records_folder(table) : record.place, record.id);
}

Records read_records(const Table& table) {
  const std::string folder = records_folder(table.metadata);
  Records found;
  for (const io::ObjectInfo& object : in_file("folder", folder, [&] { return table.store->list(folder); })) {
    if (object.is_folder || is_hidden_name(object.name) || !object.name.ends_with(record_ending)) continue;
    const std::string location = io::child_of(folder, object.name);
    try {
      in_file("quarantine record", location, [&] {
        QuarantineRecord record = parse_record(table.store->read(location, limits::file_bytes));
        if (record_location(table.metadata, record) != location)
          fail_invalid("the file's name is not the record's id");
        record.stored_ms = object.modified_ms;
        if (!record.table_uuid || record.table_uuid == table.metadata.uuid)
          found.records.push_back(std::move(record));
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) found.unreadable.push_back(error);
    }
  }
  std::ranges::stable_sort(found.records, {}, &QuarantineRecord::created_ms);
  return found;
}

std::vector<HeldFile> moved_files(const Table& table, const QuarantineRecord& record) {
  if (record.disposal == Disposal::wait) return {};
  const std::string folder = files_folder(table.metadata, record);
  std::map<std::size_t, HeldFile> held;
  for (const io::ObjectInfo& object : in_file("folder", folder, [&] { return table.store->list(folder); })) {
    const auto number = parse_integer(std::string_view(object.name).substr(0, object.name.find('-')));
    const auto position = static_cast<std::size_t>(number.value_or(-1));
    if (object.is_folder || position >= record.files.size() || held_name(record, position) != object.name)
      continue;
    held[position] = {{record.files[position].location, object.size_bytes},
                      io::child_of(folder, object.name)};
  }
  return {std::from_range, held | std::views::values | std::views::as_rvalue};
}

std::vector<HeldFile> held_files(const Table& table, const QuarantineRecord& record) {
  if (record.disposal != Disposal::wait) return moved_files(table, record);
  const auto is_kept = [&](const Snapshot& snapshot) {
    return table.metadata.find_snapshot(snapshot.id) != nullptr;
  };
  std::vector<HeldFile> held;
  if (record.is_pending() && std::ranges::any_of(record.snapshots, is_kept)) return held;
  for (const RecordedFile& file : record.files) held.push_back({file, file.location});
  return held;
}

Tally tally_of(const std::vector<HeldFile>& files) {
  Tally tally;
  for (const HeldFile& file : files) tally += {1, file.original.size_bytes};
  return tally;
}

std::optional<QuarantineSummary> summarize_quarantine(const Table& table, const Records& found) {
  if (!found.unreadable.empty()) return std::nullopt;
  QuarantineSummary summary;
  for (const QuarantineRecord& record : found.records) {
    summary.held += tally_of(held_files(table, record));
    summary.due_ms = std::min(summary.due_ms.value_or(record.purge_after_ms), record.purge_after_ms);
  }
  return summary;
}

}  // namespace icekeel::table
