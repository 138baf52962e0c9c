#include "maintain/compact/split_groups.h"

#include <algorithm>
#include <expected>

#include "base/cancellation.h"
#include "base/limits.h"
#include "format/table_properties.h"
#include "rows/read/unmapped.h"

namespace icekeel::maintain {
namespace {

struct ExaminedFile {
  rows::FileTraits traits;
  std::vector<std::string> unmapped_columns;
};
using ExaminedFiles = std::vector<std::expected<ExaminedFile, Error>>;

/// For each group, the key that all its manifests share, if its files may be assumed to have that key.
std::vector<std::optional<io::KmsKey>> presume_keys(const std::vector<LiveGroup>& groups,
                                                    const io::Store& store, KeyLookup lookup) {
  std::vector<std::optional<io::KmsKey>> presumed(groups.size());
  std::map<std::string_view, io::KmsKey> by_manifest;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (lookup == KeyLookup::by_file || groups[i].retries > 0) continue;
    std::set<io::KmsKey> keys;
    for (const table::ScanTask& task : groups[i].tasks) {
      const std::string& manifest = *task.data.manifest;
      const auto [known, is_new] = by_manifest.try_emplace(manifest);
      if (is_new) known->second = in_file("manifest", manifest, [&] { return store.kms_key_of(manifest); });
      keys.insert(known->second);
    }
    if (keys.size() == 1) presumed[i] = *keys.begin();
  }
  return presumed;
}

/// The result is indexed by group, then by file.
std::vector<ExaminedFiles> examine_files(const std::vector<LiveGroup>& groups,
                                         const RewriteSettings& settings, KeyLookup lookup) {
  const table::Table& table = settings.table;
  const std::vector<std::optional<io::KmsKey>> presumed = presume_keys(groups, *table.store, lookup);
  // Only a table with a name mapping expects files without field ids. In any other table, the rewrite itself
  // rejects such a file.
  const bool has_mapping = table.metadata.properties.contains(table_property::name_mapping.key);
  std::vector<std::pair<std::size_t, const ContentFile*>> files;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const table::ScanTask& task : groups[i].tasks) files.emplace_back(i, &task.data.file);
  }
  const auto examine = [&](std::size_t i) -> ExaminedFiles::value_type {
    check_cancelled();
    try {
      const std::optional<io::KmsKey>& key = presumed[files[i].first];
      ExaminedFile file{key ? rows::FileTraits{*key, rows::read_variant_layouts(table, *files[i].second)}
                            : rows::read_traits(table, *files[i].second)};
      if (has_mapping) file.unmapped_columns = rows::read_unmapped_columns(table, *files[i].second);
      return file;
    } catch (const Error& error) {
      return std::unexpected(error);
    }
  };
  std::vector<ExaminedFiles> examined(groups.size());
  table::request_workers(table, settings.workers)
      .map_in_order(files.size(), examine, [&](std::size_t i, ExaminedFiles::value_type file) {
        examined[files[i].first].push_back(std::move(file));
      });
  return examined;
}

/// Rows never move from one encryption key to another. If the group has only one key, files without a key
/// join it.
std::vector<LiveGroup> split_by_key(LiveGroup group, const ExaminedFiles& files, SplitGroups& result) {
  std::map<io::KmsKey, LiveGroup> by_key;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!files[i]->unmapped_columns.empty()) {
      if (result.unmapped_files++ == 0)
        result.unmapped = rows::unmapped_error(group.tasks[i].data.file.path, files[i]->unmapped_columns);
      continue;
    }
    LiveGroup& part = by_key[files[i]->traits.kms_key];
    part.tasks.push_back(std::move(group.tasks[i]));
    part.retries = group.retries;
    rows::merge_traits(part.traits, files[i]->traits);
  }
  std::vector<LiveGroup> parts(std::from_range, by_key | std::views::values | std::views::as_rvalue);
  if (parts.size() == 2 && parts.front().traits.kms_key.empty()) {
    parts.front().tasks.append_range(parts.back().tasks);
    rows::merge_traits(parts.front().traits, parts.back().traits);
    parts.pop_back();
  }
  if (parts.size() > 1)
    result.notes.push_back(
        fmt::format("Split a group in {}: its files have different encryption keys.", parts.size()));
  return parts;
}

/// Estimates the bytes spilled per stored byte, from the first rows of the group's largest file. The decoded
/// size is doubled to allow for the sort keys.
double spill_per_stored_byte(const LiveGroup& group, const RewriteSettings& settings) {
  const table::PlacedFile& largest =
      std::ranges::max_element(group.tasks, {}, [](const table::ScanTask& task) {
        return task.data.file.size_bytes;
      })->data;
  const rows::Selection selection(settings.schema(), settings.schema().fields);
  const Positions none;
  rows::FileScan scan(settings.table, largest, selection, none);
  const auto batch = scan.next();
  if (!batch) return 1;
  const double batches = std::max(ratio(largest.file.record_count, batch->rows).value_or(1), 1.0);
  return 2 * batches *
         ratio(static_cast<std::int64_t>(rows::memory_bytes(*batch)), largest.file.size_bytes).value_or(1);
}

/// Neighbours stay together, so the parts of a group in sort order overlap little.
std::vector<LiveGroup> split_to_fit(LiveGroup group, std::int64_t room_bytes,
                                    const RewriteSettings& settings) {
  constexpr double max_likely_expansion = 1000;
  std::int64_t stored_bytes = 0;
  for (const table::ScanTask& task : group.tasks) stored_bytes += task.data.file.size_bytes;
  const table::PlacedFile& first = group.tasks.front().data;
  const bool may_sort = !settings.order.fields.empty() || first.spec_id != settings.spec_for(first).id;
  if (!may_sort || ratio(room_bytes, stored_bytes).value_or(max_likely_expansion) >= max_likely_expansion)
    return {std::move(group)};
  std::int64_t limit = 0;
  try {
    limit = to_whole(static_cast<double>(room_bytes) / std::max(spill_per_stored_byte(group, settings), 1.0));
  } catch (const Error& error) {
    group.failure = error;
    return {std::move(group)};
  }
  std::vector<LiveGroup> parts;
  std::int64_t filled = 0;
  for (table::ScanTask& task : group.tasks) {
    if (parts.empty() || filled + task.data.file.size_bytes > limit) {
      parts.push_back({.retries = group.retries, .traits = group.traits});
      filled = 0;
    }
    filled += task.data.file.size_bytes;
    parts.back().tasks.push_back(std::move(task));
  }
  return parts;
}

}  // namespace

SplitGroups split_groups(std::vector<LiveGroup> groups, const RewriteSettings& settings, KeyLookup lookup) {
  const std::vector<ExaminedFiles> examined = examine_files(groups, settings, lookup);
  const std::int64_t at_once = std::clamp<std::int64_t>(std::ssize(groups), 1, settings.workers.threads());
  // What fits in a quarter of a thread's memory is sorted without spilling.
  const std::int64_t room_bytes =
      std::max(settings.scratch_bytes.value_or(limits::magnitude) / at_once, settings.memory_bytes / 4);
  SplitGroups result;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto failed = std::ranges::find_if(examined[i], [](const auto& file) { return !file.has_value(); });
    if (failed != examined[i].end()) {
      result.groups.emplace_back(std::move(groups[i])).failure = failed->error();
      continue;
    }
    for (LiveGroup& keyed : split_by_key(std::move(groups[i]), examined[i], result)) {
      std::vector<LiveGroup> parts = split_to_fit(std::move(keyed), room_bytes, settings);
      if (parts.size() > 1)
        result.notes.push_back(
            fmt::format("Split a group in {}, so that its sort fits in TMPDIR.", parts.size()));
      for (LiveGroup& part : parts) {
        if (part.tasks.size() == examined[i].size() || is_worth_rewriting(part.tasks, settings))
          result.groups.push_back(std::move(part));
      }
    }
  }
  for (LiveGroup& group : result.groups)
    std::ranges::stable_sort(group.tasks, {},
                             [](const table::ScanTask& task) { return task.data.sequence_number; });
  return result;
}

}  // namespace icekeel::maintain
