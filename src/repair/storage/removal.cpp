#include "repair/storage/removal.h"

#include <algorithm>

#include "base/text.h"
#include "io/location.h"

namespace icekeel {
namespace {

void refuse_if_forbidden(const TableMetadata& table) {
  if (const std::string refusal = removal_refusal(table); !refusal.empty())
    throw Error(ErrorKind::usage, "nothing is deleted: " + refusal, "Change that with `icekeel alter`.");
}

void take_out(const Table& table, const QuarantineRecord& record, std::size_t position, Removal& removal) {
  const RecordedFile& file = record.files[position];
  const Store& store = *table.store;
  if (!record.keeps_files) {
    if (!store.stat(file.location)) return;
    store.remove(file.location);
    removal.deleted += {1, file.size_bytes};
    return;
  }
  const std::string held_at = child_of(files_folder(table.metadata, record), held_name(record, position));
  // If the name is taken, a killed move left both copies. The original stays, to be found as an orphan.
  if (store.move(file.location, held_at) == MoveOutcome::moved) removal.quarantined += {1, file.size_bytes};
}

/// Returns the table as it was last loaded. The walk is the slow part, so what was committed during it is
/// taken in too.
Table catch_up(const Table& table, Reach& reach) {
  reach.follow(reload_same(table));
  Table current = reload_same(table);
  refuse_if_forbidden(current.metadata);
  reach.follow(current);
  return current;
}

void rescue_used(const Table& table, std::span<const QuarantineRecord> records, const RepairContext& context,
                 Removal& removal) {
  Rescue rescue(table, records);
  Reach reach(table, context.resources, rescue.before_reading());
  catch_up(table, reach);
  rescue.bring_back_used(reach);
  if (rescue.restored().files == 0) return;
  removal.restored += rescue.restored();
  removal.notes.push_back(fmt::format("Restored {} from quarantine, because the table uses {}.",
                                      counted(rescue.restored().files, "file"),
                                      rescue.restored().files == 1 ? "it" : "them"));
}

/// Whether a commit that was made while files were moving may name one of them.
bool has_come_into_use(const Table& table, const QuarantineRecord& record, std::span<const std::size_t> moved,
                       Reach& reach) {
  try {
    reach.follow(reload_same(table));
  } catch (const Error&) {
    return true;
  }
  return std::ranges::any_of(moved, [&](std::size_t i) { return reach.may_use(record.files[i].location); });
}

void carry_out(const Table& table, QuarantineRecord& record, Reach& reach, const RepairContext& context,
               Removal& removal) {
  const Table current = catch_up(table, reach);
  OwnFolders own(current);
  const std::size_t failures = removal.failures.size();
  std::vector<std::size_t> taken;
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    const std::string& location = record.files[i].location;
    if (reach.may_use(location) || !own.hold(location)) continue;
    try {
      in_file("file", location, [&] { take_out(table, record, i, removal); });
      taken.push_back(i);
    } catch (const Error& error) {
      removal.failures.push_back(error);
    }
    context.resources.events.progress("Removing files", i + 1, record.files.size());
  }
  record.is_pending = removal.failures.size() > failures;
  if (!record.keeps_files) {
    if (!record.is_pending) drop_record(table, record);
    return;
  }
  table.store->sync(files_folder(table.metadata, record));
  save_record(table, record);
  if (has_come_into_use(table, record, taken, reach)) rescue_used(table, {&record, 1}, context, removal);
}

bool has_expired_all(const TableMetadata& table, const QuarantineRecord& record) {
  return std::ranges::none_of(record.snapshots,
                              [&](const Snapshot& gone) { return table.find_snapshot(gone.id) != nullptr; });
}

void finish(const Table& table, QuarantineRecord& record, const RepairContext& context, Removal& removal) {
  const std::int64_t before = removal.quarantined.files + removal.deleted.files;
  if (record.action == to_string(Action::expire)) {
    // Its commit was never made, or its run is still at work.
    if (!has_expired_all(table.metadata, record)) return;
    const std::int64_t now_ms = context.commit.clock();
    record.purge_after_ms = std::max(record.purge_after_ms, now_ms + context.quarantine.keep_ms);
    Reach reach(table, context.resources);
    remove_unused(table, record, reach, context, removal);
  } else {
    // Orphans are judged by their age and by a listing, so those that remain are left for a new search.
    record.is_pending = false;
    save_record(table, record);
    // Its run may still be at work. Were that killed, nothing else would lead to the files it goes on to
    // move.
    if (record.keeps_files) return;
  }
  if (const std::int64_t files = removal.quarantined.files + removal.deleted.files - before; files > 0) {
    removal.notes.push_back(
        fmt::format("Finished an interrupted expiry, {}: {} {}.", record.id, counted(files, "file"),
                    record.keeps_files ? "moved to quarantine, until " + format_minute(record.purge_after_ms)
                                       : "deleted"));
  }
  if (!record.is_pending && held_files(table, record).empty()) drop_record(table, record);
}

void purge_into(const Table& table, std::span<const QuarantineRecord> chosen, const RepairContext& context,
                Removal& removal) {
  rescue_used(table, read_records(table).records, context, removal);
  for (const QuarantineRecord& record : chosen) {
    const std::size_t failures = removal.failures.size();
    Tally deleted;
    for (const HeldFile& file : held_files(table, record)) {
      try {
        in_file("file", file.held_at, [&] { table.store->remove(file.held_at); });
        deleted += {1, file.original.size_bytes};
      } catch (const Error& error) {
        removal.failures.push_back(error);
      }
    }
    removal.deleted += deleted;
    if (deleted.files > 0) {
      removal.notes.push_back(fmt::format("Purged {} from quarantine: {}, which frees {}.", record.id,
                                          counted(deleted.files, "file"), format_bytes(deleted.bytes)));
    }
    if (removal.failures.size() == failures) drop_record(table, record);
  }
}

}  // namespace

std::string removal_refusal(const TableMetadata& table) {
  std::vector<BadProperty> bad;
  return resolve_retention(table.properties, bad).forbidden;
}

OwnFolders::OwnFolders(const Table& table) : names_(table.store) {
  folders_.push_back(table.store->resolve(table.metadata.location));
  for (const char* key :
       {"write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"}) {
    if (const auto folder = find_property(table.metadata.properties, key); folder && !folder->empty())
      folders_.push_back(table.store->resolve(*folder));
  }
}

bool OwnFolders::hold(std::string_view location) {
  const std::string name = names_.of(location);
  return std::ranges::any_of(folders_,
                             [&](const std::string& own) { return strip_folder(name, own).has_value(); });
}

void remove_unused(const Table& table, QuarantineRecord& record, Reach& reach, const RepairContext& context,
                   Removal& removal) {
  try {
    carry_out(table, record, reach, context, removal);
  } catch (const std::exception&) {
    removal.failures.push_back(current_error());
  }
}

Removal purge(const Table& table, std::span<const QuarantineRecord> chosen, const RepairContext& context) {
  refuse_if_forbidden(table.metadata);
  Removal removal;
  for (QuarantineRecord record : chosen) {
    if (record.is_pending) finish(table, record, context, removal);
  }
  if (removal.failures.empty() && !chosen.empty()) purge_into(table, chosen, context, removal);
  return removal;
}

Removal tend_quarantine(const Table& table, const RepairContext& context) {
  Removal removal;
  if (!removal_refusal(table.metadata).empty()) return removal;
  try {
    Records found = read_records(table);
    for (const Error& error : found.unreadable)
      removal.notes.push_back(fmt::format("Left alone: {}.", error.what()));
    std::vector<QuarantineRecord> due;
    for (QuarantineRecord& record : found.records) {
      if (record.is_pending) finish(table, record, context, removal);
      if (record.purge_after_ms <= context.commit.clock()) due.push_back(std::move(record));
    }
    if (removal.failures.empty() && !due.empty()) purge_into(table, due, context, removal);
  } catch (const std::exception&) {
    removal.failures.push_back(current_error());
  }
  return removal;
}

void add_removal(const Removal& removal, StepResult& result) {
  result.objects_quarantined += removal.quarantined.files;
  result.actual.objects_deleted = result.actual.objects_deleted.value_or(0) + removal.deleted.files;
  result.actual.bytes_freed = result.actual.bytes_freed.value_or(0) + removal.deleted.bytes;
  for (const std::string& note : removal.notes) {
    if (!std::ranges::contains(result.notes, note)) result.notes.push_back(note);
  }
  if (removal.failures.empty()) return;
  for (const Error& error : removal.failures) result.details["failures"].push_back(error.what());
  if (result.status != StepStatus::done && result.status != StepStatus::skipped) return;
  Error failure = removal.failures.front();
  if (removal.failures.size() > 1)
    failure.add_context(fmt::format("the first of {}", counted(std::ssize(removal.failures), "failure")));
  if (failure.next_step().empty()) failure.set_next_step("Put that right, and run the command again.");
  result.status = StepStatus::failed;
  result.reason = failure.what();
  result.failure = std::move(failure);
}

void describe_record(const Table& table, const QuarantineRecord& record, const Tally& held,
                     StepResult& result) {
  if (!record.keeps_files) return;
  result.details["quarantine"] = {{"id", record.id},
                                  {"location", files_folder(table.metadata, record)},
                                  {"bytes", held.bytes},
                                  {"purge_after", instant_json(record.purge_after_ms)}};
  if (held.files == 0) return;
  result.notes.push_back(fmt::format(
      "Moved {} to quarantine, as {}. The {} come free with the first expire, orphans or fix after "
      "{}, or at once with `icekeel quarantine purge`.",
      counted(held.files, "file"), record.id, format_bytes(held.bytes),
      format_minute(record.purge_after_ms)));
}

}  // namespace icekeel
