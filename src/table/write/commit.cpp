#include "table/write/commit.h"

#include <algorithm>
#include <cassert>
#include <chrono>

#include "base/backoff.h"
#include "base/cancellation.h"
#include "base/text.h"
#include "base/units.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "table/activity.h"
#include "table/ownership/ownership.h"
#include "table/write/old_metadata.h"

namespace icekeel::table {
namespace {

/// The retries of one commit, as the table's `commit.retry.*` properties allow them.
class Retries {
 public:
  explicit Retries(const Properties& properties)
      : allowed_(bounded(table_property::commit_retries.read(properties))),
        backoff_(backoff_of(properties)),
        deadline_(
            std::chrono::steady_clock::now() +
            std::chrono::milliseconds(bounded(table_property::commit_total_timeout_ms.read(properties)))) {}

  /// Returns false immediately if no retry is left.
  bool wait() {
    if (made_ >= allowed_ || std::chrono::steady_clock::now() >= deadline_) return false;
    if (!backoff_.wait(made_++)) throw cancellation();
    return true;
  }

 private:
  static std::int64_t bounded(std::int64_t value) {
    return std::clamp<std::int64_t>(value, 0, std::numeric_limits<int>::max());
  }

  /// If a table raises only the minimum wait, the default maximum does not cap it.
  static Backoff backoff_of(const Properties& properties) {
    const std::int64_t first_ms = bounded(table_property::commit_min_wait_ms.read(properties));
    const NumberProperty& longest = table_property::commit_max_wait_ms;
    return {.first_ms = first_ms,
            .max_ms = bounded(longest.find(properties).value_or(std::max(first_ms, longest.default_value))),
            .jitter = 0.5};
  }

  std::int64_t allowed_;
  std::int64_t made_ = 0;
  Backoff backoff_;
  std::chrono::steady_clock::time_point deadline_;
};

void check_understood(const TableMetadata& metadata) {
  const auto refuse = [](std::string cause) {
    throw Error(ErrorKind::unsupported, std::move(cause), "Change this table with the engine that wrote it.");
  };
  const auto is_encrypted = [](const Snapshot& snapshot) { return snapshot.key_id.has_value(); };
  if (metadata.has_encryption_keys || metadata.properties.contains(table_property::encryption_key_id.key) ||
      std::ranges::any_of(metadata.snapshots, is_encrypted))
    refuse("the table is encrypted, and icekeel does not write encrypted tables");
  if (metadata.default_spec().has_unknown_transform())
    refuse(fmt::format("the table's partitioning, {}, has an unknown transform",
                       describe(metadata.default_spec())));
  if (metadata.has_unsigned_ids)
    refuse("the table's snapshot ids do not fit the signed 64 bits that the spec gives them");
  if (metadata.format_version > 2 && metadata.next_row_id.value_or(-1) < 0)
    refuse("the table has no valid next-row-id, which format version 3 requires");
}

/// A copy's metadata still names the original's files, so repairing the copy would delete those files.
void check_is_no_copy(const Table& table) {
  const Snapshot* head = table.metadata.current_snapshot();
  if (head == nullptr || head->manifest_list.empty()) return;
  const std::string beside =
      io::child_of(io::parent_of(table.metadata_location), io::base_name(head->manifest_list));
  if (!table.store->stat(beside) || table.store->resolve(beside) == table.store->resolve(head->manifest_list))
    return;
  throw Error(ErrorKind::usage,
              "the table is a copy that still names the original's files, which would be changed",
              remap_advice(table, head->manifest_list));
}

/// Detects the changes after which files written for `base` would be invalid.
std::optional<std::string> find_replacement(const TableMetadata& base, const TableMetadata& current) {
  if (base.uuid && base.uuid != current.uuid) return "another table has taken its place";
  if (base.format_version != current.format_version)
    return fmt::format("another writer changed its format version to {}", current.format_version);
  return std::nullopt;
}

std::optional<std::int64_t> added_snapshot(const std::vector<TableUpdate>& updates) {
  for (const TableUpdate& update : updates) {
    if (const auto* add = std::get_if<AddSnapshot>(&update)) return add->snapshot.id;
  }
  return std::nullopt;
}

/// Reloads the table into `result`, and returns whether it has the commit. Not finding the commit proves
/// nothing.
bool look_for_commit(const TableChange& change, CommitResult& result, const Events& events) {
  const Uncancellable until_it_is_known;
  try {
    Table current = reload(result.table);
    if (result.table.metadata.uuid && result.table.metadata.uuid != current.metadata.uuid) return false;
    result.table = std::move(current);
    return took_effect(change.updates, result.table.metadata);
  } catch (const std::exception& error) {
    events.trace(fmt::format("could not look for the commit: {}", error.what()));
    return false;
  }
}

/// Makes one attempt. Returns nothing on a conflict, with the reason in `result`.
std::optional<CommitOutcome> send(const TableChange& change, CommitResult& result, const Events& events) {
  assert(!change.updates.empty() && result.table.operations);
  catalog::CommitReply reply;
  try {
    reply = result.table.operations->commit(result.table.name.id, change);
  } catch (const Error&) {
    // An exception promises that nothing changed. Files are deleted on the strength of that promise, so it is
    // verified.
    if (look_for_commit(change, result, events)) return CommitOutcome::committed;
    throw;
  } catch (const std::exception& error) {
    reply.reason = error.what();
  }
  if (reply.status == catalog::CommitStatus::accepted) {
    result.table = at_version(result.table, std::move(reply.file));
    return CommitOutcome::committed;
  }
  // Even a conflict can be with our own commit, if a proxy sent it twice.
  if (look_for_commit(change, result, events)) return CommitOutcome::committed;
  result.reason = std::move(reply.reason);
  return reply.status == catalog::CommitStatus::unknown ? std::optional(CommitOutcome::unknown)
                                                        : std::nullopt;
}

}  // namespace

void check_committable(const Table& table) {
  if (!table.operations) {
    throw Error(
        ErrorKind::usage, fmt::format("{} is a metadata file, which is read-only", table.name.text),
        "Name the table through its catalog, or by its folder; or `icekeel register` it in a catalog.");
  }
  check_understood(table.metadata);
  table.operations->check_can_commit(table.metadata_location, table.metadata);
  check_is_no_copy(table);
}

void check_writable(const Table& table) {
  check_committable(table);
  if (const auto owner = find_other_format(table))
    throw Error(ErrorKind::unsupported, "the table is read-only: " + owner->reason,
                ownership_advice(table, *owner));
}

CommitResult commit_updates(const Table& base, const Proposer& propose, const Resources& resources) {
  check_writable(base);
  Retries retries(base.metadata.properties);
  CommitResult result;
  ActivityScope observed({"commit", &base.name});
  const auto end = [&](CommitOutcome outcome, std::string reason) {
    observed.outcome = outcome == CommitOutcome::rejected  ? "conflict"
                       : outcome == CommitOutcome::unknown ? "unknown"
                       : result.attempts > 0               ? "done"
                                                           : "skipped";
    assert((outcome != CommitOutcome::unknown || result.attempts > 0) &&
           "only a commit that was sent is in doubt");
    result.outcome = outcome;
    result.reason = outcome == CommitOutcome::committed ? "" : std::move(reason);
    if (outcome == CommitOutcome::rejected) result.snapshot_id.reset();
    return std::move(result);
  };
  do {
    result.table = reload(base);
    const TableMetadata& current = result.table.metadata;
    if (auto reason = find_replacement(base.metadata, current)) return end(CommitOutcome::rejected, *reason);
    check_understood(current);

    const std::int64_t now_ms = commit_time(current, resources.clock());
    Proposal proposal = propose(result.table, now_ms);
    if (proposal.conflict) return end(CommitOutcome::rejected, *proposal.conflict);
    result.snapshot_id = added_snapshot(proposal.updates);
    if (proposal.updates.empty()) {
      result.attempts = 0;
      return end(CommitOutcome::committed, "");
    }

    const auto sets_schema = [](const TableUpdate& update) {
      return std::holds_alternative<SetCurrentSchema>(update);
    };
    if (std::ranges::any_of(proposal.updates, sets_schema)) observed.detail = "schema";
    check_cancelled();
    ++result.attempts;
    const TableChange change{result.table.metadata_location, requirements_for(current, proposal.updates),
                             std::move(proposal.updates), now_ms};
    const std::vector<MetadataLogEntry> log = current.metadata_log;
    const auto outcome = send(change, result, resources.events);
    assert(outcome != CommitOutcome::rejected && "a lost race is retried, and only the loop rejects");
    if (outcome == CommitOutcome::committed) delete_old_metadata(result.table, log, resources);
    if (outcome) return end(*outcome, result.reason);
    resources.events.trace(fmt::format("attempt {} to commit: {}", result.attempts, result.reason));
  } while (retries.wait());
  return end(CommitOutcome::rejected,
             fmt::format("{} ({})", result.reason, counted(result.attempts, "attempt")));
}

}  // namespace icekeel::table
