#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "plan/planners/expiry_notes.h"
#include "plan/sql/dialect.h"

namespace icekeel::diagnosis {
namespace {

bool is_much(const RuleInput& input, std::int64_t bytes) {
  const std::int64_t current = std::max<std::int64_t>(input.diagnosis.storage.current_content.bytes, 1);
  return ratio(bytes, current) >= input.analysis.thresholds.reclaimable_share;
}

void find_old_snapshots(const RuleInput& input, const plan::Expiry& expiry, Findings& findings) {
  const StorageSection& storage = input.diagnosis.storage;
  // Only data and delete files count. A tiny table's manifests can outweigh its rows and still be negligible.
  const bool frees_much = expiry.freed && is_much(input, expiry.freed->content.bytes);
  if (!frees_much && expiry.snapshots_removed < input.analysis.thresholds.expirable_snapshots) return;
  const auto bytes = expiry.freed.transform(&plan::Freed::bytes);
  findings.push_back(
      {"old-snapshots",
       std::max(grade(expiry.snapshots_removed, 100, 10'000), frees_much ? Severity::medium : Severity::low),
       fmt::format("The table keeps {} past its retention of {} ({}){}.",
                   counted(expiry.snapshots_removed, "snapshot"),
                   format_duration(storage.retention.max_age_ms), storage.retention.max_age_source,
                   bytes ? ", and with them " + format_bytes(*bytes) : ""),
       fmt::format("Snapshots do not expire automatically, so run expiry on a schedule. Expiring these gives "
                   "up {} of time travel.",
                   format_duration(expiry.time_travel_lost_ms)),
       {{"snapshots_removed", expiry.snapshots_removed},
        {"bytes_freed", or_null(bytes)},
        {"max_snapshot_age_ms", storage.retention.max_age_ms},
        {"max_snapshot_age_source", storage.retention.max_age_source},
        {"time_travel_lost_ms", expiry.time_travel_lost_ms}},
       plan_command(input, "expire")});
}

void find_pinned_storage(const RuleInput& input, Findings& findings) {
  const StorageSection& storage = input.diagnosis.storage;
  if (storage.pins.empty() || !storage.pinned_bytes || storage.old->content.files == 0) return;
  if (!is_much(input, std::min(*storage.pinned_bytes, storage.old->content.bytes))) return;
  const Pin& largest = storage.pins.front();
  findings.push_back(
      {"pinned-storage",
       Severity::low,
       fmt::format("Tags and branches keep {} that expiry would otherwise free; the {} '{}' holds most.",
                   format_bytes(*storage.pinned_bytes), largest.type, largest.name),
       "Expiry cannot free that storage while these refs exist. Drop a ref only if nobody needs its rows; "
       "then expire snapshots.",
       {{"pinned_bytes", *storage.pinned_bytes},
        {"ref", largest.name},
        {"type", largest.type},
        {"held_bytes", or_null(largest.held_bytes)}},
       can_repair(input.analysis)
           ? table_command(input, "ref drop", {largest.name})
           : alter_command(input, {fmt::format("DROP {} {}", uppercase(largest.type),
                                               plan::sql_name(plan::Dialect::spark, largest.name))})});
}

std::string release_command(const RuleInput& input, const std::string& ids) {
  if (!can_repair(input.analysis)) return inspect_command(input, "snapshots");
  std::vector<std::string> arguments = {"--release", ids};
  arguments.append_range(input.invocation.thresholds);
  return table_command(input, "expire", std::move(arguments));
}

void find_holding_writers(const RuleInput& input, const plan::Expiry& expiry, Findings& findings) {
  if (expiry.holding.empty()) return;
  Json writers = Json::array();
  for (const auto& [mark, branch, needs_all_history] : expiry.holding) {
    writers.push_back({{"writer", describe(mark)},
                       {"branch", branch},
                       {"snapshot_id", std::to_string(mark.snapshot_id)},
                       {"committed_at", instant_json(mark.committed_ms)}});
  }
  const auto& [oldest, branch, needs_all_history] = expiry.holding.back();
  findings.push_back(
      {"held-by-writer",
       Severity::medium,
       fmt::format("History past the retention is kept for {}, such as {}, idle on {} for {}.",
                   counted(std::ssize(expiry.holding), "streaming writer"), describe(oldest), branch,
                   format_duration(input.analysis.now_ms - oldest.committed_ms)),
       needs_all_history
           ? std::string(plan::why_flink_needs_all_history)
           : fmt::format("A streaming writer that restarts and cannot find its last commit writes the same "
                         "data again. Expiry carries a writer's checkpoint forward only on main, for up to "
                         "{} writers, and while nothing waits to be published. Release the writers that will "
                         "never restart, or set the property icekeel.forget-writers-after to an age.",
                         plan::max_carried_marks),
       {{"writers", std::move(writers)}},
       release_command(input, plan::release_ids(expiry.holding))});
}

void find_staged_writes(const RuleInput& input, const plan::Expiry& expiry, Findings& findings) {
  if (expiry.staged.empty()) return;
  const std::string ids = plan::release_ids(expiry.staged);
  findings.push_back({"staged-writes",
                      Severity::low,
                      fmt::format("The table keeps {} past its retention, unpublished.",
                                  counted(std::ssize(expiry.staged), "staged write")),
                      fmt::format("No branch has their rows, so expiry keeps these snapshots. Publish each "
                                  "with `icekeel ref cherry-pick`, or discard it with: {}",
                                  release_command(input, ids)),
                      {{"snapshot_ids", split(ids, ',')}},
                      inspect_command(input, "snapshots")});
}

}  // namespace

void find_held_storage(const RuleInput& input, Findings& findings) {
  if (const std::optional<plan::Expiry>& expiry = input.diagnosis.storage.expiry) {
    find_old_snapshots(input, *expiry, findings);
    find_pinned_storage(input, findings);
    find_holding_writers(input, *expiry, findings);
    find_staged_writes(input, *expiry, findings);
  }
}

}  // namespace icekeel::diagnosis
