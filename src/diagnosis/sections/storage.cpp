#include <algorithm>
#include <ranges>
#include <set>

#include "diagnosis/sections/sections.h"

namespace icekeel::diagnosis {
namespace {

std::optional<std::int64_t> bytes_of(const std::optional<plan::Freed>& freed) {
  return freed.transform(&plan::Freed::bytes);
}

std::optional<std::int64_t> extra_bytes(const std::optional<plan::Freed>& more,
                                        const std::optional<plan::Freed>& less) {
  if (!more || !less) return std::nullopt;
  return std::max<std::int64_t>(more->bytes() - less->bytes(), 0);
}

/// The bytes of old files that one snapshot holds; and those that no other retained snapshot holds.
struct HeldBytes {
  std::int64_t all = 0;
  std::int64_t alone = 0;
};

/// By snapshot. One pass serves every tag, of which a table may have thousands.
std::vector<HeldBytes> held_by_snapshot(const analysis::HistoryStats& history,
                                        const std::vector<bool>& retained) {
  std::vector<HeldBytes> held(retained.size() + 1);
  const analysis::SnapshotFilter filter(retained);
  for (const analysis::RetainedFiles& files : history.retained_files) {
    const std::int64_t bytes = plan::Freed{files.content, files.metadata}.bytes();
    // These are the changes from each snapshot to the next, until they are summed below.
    for (const auto [begin, end] : files.holders.ranges()) {
      held[begin].all += bytes;
      held[end].all -= bytes;
    }
    if (const auto only = filter.only_one_in(files.holders)) held[*only].alone += bytes;
  }
  for (std::size_t i = 1; i < held.size(); ++i) held[i].all += held[i - 1].all;
  return held;
}

std::vector<Pin> find_pins(const analysis::TableAnalysis& analysis, const StorageSection& storage,
                           const plan::Expiry& expiry, const plan::Expiry& unpinned) {
  const policy::Retention shortest{.max_age_ms = 0};
  const TableMetadata& metadata = analysis.metadata();
  const std::set<std::string_view> removed(expiry.refs_removed.begin(), expiry.refs_removed.end());
  auto refs = metadata.refs | std::views::filter([&](const auto& named) {
                return named.first != main_branch && !removed.contains(named.first);
              });
  const auto tagged_by = [&](const SnapshotRef& ref) -> std::optional<std::uint32_t> {
    const Snapshot* snapshot = ref.is_branch ? nullptr : metadata.find_snapshot(ref.snapshot_id);
    return snapshot != nullptr ? std::optional(metadata.position_of(*snapshot)) : std::nullopt;
  };
  // How many refs keep each snapshot. Dropping a ref frees just the snapshots that it alone keeps.
  std::vector<int> keepers(metadata.snapshots.size());
  for (const auto& [name, ref] : refs) {
    if (const auto tagged = tagged_by(ref)) {
      ++keepers[*tagged];
      continue;
    }
    const std::vector<bool> kept = plan::kept_by_ref(analysis, analysis.retention, ref);
    for (std::size_t i = 0; i < kept.size(); ++i) keepers[i] += kept[i] ? 1 : 0;
  }
  const auto retained_without = [&](std::vector<bool> kept) {
    for (std::size_t i = 0; i < kept.size(); ++i)
      kept[i] = unpinned.retained[i] || keepers[i] > (kept[i] ? 1 : 0);
    return kept;
  };
  const std::vector<bool> retained = retained_without(std::vector<bool>(keepers.size()));
  const std::vector<HeldBytes> held = held_by_snapshot(analysis.stats.history, retained);
  const auto freed_with_all = plan::freed_without(analysis.stats, retained);

  std::vector<Pin> pins;
  for (const auto& [name, ref] : refs) {
    Pin& pin = pins.emplace_back(Pin{
        .name = name, .type = std::string(ref.type()), .snapshot_id = *metadata.id_text(ref.snapshot_id)});
    if (const auto tagged = tagged_by(ref)) {
      if (!freed_with_all) continue;
      plan::Freed without = *freed_with_all;
      if (keepers[*tagged] == 1 && !unpinned.retained[*tagged]) without.content.bytes += held[*tagged].alone;
      pin.held_bytes = held[*tagged].all;
      pin.freed_if_dropped_bytes = extra_bytes(without, expiry.freed);
    } else {
      pin.held_bytes = extra_bytes(
          storage.old, plan::freed_without(analysis.stats, plan::kept_by_ref(analysis, shortest, ref)));
      pin.freed_if_dropped_bytes = extra_bytes(
          plan::freed_without(analysis.stats,
                              retained_without(plan::kept_by_ref(analysis, analysis.retention, ref))),
          expiry.freed);
    }
  }
  std::ranges::stable_sort(pins, std::greater{}, &Pin::held_bytes);
  return pins;
}

}  // namespace

StorageSection examine_storage(const analysis::TableAnalysis& analysis) {
  const analysis::HistoryStats& history = analysis.stats.history;
  StorageSection storage{
      .current_content = history.current_content,
      .current_metadata = history.current_metadata,
      .old = plan::freed_without(analysis.stats, std::vector<bool>(analysis.metadata().snapshots.size())),
      .retention = analysis.retention,
      .quarantine = analysis.quarantine};
  plan::Expiry expiry = plan::plan_expiry(analysis, analysis.retention);
  const plan::Expiry unpinned = plan::plan_expiry(analysis, analysis.retention, {.only_main = true});
  storage.pins = find_pins(analysis, storage, expiry, unpinned);
  if (!analysis.retention.forbidden.empty()) return storage;

  storage.pinned_bytes = extra_bytes(unpinned.freed, expiry.freed);
  storage.expiry = std::move(expiry);
  for (const std::int64_t days : {0, 1, 3, 7, 30, 90}) {
    policy::Retention retention = analysis.retention;
    retention.max_age_ms = days * day_ms;
    const plan::Expiry at_age = plan::plan_expiry(analysis, retention);
    storage.expiry_by_age.push_back({retention.max_age_ms, at_age.snapshots_removed, bytes_of(at_age.freed)});
  }
  return storage;
}

}  // namespace icekeel::diagnosis
