#include "maintain/storage/removal/quarantine.h"

#include <algorithm>
#include <expected>
#include <ranges>

#include "base/cancellation.h"
#include "base/limits.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/local_permissions.h"
#include "io/location.h"
#include "maintain/storage/requests.h"
#include "table/folders.h"

namespace icekeel::maintain {
namespace {

/// The label explains a folder under `--quarantine-to` to whoever finds it.
std::string label_location(const TableMetadata& table, const table::QuarantineRecord& record) {
  return io::child_of(table::files_folder(table, record), "README.txt");
}

void check_place(const table::Table& table, const std::string& place) {
  const std::string home = table.store->resolve(table.metadata.location);
  const std::string real = table.store->resolve(place);
  // No move could succeed, and an expiry would find that out only after its commit.
  if (io::scheme_of(real) != io::scheme_of(home)) {
    throw Error(ErrorKind::usage,
                fmt::format("the quarantine, {}, is on another kind of storage than the table", place),
                "Choose a place on the same kind of storage, or leave out --quarantine-to.");
  }
  std::string_view below;
  for (std::string_view folder = real; folder.size() > 1; folder = io::parent_of(folder)) {
    if (table::is_hidden_name(below)) return;
    const auto is_table = [&] {
      try {
        return catalog::is_table_folder(*table.store, folder);
      } catch (const Error&) {
        return false;  // We may have no access to a distant parent folder.
      }
    };
    if (folder == home || is_table()) {
      throw Error(
          ErrorKind::usage,
          fmt::format(
              "the quarantine, {}, is inside the table at {}, where its files would be mistaken for orphans",
              place, folder),
          "Choose a folder outside any table, or one whose name starts with an underscore.");
    }
    below = io::base_name(folder);
  }
}

bool has_same_bytes(const io::Store& store, const std::string& first, const std::string& second) {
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

void sync_all(const io::Store& store, const std::set<std::string>& folders) {
  for (const std::string& folder : folders) in_file("folder", folder, [&] { store.sync(folder); });
}

}  // namespace

table::QuarantineRecord new_record(const table::Table& table, policy::Action action,
                                   const QuarantineOptions& options, std::int64_t now_ms) {
  std::string place = options.is_enabled ? options.location : "";
  if (const auto path = io::local_path(place); !place.empty() && path && !path->starts_with('/'))
    place = table.store->resolve(place);
  if (!place.empty()) check_place(table, place);
  // An orphan is always moved, so that a misclassified file is noticed while it can still be restored.
  const bool waits = action == policy::Action::expire && place.empty();
  return {.id = table::new_record_id(now_ms),
          .table_uuid = table.metadata.uuid,
          .action = std::string(to_string(action)),
          .disposal = !options.is_enabled ? table::Disposal::remove
                      : waits             ? table::Disposal::wait
                                          : table::Disposal::move,
          .place = std::move(place),
          .created_ms = now_ms,
          .purge_after_ms = now_ms + std::clamp<std::int64_t>(options.keep_ms, 0, limits::magnitude / 2)};
}

void open_record(const table::Table& table, const table::QuarantineRecord& record) {
  if (!record.place.empty()) {
    in_file("quarantine", record.place, [&] {
      table.store->put(label_location(table.metadata, record),
                       fmt::format("Files that icekeel removed from an Iceberg table. Their record is {}\n",
                                   table::record_location(table.metadata, record)));
    });
  }
  save_record(table, record);
}

void save_record(const table::Table& table, const table::QuarantineRecord& record) {
  const std::string location = table::record_location(table.metadata, record);
  in_file("quarantine record", location, [&] { table.store->put(location, table::write_record(record)); });
}

void drop_record(const table::Table& table, const table::QuarantineRecord& record) {
  const std::string location = table::record_location(table.metadata, record);
  in_file("quarantine record", location, [&] {
    if (!record.place.empty()) table.store->remove(label_location(table.metadata, record));
    table.store->remove_empty_folder(table::files_folder(table.metadata, record));
    table.store->remove(location);
    table.store->remove_empty_folder(table::records_folder(table.metadata));
  });
}

void make_files_folder(const table::Table& table, const table::QuarantineRecord& record) {
  const std::string folder = table::files_folder(table.metadata, record);
  if (table.store->is_remote(folder)) return;
  RealNames names(table.store);
  std::set<std::string> sources;
  for (const table::RecordedFile& file : record.files)
    sources.emplace(io::parent_of(names.of(file.location)));
  in_file("folder", folder, [&] { io::make_folder_no_more_open(table.store->resolve(folder), sources); });
}

io::MoveOutcome move_with_checksum(const io::Store& store, const std::string& from, const std::string& to) {
  const io::MoveOutcome outcome = store.move(from, to);
  if (outcome == io::MoveOutcome::moved && !store.is_remote(from) &&
      store.stat(table::checksum_location(from)))
    store.move(table::checksum_location(from), table::checksum_location(to));
  return outcome;
}

NameSet waiting_names(const table::Table& table, std::span<const table::QuarantineRecord> records,
                      std::int64_t memory_bytes) {
  RealNames names(table.store);
  NameSet waiting(memory_bytes);
  for (const table::QuarantineRecord& record : records) {
    if (record.disposal != table::Disposal::wait) continue;
    for (const table::HeldFile& file : table::held_files(table, record))
      waiting.insert(names.of(file.held_at));
  }
  return waiting;
}

bool put_back(const io::Store& store, const table::HeldFile& file) {
  const std::string& location = file.original.location;
  return in_file("file", location, [&] {
    const io::MoveOutcome outcome = move_with_checksum(store, file.held_at, location);
    // A move between two file systems that is killed leaves both copies.
    if (outcome == io::MoveOutcome::taken && !has_same_bytes(store, file.held_at, location)) {
      throw Error(ErrorKind::io, "it cannot be restored, because a different file is in its place",
                  fmt::format("Move one of the two away. The other is {}.", file.held_at));
    }
    return outcome != io::MoveOutcome::missing;
  });
}

table::Tally restore_record(const table::Table& table, table::QuarantineRecord record, const Lease& lease) {
  table::Tally restored;
  if (record.disposal == table::Disposal::wait) {
    restored = table::tally_of(table::held_files(table, record));
    record.files.clear();
  }
  // Otherwise the next run would finish the removal that is being undone.
  if (std::exchange(record.state, table::RecordState::held) != table::RecordState::held || restored.files > 0)
    save_record(table, record);
  // Sync the folders of every file, since a killed run may have moved some back without syncing.
  std::set<std::string> folders;
  for (const table::RecordedFile& file : record.files) folders.emplace(io::parent_of(file.location));
  std::optional<Error> failure;
  const std::vector<table::HeldFile> held = table::moved_files(table, record);
  const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
    if (is_cancelled()) return std::unexpected(cancellation());
    try {
      lease.check_time();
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
  if (record.snapshots.empty() && table::held_files(table, record).empty()) drop_record(table, record);
  return restored;
}

QuarantineRestorer::QuarantineRestorer(const table::Table& table,
                                       std::span<const table::QuarantineRecord> records)
    : store_(table.store), names_(table.store) {
  for (const table::QuarantineRecord& record : records) {
    for (table::HeldFile& file : table::moved_files(table, record)) {
      std::string name = names_.of(file.original.location);
      held_.insert_or_assign(std::move(name), std::move(file));
    }
  }
}

void QuarantineRestorer::restore(std::span<const table::HeldFile> files) {
  if (files.empty()) return;
  map_requests(
      *store_, files.front().held_at, files.size(),
      [&](std::size_t i) { return put_back(*store_, files[i]); },
      [&](std::size_t i, bool has_moved) {
        if (has_moved) restored_ += {1, files[i].original.size_bytes};
        folders_.emplace(io::parent_of(files[i].original.location));
      });
}

ReachableFiles::BeforeReading QuarantineRestorer::before_reading() {
  return [this](const std::string& location) {
    if (const auto held = held_.extract(names_.of(location))) restore({&held.mapped(), 1});
  };
}

void QuarantineRestorer::restore_used(ReachableFiles& reachable) {
  std::vector<table::HeldFile> used;
  std::erase_if(held_, [&](const auto& held) {
    if (!reachable.may_use(held.second.original.location)) return false;
    used.push_back(held.second);
    return true;
  });
  restore(used);
  sync_all(*store_, std::exchange(folders_, {}));
}

}  // namespace icekeel::maintain
