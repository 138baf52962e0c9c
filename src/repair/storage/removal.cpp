#include "repair/storage/removal.h"

#include <algorithm>
#include <atomic>
#include <expected>
#include <ranges>

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "repair/storage/requests.h"

namespace icekeel {
namespace {

/// Files are deleted this many at a time, with a look for a signal between. S3 takes no more in a request.
constexpr std::ptrdiff_t files_per_batch = 1000;

void refuse_if_forbidden(const TableMetadata& table) {
  if (const std::string refusal = removal_refusal(table); !refusal.empty())
    throw Error(ErrorKind::usage, "nothing is deleted: " + refusal, "Change that with `icekeel alter`.");
}

/// Moves or deletes a record's files, many at once where that saves time.
class Taker {
 public:
  Taker(const Table& table, const QuarantineRecord& record, const Events& events, Removal& removal)
      : table_(table), store_(*table.store), record_(record), events_(events), removal_(removal) {}

  /// Takes positions in the record, and returns those that may have left their place.
  std::vector<std::size_t> take(std::vector<std::size_t> positions) {
    // Writers of path-based tables rely on old versions going oldest first.
    const auto others = std::ranges::stable_partition(positions, [&](std::size_t i) {
      return path_version(base_name(record_.files[i].location)).has_value();
    });
    const std::size_t failures = removal_.failures.size();
    for (const std::size_t& position : std::span(positions.begin(), others.begin())) {
      if (removal_.failures.size() == failures) take_some({&position, 1});
    }
    take_some(others);
    if (has_stopped_) removal_.failures.push_back(interruption());
    return positions;
  }

 private:
  /// It never throws, since every file that has moved must still be counted.
  bool should_stop() {
    if (is_interrupted()) has_stopped_ = true;
    return has_stopped_;
  }

  void take_some(std::span<const std::size_t> positions) {
    if (!record_.keeps_files && store_.is_remote(table_.metadata.location)) return delete_together(positions);
    const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
      try {
        return !should_stop() && take_one(positions[i]);
      } catch (const Error& error) {
        return std::unexpected(error);
      }
    };
    map_requests(
        store_, table_.metadata.location, positions.size(), attempt,
        [&](std::size_t i, std::expected<bool, Error> outcome) { count(positions[i], std::move(outcome)); });
  }

  /// False if there was nothing to take.
  bool take_one(std::size_t position) const {
    const std::string& location = record_.files[position].location;
    if (!record_.keeps_files) {
      if (!store_.stat(location)) return false;
      store_.remove(location);
      return true;
    }
    const std::string held_at =
        child_of(files_folder(table_.metadata, record_), held_name(record_, position));
    // If the name is taken, a killed move left both copies. The original stays, to be found as an orphan.
    return store_.move(location, held_at) == MoveOutcome::moved;
  }

  void delete_together(std::span<const std::size_t> positions) {
    for (const auto batch : positions | std::views::chunk(files_per_batch)) {
      if (should_stop()) return;
      std::vector<std::string> locations;
      for (const std::size_t position : batch) locations.push_back(record_.files[position].location);
      for (std::ptrdiff_t i = 0; const std::optional<Error>& failure : store_.remove_all(locations))
        count(batch[i++], failure ? std::expected<bool, Error>(std::unexpect, *failure) : true);
    }
  }

  void count(std::size_t position, std::expected<bool, Error> outcome) {
    const RecordedFile& file = record_.files[position];
    events_.progress("Removing files", ++counted_, record_.files.size());
    if (outcome.value_or(false))
      (record_.keeps_files ? removal_.quarantined : removal_.deleted) += {1, file.size_bytes};
    if (outcome) return;
    if (outcome.error().kind() == ErrorKind::archived) {
      removal_.notes.push_back(fmt::format(
          "Left in place: {} is archived, so it cannot be copied to quarantine. --no-quarantine deletes it.",
          file.location));
      return;
    }
    outcome.error().blame_file("file", file.location);
    removal_.failures.push_back(outcome.error());
  }

  const Table& table_;
  const Store& store_;
  const QuarantineRecord& record_;
  const Events& events_;
  Removal& removal_;
  std::size_t counted_ = 0;
  std::atomic<bool> has_stopped_ = false;
};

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
  std::vector<std::size_t> unused;
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    const std::string& location = record.files[i].location;
    if (!reach.may_use(location) && own.hold(location)) unused.push_back(i);
  }
  const std::vector<std::size_t> taken =
      Taker(table, record, context.resources.events, removal).take(std::move(unused));
  record.is_pending = removal.failures.size() > failures;
  if (!record.keeps_files) {
    if (!record.is_pending) drop_record(table, record);
    return;
  }
  // A file that a writer has just come to use must not be left in quarantine.
  const Uninterruptible until_the_table_is_whole;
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

Tally delete_held(const Store& store, const std::vector<HeldFile>& held, std::vector<Error>& failures) {
  Tally deleted;
  for (const auto batch : held | std::views::chunk(files_per_batch)) {
    if (is_interrupted()) {
      failures.push_back(interruption());
      break;
    }
    const std::vector<std::string> locations(std::from_range,
                                             batch | std::views::transform(&HeldFile::held_at));
    for (std::ptrdiff_t i = 0; std::optional<Error>& failure : store.remove_all(locations)) {
      const HeldFile& file = batch[i++];
      if (failure) {
        failure->blame_file("file", file.held_at);
        failures.push_back(*std::move(failure));
      } else {
        deleted += {1, file.original.size_bytes};
      }
    }
  }
  return deleted;
}

void purge_into(const Table& table, std::span<const QuarantineRecord> chosen, const RepairContext& context,
                Removal& removal) {
  rescue_used(table, read_records(table).records, context, removal);
  for (const QuarantineRecord& record : chosen) {
    const std::size_t failures = removal.failures.size();
    const Tally deleted = delete_held(*table.store, held_files(table, record), removal.failures);
    removal.deleted += deleted;
    if (deleted.files > 0) {
      removal.notes.push_back(fmt::format("Purged {} from quarantine: {}, which frees {}.", record.id,
                                          counted(deleted.files, "file"), format_bytes(deleted.bytes)));
    }
    if (removal.failures.size() == failures) drop_record(table, record);
    if (removal.failures.size() > failures && is_interrupted()) return;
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
