#include <algorithm>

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

std::vector<Pin> find_pins(const analysis::TableAnalysis& analysis, const StorageSection& storage,
                           const plan::Expiry& expiry, const plan::Expiry& unpinned) {
  const policy::Retention shortest{.max_age_ms = 0};
  const TableMetadata& metadata = analysis.metadata();
  // How many refs keep each snapshot. Dropping a ref frees just the snapshots that it alone keeps.
  std::vector<int> keepers(metadata.snapshots.size());
  const auto is_pin = [&](const std::string& name) {
    return name != main_branch && !std::ranges::contains(expiry.refs_removed, name);
  };
  for (const auto& [name, ref] : metadata.refs) {
    if (!is_pin(name)) continue;
    const std::vector<bool> kept = plan::kept_by_ref(analysis, analysis.retention, ref);
    for (std::size_t i = 0; i < kept.size(); ++i) keepers[i] += kept[i] ? 1 : 0;
  }

  std::vector<Pin> pins;
  for (const auto& [name, ref] : metadata.refs) {
    if (!is_pin(name)) continue;
    std::vector<bool> retained = plan::kept_by_ref(analysis, analysis.retention, ref);
    for (std::size_t i = 0; i < retained.size(); ++i) {
      retained[i] = unpinned.retained[i] || keepers[i] > (retained[i] ? 1 : 0);
    }
    const auto without = plan::freed_without(analysis.stats, retained);
    pins.push_back(
        {.name = name,
         .type = std::string(ref.type()),
         .snapshot_id = *metadata.id_text(ref.snapshot_id),
         .held_bytes = extra_bytes(
             storage.old, plan::freed_without(analysis.stats, plan::kept_by_ref(analysis, shortest, ref))),
         .freed_if_dropped_bytes = extra_bytes(without, expiry.freed)});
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
