#include "engine/changes/replicate.h"

#include "base/cancellation.h"
#include "table/committed.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

std::string describe_lag(const replica::Lag& lag) {
  return lag.snapshots == 0 ? "level with the source"
                            : fmt::format("{} and {} behind", counted(lag.snapshots, "snapshot"),
                                          format_duration(lag.age_ms));
}

std::string describe_work(const replica::ReplicaTarget& target, const replica::Lag& lag) {
  if (!target.table) return "make a replica at " + target.location;
  return fmt::format("bring the replica at {} up to date{}", target.location,
                     lag.snapshots == 0 ? "" : ", from " + describe_lag(lag));
}

std::string describe_discard(const TableMetadata& replica, const TableMetadata& source) {
  const auto is_only_there = [&](const Snapshot& snapshot) {
    return source.find_snapshot(snapshot.id) == nullptr;
  };
  return fmt::format(
      "discard all that only the replica has: {}, and any change to its refs, properties or definition",
      counted(std::ranges::count_if(replica.snapshots, is_only_there), "snapshot"));
}

Json lag_json(const replica::Lag& lag) {
  return {{"snapshots", lag.snapshots}, {"age_ms", lag.age_ms}};
}

/// The replica is already committed, so an error here must not be reported as a failed replication.
TableMetadata latest_of(const table::Table& source, const Events& events) {
  try {
    return table::reload(source).metadata;
  } catch (const Error& error) {
    events.warn(fmt::format("the lag leaves out any commit made during the copy: {}", error.what()));
    return source.metadata;
  }
}

}  // namespace

ChangeResult replicate_table(const Engine& engine, const ReplicateRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table source =
      table::load_table(table::select_named_table(engine.access(), request.table), engine.access());
  table::check_is_committed(source);
  const replica::ReplicaTarget target = replica::find_target(request.destination, source, engine.access());
  const Resources& resources = engine.resources();
  replica::Replication replication(source, target, request.options, resources);

  const replica::Lag before =
      replica::lag_of(source.metadata, target.table ? &target.table->metadata : nullptr, current_time_ms());
  const table::Tally missing = replication.mirror().missing();
  const std::int64_t snapshots = std::ssize(replication.mirror().new_snapshots());
  ChangeSummary change{
      .table = source.name,
      .action = "replicate",
      .details = {{"replica", target.id.name.empty() ? target.location : to_string(target.id)},
                  {"location", target.location},
                  {"snapshots_copied", snapshots},
                  {"files_copied", missing.files},
                  {"bytes_copied", missing.bytes},
                  {"lag_before", lag_json(before)},
                  {"lag", lag_json(before)}}};
  if (replication.is_up_to_date()) return finished(change);
  change.effects = {describe_work(target, before)};
  if (replication.loses_commits())
    change.effects.push_back(describe_discard(target.table->metadata, source.metadata));
  if (snapshots > 0) {
    change.effects.push_back(fmt::format(
        "{} {}, with {} of {}",
        request.options.verifies ? "verify, and copy again where need be," : "copy and verify",
        counted(snapshots, "snapshot"), counted(missing.files, "file"), format_bytes(missing.bytes)));
  }
  change.is_destructive = request.options.discards_changes;
  if (!may_proceed(engine, change, approve)) return {change};

  const catalog::MetadataFile replica = replication.run(current_time_ms());
  const replica::Lag after =
      replica::lag_of(latest_of(source, engine.events()), &replica.metadata, current_time_ms());
  change.effects.push_back("leave it " + describe_lag(after));
  change.details.update({{"metadata_location", replica.location}, {"lag", lag_json(after)}});
  return finished(change);
}

}  // namespace icekeel::engine
