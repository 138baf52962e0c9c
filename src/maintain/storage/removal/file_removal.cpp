#include "maintain/storage/removal/file_removal.h"

#include <algorithm>
#include <cassert>
#include <expected>
#include <ranges>

#include "base/cancellation.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "maintain/storage/requests.h"
#include "table/folders.h"
#include "table/write/old_metadata.h"

namespace icekeel::maintain {
namespace {

/// S3 deletes at most this many objects in a request.
constexpr std::ptrdiff_t files_per_batch = 1000;

using FileBatch = std::span<const table::HeldFile>;

/// The metadata files of a path-based table go first, one by one, stopping at a failure: its writers rely on
/// old versions being deleted oldest first.
void remove_in_batches(std::vector<table::HeldFile>& files, const RepairContext& context, Removal& removal,
                       const std::function<void(FileBatch)>& take) {
  const auto others = std::ranges::stable_partition(files, [](const table::HeldFile& file) {
    return catalog::path_version(io::base_name(file.original.location)).has_value();
  });
  std::size_t done = 0;
  const auto remove_batch = [&](FileBatch batch) {
    check_cancelled();
    assert(context.lease != nullptr && "files are removed only under the table's lease");
    context.lease->confirm();
    take(batch);
    context.resources.events.progress("Removing files", done += batch.size(), files.size());
  };
  try {
    const std::size_t failures = removal.failures.size();
    for (const table::HeldFile& file : std::span(files.begin(), others.begin())) {
      if (removal.failures.size() == failures) remove_batch({&file, 1});
    }
    for (const auto batch : others | std::views::chunk(files_per_batch)) remove_batch(batch);
  } catch (const std::exception&) {
    removal.failures.push_back(current_error());
  }
}

void fail_file(Error error, const std::string& location, Removal& removal) {
  error.blame_file("file", location);
  removal.failures.push_back(std::move(error));
}

void delete_checksum(const io::Store& store, const std::string& location, const Resources& resources) {
  try {
    table::delete_side_file(store, table::checksum_location(location), resources);
  } catch (const Error& error) {
    resources.events.trace(error.what());  // A leftover checksum file is harmless.
  }
}

void delete_batch(const io::Store& store, FileBatch batch, const Resources& resources, Removal& removal) {
  std::vector<std::string> locations;
  for (const table::HeldFile& file : batch) {
    locations.push_back(file.held_at);
    if (!store.is_remote(file.held_at)) delete_checksum(store, file.held_at, resources);
  }

  for (std::size_t i = 0; std::optional<Error>& failure : store.remove_all(locations)) {
    const table::HeldFile& file = batch[i++];
    if (failure) {
      fail_file(*std::move(failure), file.held_at, removal);
    } else {
      removal.deleted += {1, file.original.size_bytes};
    }
  }
}

void move_batch(const table::Table& table, FileBatch batch, const Lease& lease, Removal& removal) {
  // It never throws, since every file that has moved must still be counted.
  const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
    try {
      lease.check_time();
      // If the name is taken, a killed move left both copies. The original stays, to be found as an orphan.
      return !is_cancelled() && move_with_checksum(*table.store, batch[i].original.location,
                                                   batch[i].held_at) == io::MoveOutcome::moved;
    } catch (const Error& error) {
      return std::unexpected(error);
    }
  };
  const auto count = [&](std::size_t i, const std::expected<bool, Error>& outcome) {
    const table::RecordedFile& file = batch[i].original;
    if (outcome.value_or(false)) removal.quarantined += {1, file.size_bytes};
    if (outcome) return;
    if (outcome.error().kind() != ErrorKind::archived)
      return fail_file(outcome.error(), file.location, removal);
    removal.notes.push_back(fmt::format(
        "Left in place: {} is archived, so it cannot be copied to quarantine. --no-quarantine deletes it.",
        file.location));
  };
  map_requests(*table.store, table.metadata.location, batch.size(), attempt, count);
  check_cancelled();
}

}  // namespace

void delete_files(const table::Table& table, std::vector<table::HeldFile> files, const RepairContext& context,
                  Removal& removal) {
  remove_in_batches(files, context, removal,
                    [&](FileBatch batch) { delete_batch(*table.store, batch, context.resources, removal); });
}

void move_files(const table::Table& table, std::vector<table::HeldFile> files, const RepairContext& context,
                Removal& removal) {
  remove_in_batches(files, context, removal,
                    [&](FileBatch batch) { move_batch(table, batch, *context.lease, removal); });
}

}  // namespace icekeel::maintain
