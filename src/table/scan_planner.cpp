#include "table/scan_planner.h"

#include <algorithm>

#include "format/filter/pruning.h"
#include "format/history.h"
#include "format/unknown_partition.h"
#include "table/manifests.h"

namespace icekeel::table {
namespace {

/// Numbers start at 1, so that 0 stands for whatever no delete names.
template <typename Numbers, typename Key>
auto number_for(Numbers& numbers, Key key) {
  return numbers.emplace(std::move(key), numbers.size() + 1).first->second;
}

template <typename Numbers, typename Key>
auto number_of(const Numbers& numbers, const Key& key) {
  const auto found = numbers.find(key);
  return found == numbers.end() ? 0 : found->second;
}

std::int64_t sequence_number_of(const PlacedFile& placed) {
  if (!placed.sequence_number)
    fail_invalid("{} has no sequence number, so which deletes apply is unknown", placed.file.path);
  return *placed.sequence_number;
}

PlacedFile place(const ManifestEntry& entry, int spec_id, std::shared_ptr<const std::string> manifest) {
  return {entry.file, spec_id, entry.origin.sequence_number, entry.origin.snapshot_id, std::move(manifest)};
}

void check_content(const ManifestFile& manifest, const ContentFile& file) {
  if ((manifest.content == ManifestContent::data) != (file.content == FileContent::data))
    fail_invalid("the manifest mixes data files and delete files");
}

/// The live entries of one delete manifest that the filter leaves.
struct ReadDeletes {
  std::vector<PlacedFile> files;
  bool is_unpartitioned = false;
  bool has_pruned = false;
};

[[noreturn]] void fail_unknown_partition(const ContentFile& file) {
  throw Error(
      ErrorKind::unsupported,
      fmt::format("the manifest of {} lacks one of its partition values, so which deletes apply is unknown",
                  file.path),
      "Compact the table with the engine that wrote it.");
}

}  // namespace

TableVersion version_at(const TableMetadata& metadata, std::string_view ref) {
  const Snapshot* snapshot = resolve_ref(metadata, ref);
  const auto named = metadata.refs.find(ref);
  const bool is_branch = ref.empty() || (named != metadata.refs.end() && named->second.is_branch);
  const bool has_own = !is_branch && snapshot != nullptr && snapshot->schema_id;
  const Schema* own = has_own ? metadata.find_schema(*snapshot->schema_id) : nullptr;
  return {snapshot, own != nullptr ? own : &metadata.current_schema()};
}

std::optional<std::string_view> sole_target(const ContentFile& deletes) {
  // Equal bounds might be a path that a careless writer truncated in both the lower and the upper bound.
  const auto target = deletes.delete_target();
  const auto is_whole = [&](std::string_view ending) { return target->ends_with(ending); };
  if (!target || deletes.referenced_data_file) return target;
  return is_whole(".parquet") || is_whole(".orc") || is_whole(".avro") ? target : std::nullopt;
}

ScanPlanner::ScanPlanner(const Table& table, const Snapshot* snapshot, Predicate filter, Workers& workers)
    : table_(table), filter_(std::move(filter)), workers_(workers) {
  std::vector<ManifestFile> delete_manifests;
  const auto consider = [&](const ManifestFile& manifest) {
    const bool holds_data = manifest.content == ManifestContent::data;
    const PartitionSpec* spec = table.metadata.find_spec(manifest.spec_id);
    ++counts_.manifests;
    if (spec == nullptr || might_match(filter_, *spec, manifest)) {
      (holds_data ? data_manifests_ : delete_manifests).push_back(manifest);
    } else if (holds_data) {
      counts_.data_files += std::min<std::int64_t>(manifest.live_files().value_or(0), INT32_MAX);
    } else {
      note_pruned_deletes(manifest);
    }
  };
  if (snapshot != nullptr) for_each_manifest(table, *snapshot, Summaries::read, consider);
  index_deletes(delete_manifests);
}

void ScanPlanner::note_pruned_deletes(const ManifestFile& manifest) {
  std::int64_t& newest = pruned_deletes_[manifest.spec_id];
  newest = std::max(newest, manifest.sequence_number);
}

void ScanPlanner::index_deletes(const std::vector<ManifestFile>& manifests) {
  std::vector<DeleteScope> scopes;
  const auto read = [&](std::size_t i) {
    const PartitionSpec spec = spec_of(table_, manifests[i]);
    const auto path = std::make_shared<const std::string>(manifests[i].path);
    ReadDeletes found{.is_unpartitioned = spec.is_unpartitioned()};
    for_each_entry(table_, manifests[i], spec, Details::read, [&](const ManifestEntry& entry) {
      check_content(manifests[i], entry.file);
      if (!entry.origin.is_live()) return;
      if (sole_target(entry.file) || might_match(filter_, spec, entry.file.partition)) {
        found.files.push_back(place(entry, spec.id, path));
      } else {
        found.has_pruned = true;
      }
    });
    return found;
  };
  const io::ReadAhead ahead = read_ahead(table_, manifests);
  workers_.map_in_order(manifests.size(), read, [&](std::size_t i, ReadDeletes found) {
    ++counts_.manifests_read;
    if (found.has_pruned) note_pruned_deletes(manifests[i]);
    for (PlacedFile& placed : found.files) {
      const ContentFile& file = placed.file;
      if (!sole_target(file) && has_unknown_value(file.partition)) fail_unknown_partition(file);
      const DeleteKind kind = file.content == FileContent::equality_deletes ? DeleteKind::equality
                              : file.is_deletion_vector()                   ? DeleteKind::vector
                                                                            : DeleteKind::position;
      scopes.push_back(
          {.kind = kind,
           .partition = number_for(partition_numbers_, std::pair(placed.spec_id, file.partition)),
           .unpartitioned = found.is_unpartitioned,
           .sequence_number = sequence_number_of(placed),
           .target = sole_target(file).transform(
               [&](std::string_view path) { return number_for(target_numbers_, std::string(path)); })});
      deletes_.push_back(std::move(placed));
    }
  });
  index_.emplace(std::move(scopes));
}

DeleteIndex::Applicable ScanPlanner::deletes_for(const PlacedFile& data) const {
  // The filter prunes deletes by their partitions, but cannot prune a data file whose partition is unknown.
  const auto pruned = pruned_deletes_.find(data.spec_id);
  if (pruned != pruned_deletes_.end() && pruned->second >= sequence_number_of(data) &&
      has_unknown_value(data.file.partition))
    fail_unknown_partition(data.file);
  if (deletes_.empty()) return {};
  const auto might_apply_by_partition = [&](const PlacedFile& deletes) {
    const bool is_equality = deletes.file.content == FileContent::equality_deletes;
    return deletes.spec_id == data.spec_id && !sole_target(deletes.file) &&
           (is_equality ? deletes.sequence_number > data.sequence_number
                        : deletes.sequence_number >= data.sequence_number);
  };
  if (has_unknown_value(data.file.partition) && std::ranges::any_of(deletes_, might_apply_by_partition))
    fail_unknown_partition(data.file);
  return index_->applying_to(
      {.path = number_of(target_numbers_, data.file.path),
       .partition = number_of(partition_numbers_, std::pair(data.spec_id, data.file.partition)),
       .sequence_number = sequence_number_of(data)});
}

ScanPlanner::Chosen ScanPlanner::choose_files(const ManifestFile& manifest) const {
  const PartitionSpec spec = spec_of(table_, manifest);
  const auto path = std::make_shared<const std::string>(manifest.path);
  const Details details = filter_.test == Test::always && !keeps_nan_counts_ ? Details::skip : Details::read;
  Chosen chosen;
  for_each_entry(table_, manifest, spec, details, [&](const ManifestEntry& entry) {
    check_content(manifest, entry.file);
    if (!entry.origin.is_live()) return;
    ++chosen.live_files;
    if (!might_match(filter_, spec, entry.file.partition)) return;
    const bool all_match = must_match(filter_, spec, entry.file.partition);
    if (!all_match && !might_match(filter_, entry.file)) return;
    ScanTask task{.data = place(entry, spec.id, path), .all_match = all_match};
    task.data.file.details = {.nan_value_counts =
                                  keeps_nan_counts_ ? entry.file.details.nan_value_counts : std::nullopt};
    task.deletes = deletes_for(task.data);
    chosen.tasks.push_back(std::move(task));
  });
  return chosen;
}

std::vector<ScanTask> ScanPlanner::next_tasks() {
  constexpr std::size_t enough_tasks = 256;
  std::vector<ScanTask> tasks;
  if (next_manifest_ == 0) manifests_ahead_ = read_ahead(table_, data_manifests_);
  while (tasks.size() < enough_tasks && next_manifest_ < data_manifests_.size()) {
    const std::size_t count = std::min<std::size_t>(data_manifests_.size() - next_manifest_,
                                                    static_cast<std::size_t>(workers_.threads()) * 4);
    workers_.map_in_order(
        count, [&](std::size_t i) { return choose_files(data_manifests_[next_manifest_ + i]); },
        [&](std::size_t, Chosen chosen) {
          ++counts_.manifests_read;
          counts_.data_files += chosen.live_files;
          counts_.data_files_chosen += std::ssize(chosen.tasks);
          std::ranges::move(chosen.tasks, std::back_inserter(tasks));
        });
    next_manifest_ += count;
  }
  return tasks;
}

io::ReadAhead read_ahead(const Table& table, std::span<const ScanTask> tasks) {
  if (tasks.empty() || !table.store->is_remote(tasks.front().data.file.path)) return {};
  std::vector<io::SizedFile> files;
  for (const ScanTask& task : tasks) files.push_back({task.data.file.path, task.data.file.size_bytes});
  return table.store->read_ahead(std::move(files));
}

std::vector<ScanTask> ScanPlanner::all_tasks() {
  std::vector<ScanTask> all;
  for (auto tasks = next_tasks(); !tasks.empty(); tasks = next_tasks())
    std::ranges::move(tasks, std::back_inserter(all));
  return all;
}

}  // namespace icekeel::table
