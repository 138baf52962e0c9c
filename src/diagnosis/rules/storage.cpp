#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "plan/planners/expiry_notes.h"
#include "plan/sql/dialect.h"

namespace icekeel::diagnosis {
namespace {

bool is_much(const RuleInput& subject, std::int64_t bytes) {
  const std::int64_t current = std::max<std::int64_t>(subject.diagnosis.storage.current_content.bytes, 1);
  return ratio(bytes, current) >= subject.analysis.thresholds.reclaimable_share;
}

void find_old_snapshots(const RuleInput& subject, const plan::Expiry& expiry, Findings& findings) {
  const StorageSection& storage = subject.diagnosis.storage;
  // Only data counts: the manifests of a tiny table outweigh its rows, and are still nothing.
  const bool frees_much = expiry.freed && is_much(subject, expiry.freed->content.bytes);
  if (!frees_much && expiry.snapshots_removed < subject.analysis.thresholds.expirable_snapshots) return;
  const auto bytes = expiry.freed.transform(&plan::Freed::bytes);
  findings.push_back(
      {"old-snapshots",
       std::max(grade(expiry.snapshots_removed, 100, 10'000), frees_much ? Severity::medium : Severity::low),
       fmt::format("The table keeps {} past its retention of {} ({}){}.",
                   counted(expiry.snapshots_removed, "snapshot"),
                   format_duration(storage.retention.max_age_ms), storage.retention.max_age_source,
                   bytes ? ", and with them " + format_bytes(*bytes) : ""),
       fmt::format("Nothing expires snapshots by itself, so run it on a schedule. Expiring these gives up {} "
                   "of time travel.",
                   format_duration(expiry.time_travel_lost_ms)),
       {{"snapshots_removed", expiry.snapshots_removed},
        {"bytes_freed", or_null(bytes)},
        {"max_snapshot_age_ms", storage.retention.max_age_ms},
        {"max_snapshot_age_source", storage.retention.max_age_source},
        {"time_travel_lost_ms", expiry.time_travel_lost_ms}},
       plan_command(subject, "expire")});
}

void find_pinned_storage(const RuleInput& subject, Findings& findings) {
  const StorageSection& storage = subject.diagnosis.storage;
  if (storage.pins.empty() || !storage.pinned_bytes || storage.old->content.files == 0) return;
  if (!is_much(subject, std::min(*storage.pinned_bytes, storage.old->content.bytes))) return;
  const Pin& largest = storage.pins.front();
  findings.push_back(
      {"pinned-storage",
       Severity::low,
       fmt::format("Tags and branches keep {} that expiry would otherwise free; the {} '{}' holds most.",
                   format_bytes(*storage.pinned_bytes), largest.type, largest.name),
       "No expiry frees it while they exist. Drop one only if nobody needs its rows; then expire.",
       {{"pinned_bytes", *storage.pinned_bytes},
        {"ref", largest.name},
        {"type", largest.type},
        {"held_bytes", or_null(largest.held_bytes)}},
       can_repair(subject.analysis)
           ? table_command(subject, "ref drop", {largest.name})
           : alter_command(subject, {fmt::format("DROP {} {}", uppercase(largest.type),
                                                 plan::sql_name(plan::Dialect::spark, largest.name))})});
}

std::string release_command(const RuleInput& subject, const std::string& ids) {
  if (!can_repair(subject.analysis)) return inspect_command(subject, "snapshots");
  std::vector<std::string> arguments = {"--release", ids};
  arguments.append_range(subject.invocation.thresholds);
  return table_command(subject, "expire", std::move(arguments));
}

void find_holding_writers(const RuleInput& subject, const plan::Expiry& expiry, Findings& findings) {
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
                   format_duration(subject.analysis.now_ms - oldest.committed_ms)),
       needs_all_history
           ? std::string(plan::why_flink_needs_all_history)
           : fmt::format("A writer that restarts and cannot find its last commit makes it again. Expiry "
                         "carries such marks "
                         "forward only on main, for {} writers, and while nothing waits to be published. "
                         "Release those "
                         "that "
                         "will never restart, or set the property icekeel.forget-writers-after to an age.",
                         plan::max_carried_marks),
       {{"writers", std::move(writers)}},
       release_command(subject, plan::release_ids(expiry.holding))});
}

void find_staged_writes(const RuleInput& subject, const plan::Expiry& expiry, Findings& findings) {
  if (expiry.staged.empty()) return;
  const std::string ids = plan::release_ids(expiry.staged);
  findings.push_back({"staged-writes",
                      Severity::low,
                      fmt::format("The table keeps {} past its retention, unpublished.",
                                  counted(std::ssize(expiry.staged), "staged write")),
                      fmt::format("Their rows are nowhere else, so no expiry takes them. Publish each with "
                                  "`icekeel ref cherry-pick`, "
                                  "or give it up with: {}",
                                  release_command(subject, ids)),
                      {{"snapshot_ids", split(ids, ',')}},
                      inspect_command(subject, "snapshots")});
}

}  // namespace

void find_held_storage(const RuleInput& subject, Findings& findings) {
  if (const std::optional<plan::Expiry>& expiry = subject.diagnosis.storage.expiry) {
    find_old_snapshots(subject, *expiry, findings);
    find_pinned_storage(subject, findings);
    find_holding_writers(subject, *expiry, findings);
    find_staged_writes(subject, *expiry, findings);
  }
}

}  // namespace icekeel::diagnosis
