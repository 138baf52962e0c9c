#include "repair/storage/quarantine.h"

#include <algorithm>
#include <expected>
#include <ranges>

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "format/limits.h"
#include "io/location.h"
#include "repair/storage/requests.h"

namespace icekeel {
namespace {

constexpr std::string_view record_ending = ".json";

std::string record_location(const TableMetadata& table, const QuarantineRecord& record) {
  return child_of(records_folder(table), record.id + std::string(record_ending));
}

/// Tells whoever finds a folder in a named place what it is.
std::string label_location(const TableMetadata& table, const QuarantineRecord& record) {
  return child_of(files_folder(table, record), "README.txt");
}

void check_place(const Table& table, const std::string& place) {
  const std::string home = table.store->resolve(table.metadata.location);
  const std::string real = table.store->resolve(place);
  // No move could succeed, and an expiry would find that out only after its commit.
  if (scheme_of(real) != scheme_of(home)) {
    throw Error(ErrorKind::usage,
                fmt::format("the quarantine, {}, is on another kind of storage than the table", place),
                "Choose a place on the same kind of storage, or leave out --quarantine-to.");
  }
  std::string_view below;
  for (std::string_view folder = real; folder.size() > 1; folder = parent_of(folder)) {
    if (is_hidden_name(below)) return;
    const auto is_table = [&] {
      try {
        return is_table_folder(*table.store, folder);
      } catch (const Error&) {
        return false;  // A folder far above it may be closed to us.
      }
    };
    if (folder == home || is_table()) {
      throw Error(ErrorKind::usage,
                  fmt::format("the quarantine, {}, is inside the table at {}, where its files would be taken "
                              "for orphans",
                              place, folder),
                  "Choose a folder outside any table, or one whose name starts with an underscore.");
    }
    below = base_name(folder);
  }
}

bool has_same_bytes(const Store& store, const std::string& first, const std::string& second) {
  const auto a = store.open(first);
  const auto b = store.open(second);
  if (a->size() != b->size()) return false;
  std::string from_a(std::min(a->size(), mib), '\0');
  std::string from_b = from_a;
  for (std::int64_t at = 0; at < a->size(); at += mib) {
    if (a->read_at(at, from_a) != b->read_at(at, from_b) || from_a != from_b) return false;
  }
  return true;
}

void sync_all(const Store& store, const std::set<std::string>& folders) {
  for (const std::string& folder : folders) in_file("folder", folder, [&] { store.sync(folder); });
}

}  // namespace

std::string records_folder(const TableMetadata& table) {
  return child_of(table.location, "_quarantine");
}

std::string files_folder(const TableMetadata& table, const QuarantineRecord& record) {
  return child_of(record.place.empty() ? records_folder(table) : record.place, record.id);
}

Records read_records(const Table& table) {
  const std::string folder = records_folder(table.metadata);
  Records found;
  for (const ObjectInfo& object : in_file("folder", folder, [&] { return table.store->list(folder); })) {
    if (object.is_folder || is_hidden_name(object.name) || !object.name.ends_with(record_ending)) continue;
    const std::string location = child_of(folder, object.name);
    try {
      in_file("quarantine record", location, [&] {
        QuarantineRecord record = parse_record(table.store->read(location, limits::file_bytes));
        if (record_location(table.metadata, record) != location) fail_invalid("its name is not its id");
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

QuarantineRecord new_record(const Table& table, Action action, const QuarantineOptions& options,
                            std::int64_t now_ms) {
  std::string place = options.is_enabled ? options.location : "";
  if (const auto path = local_path(place); !place.empty() && path && !path->starts_with('/'))
    place = table.store->resolve(place);
  if (!place.empty()) check_place(table, place);
  return {.id = new_record_id(now_ms),
          .table_uuid = table.metadata.uuid,
          .action = std::string(to_string(action)),
          .keeps_files = options.is_enabled,
          .place = std::move(place),
          .created_ms = now_ms,
          .purge_after_ms = now_ms + std::clamp<std::int64_t>(options.keep_ms, 0, limits::magnitude / 2)};
}

void open_record(const Table& table, const QuarantineRecord& record) {
  if (!record.place.empty()) {
    in_file("quarantine", record.place, [&] {
      table.store->put(label_location(table.metadata, record),
                       fmt::format("Files that icekeel took out of an Iceberg table. Their record is {}\n",
                                   record_location(table.metadata, record)));
    });
  }
  save_record(table, record);
}

void save_record(const Table& table, const QuarantineRecord& record) {
  const std::string location = record_location(table.metadata, record);
  in_file("quarantine record", location, [&] { table.store->put(location, write_record(record)); });
}

void drop_record(const Table& table, const QuarantineRecord& record) {
  const std::string location = record_location(table.metadata, record);
  in_file("quarantine record", location, [&] {
    if (!record.place.empty()) table.store->remove(label_location(table.metadata, record));
    table.store->remove_empty_folder(files_folder(table.metadata, record));
    table.store->remove(location);
    table.store->remove_empty_folder(records_folder(table.metadata));
  });
}

std::vector<HeldFile> held_files(const Table& table, const QuarantineRecord& record) {
  const std::string folder = files_folder(table.metadata, record);
  std::map<std::size_t, HeldFile> held;
  for (const ObjectInfo& object : in_file("folder", folder, [&] { return table.store->list(folder); })) {
    const auto number = parse_integer(std::string_view(object.name).substr(0, object.name.find('-')));
    const auto position = static_cast<std::size_t>(number.value_or(-1));
    if (object.is_folder || position >= record.files.size() || held_name(record, position) != object.name)
      continue;
    held[position] = {{record.files[position].location, object.size_bytes}, child_of(folder, object.name)};
  }
  return {std::from_range, held | std::views::values | std::views::as_rvalue};
}

Tally tally_of(const std::vector<HeldFile>& files) {
  Tally tally;
  for (const HeldFile& file : files) tally += {1, file.original.size_bytes};
  return tally;
}

bool put_back(const Store& store, const HeldFile& file) {
  const std::string& location = file.original.location;
  return in_file("file", location, [&] {
    const MoveOutcome outcome = store.move(file.held_at, location);
    // A move between two file systems that is killed leaves both copies.
    if (outcome == MoveOutcome::taken && !has_same_bytes(store, file.held_at, location)) {
      throw Error(ErrorKind::io, "it cannot be restored, because a different file is in its place",
                  fmt::format("Move one of the two away. The other is {}.", file.held_at));
    }
    return outcome != MoveOutcome::missing;
  });
}

Tally restore_record(const Table& table, QuarantineRecord record) {
  // Or the next run would finish what is being undone.
  if (std::exchange(record.is_pending, false)) save_record(table, record);
  Tally restored;
  // Those of every file, since a killed run may have moved some back and synced none.
  std::set<std::string> folders;
  for (const RecordedFile& file : record.files) folders.emplace(parent_of(file.location));
  std::optional<Error> failure;
  const std::vector<HeldFile> held = held_files(table, record);
  const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
    if (is_interrupted()) return std::unexpected(interruption());
    try {
      return put_back(*table.store, held[i]);
    } catch (const Error& error) {
      return std::unexpected(error);
    }
  };
  map_requests(*table.store, table.metadata.location, held.size(), attempt,
               [&](std::size_t i, const std::expected<bool, Error>& moved) {
                 if (!moved && !failure) failure = moved.error();
                 if (moved.value_or(false)) restored += {1, held[i].original.size_bytes};
               });
  sync_all(*table.store, folders);
  if (failure) {
    failure->add_context(fmt::format("after restoring {}", counted(restored.files, "file")));
    throw *std::move(failure);
  }
  if (record.snapshots.empty() && held_files(table, record).empty()) drop_record(table, record);
  return restored;
}

Rescue::Rescue(const Table& table, std::span<const QuarantineRecord> records)
    : store_(table.store), names_(table.store) {
  for (const QuarantineRecord& record : records) {
    for (HeldFile& file : held_files(table, record)) {
      std::string name = names_.of(file.original.location);
      held_.insert_or_assign(std::move(name), std::move(file));
    }
  }
}

void Rescue::bring_back(std::span<const HeldFile> files) {
  if (files.empty()) return;
  map_requests(
      *store_, files.front().held_at, files.size(),
      [&](std::size_t i) { return put_back(*store_, files[i]); },
      [&](std::size_t i, bool has_moved) {
        if (has_moved) restored_ += {1, files[i].original.size_bytes};
        folders_.emplace(parent_of(files[i].original.location));
      });
}

Reach::BeforeReading Rescue::before_reading() {
  return [this](const std::string& location) {
    if (const auto held = held_.extract(names_.of(location))) bring_back({&held.mapped(), 1});
  };
}

void Rescue::bring_back_used(Reach& reach) {
  std::vector<HeldFile> used;
  std::erase_if(held_, [&](const auto& held) {
    if (!reach.may_use(held.second.original.location)) return false;
    used.push_back(held.second);
    return true;
  });
  bring_back(used);
  sync_all(*store_, std::exchange(folders_, {}));
}

}  // namespace icekeel
