#include "maintain/manifest_clustering.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/hash.h"
#include "table/manifests.h"
#include "table/write/manifest_series.h"

namespace icekeel::maintain {
namespace {

/// An order-independent digest of manifest entries. It shares no code with the manifest writer, which it
/// checks.
class EntryDigest {
 public:
  void add(const ManifestEntry& entry, int format_version) {
    const ContentFile& file = entry.file;
    const FileDetails& details = file.details;
    bytes_.clear();
    put_all(entry.origin.snapshot_id, std::to_underlying(file.content), file.path, file.format,
            file.partition, file.record_count, file.size_bytes, file.sort_order_id, details.column_sizes,
            details.value_counts, details.null_value_counts, details.nan_value_counts, details.lower_bounds,
            details.upper_bounds, details.key_metadata, details.split_offsets);
    if (format_version > 1) {
      put_all(entry.origin.sequence_number, entry.origin.file_sequence_number, details.equality_ids,
              file.referenced_data_file, file.first_row_id, file.content_offset, file.content_size_bytes);
    }
    const Hash128 hash = hash128(bytes_);
    sum_ = {sum_.high + hash.high, sum_.low + hash.low};
    ++entries_;
  }

  void merge(const EntryDigest& other) {
    sum_ = {sum_.high + other.sum_.high, sum_.low + other.sum_.low};
    entries_ += other.entries_;
  }

  bool matches(const EntryDigest& other) const { return sum_ == other.sum_ && entries_ == other.entries_; }
  std::int64_t entries() const { return entries_; }
  /// Roughly what the entry that was last added takes in memory.
  std::int64_t last_footprint() const {
    return std::int64_t{sizeof(ManifestEntry)} + (2 * std::ssize(bytes_));
  }

 private:
  void put(std::int64_t number) { bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number)); }
  void put(const std::string& text) {
    put(std::ssize(text));
    bytes_ += text;
  }
  template <typename Item>
  void put(const std::optional<Item>& item) {
    bytes_ += item ? '1' : '0';
    if (item) put(*item);
  }
  template <typename Item>
  void put(const std::pair<int, Item>& pair) {
    put_all(pair.first, pair.second);
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    put(std::ssize(items));
    for (const Item& item : items) put(item);
  }
  void put_all(const auto&... items) { (put(items), ...); }

  Hash128 sum_;
  std::int64_t entries_ = 0;
  std::string bytes_;
};

struct ByValue {
  bool operator()(const PartitionKey& a, const PartitionKey& b) const {
    return a != b && std::is_lt(compare_keys(a, b));
  }
};

/// From the first partition to the last, both included.
using KeyRange = std::pair<PartitionKey, PartitionKey>;

class Clustering {
 public:
  Clustering(const table::Table& table, std::span<const ManifestFile> manifests, const Resources& resources)
      : table_(table),
        manifests_(manifests),
        spec_(*table.metadata.find_spec(manifests.front().spec_id)),
        resources_(resources),
        room_bytes_(resources.memory_bytes / 2) {
    const io::ReadAhead ahead = table::read_ahead(table, manifests);
    resources.workers.map_in_order(manifests.size(), std::bind_front(&Clustering::measure, this),
                                   std::bind_front(&Clustering::count_in, this));
  }

  /// Whether there are no more manifests than their bytes need, and no two interleave.
  bool is_clustered(std::int64_t target_bytes) const {
    if (std::ranges::contains(ranges_, false, &std::optional<KeyRange>::has_value)) return false;
    std::vector<KeyRange> ranges;
    for (const auto& range : ranges_) ranges.push_back(*range);
    std::ranges::sort(ranges, [](const KeyRange& a, const KeyRange& b) {
      return a.first == b.first ? ByValue()(a.second, b.second) : ByValue()(a.first, b.first);
    });
    const auto interleave = [](const KeyRange& a, const KeyRange& b) { return ByValue()(b.first, a.second); };
    return std::ssize(ranges) <= divide_up(bytes_read_, target_bytes) &&
           std::ranges::adjacent_find(ranges, interleave) == ranges.end();
  }

  ClusteredManifests write(std::int64_t target_bytes, table::NewFiles& files) const {
    table::ManifestSeries series(table_.metadata, spec_, manifests_.front().content, files, target_bytes);
    for (auto first = footprints_.begin(); first != footprints_.end();) {
      auto last = first;
      for (std::int64_t bytes = first->second; std::next(last) != footprints_.end(); ++last) {
        bytes += std::next(last)->second;
        if (bytes > room_bytes_) break;
      }
      write_range({first->first, last->first}, series);
      first = std::next(last);
    }
    ClusteredManifests result{series.finish(), digest_.entries(), bytes_read_};
    verify(result.manifests);
    return result;
  }

 private:
  struct Measured {
    EntryDigest digest;
    std::map<PartitionKey, std::int64_t, ByValue> footprints;
    std::int64_t bytes = 0;
  };

  /// Returns the manifest's size.
  std::int64_t for_each_live(const ManifestFile& manifest,
                             const std::function<void(ManifestEntry&)>& visit) const {
    RowIdInheritance row_ids(manifest);
    return table::for_each_stored_entry(table_, manifest, spec_, Details::read, [&](ManifestEntry& entry) {
      entry.origin = inherit(entry.origin, manifest);
      row_ids.apply(entry);
      if (!entry.origin.is_live()) return;
      entry.origin.status = EntryStatus::existing;
      visit(entry);
    });
  }

  Measured measure(std::size_t i) const {
    Measured measured;
    measured.bytes = for_each_live(manifests_[i], [&](const ManifestEntry& entry) {
      measured.digest.add(entry, table_.metadata.format_version);
      measured.footprints[entry.file.partition] += measured.digest.last_footprint();
    });
    return measured;
  }

  void count_in(std::size_t i, const Measured& measured) {
    digest_.merge(measured.digest);
    bytes_read_ += measured.bytes;
    for (const auto& [key, bytes] : measured.footprints) footprints_[key] += bytes;
    auto& range = ranges_.emplace_back();
    if (!measured.footprints.empty())
      range.emplace(measured.footprints.begin()->first, measured.footprints.rbegin()->first);
    resources_.events.progress("manifests", i + 1, manifests_.size());
  }

  bool meets(const KeyRange& range, std::size_t i) const {
    const ByValue less;
    return ranges_[i] && !less(ranges_[i]->second, range.first) && !less(range.second, ranges_[i]->first);
  }

  void for_each_within(const KeyRange& range, std::size_t i,
                       const std::function<void(const ManifestEntry&)>& visit) const {
    const ByValue less;
    if (!meets(range, i)) return;
    for_each_live(manifests_[i], [&](const ManifestEntry& entry) {
      if (!less(entry.file.partition, range.first) && !less(range.second, entry.file.partition)) visit(entry);
    });
  }

  void write_range(const KeyRange& range, table::ManifestSeries& series) const {
    const auto write_entry = [&](const ManifestEntry& entry) { series.add(entry.origin, entry.file); };
    std::vector<ManifestFile> needed;
    for (std::size_t i = 0; i < manifests_.size(); ++i) {
      if (meets(range, i)) needed.push_back(manifests_[i]);
    }
    const io::ReadAhead ahead = table::read_ahead(table_, needed);
    // One partition needs no sorting, so it streams, and may be of any size.
    if (range.first == range.second) {
      for (std::size_t i = 0; i < manifests_.size(); ++i) for_each_within(range, i, write_entry);
      return;
    }
    std::map<PartitionKey, std::vector<ManifestEntry>, ByValue> partitions;
    resources_.workers.map_in_order(
        manifests_.size(),
        [&](std::size_t i) {
          std::vector<ManifestEntry> entries;
          for_each_within(range, i, [&](const ManifestEntry& entry) { entries.push_back(entry); });
          return entries;
        },
        [&](std::size_t, std::vector<ManifestEntry> entries) {
          for (ManifestEntry& entry : entries) partitions[entry.file.partition].push_back(std::move(entry));
        });
    std::ranges::for_each(partitions | std::views::values | std::views::join, write_entry);
  }

  /// Entries are read without inheritance, so one that left any value to be inherited would not match.
  void verify(const std::vector<ManifestFile>& written) const {
    EntryDigest found;
    resources_.workers.map_in_order(
        written.size(),
        [&](std::size_t i) {
          EntryDigest digest;
          table::for_each_stored_entry(table_, written[i], spec_, Details::read,
                                       [&](const ManifestEntry& entry) {
                                         if (entry.origin.status == EntryStatus::existing)
                                           digest.add(entry, table_.metadata.format_version);
                                       });
          return digest;
        },
        [&](std::size_t, const EntryDigest& digest) { found.merge(digest); });
    if (found.matches(digest_)) return;
    throw Error(ErrorKind::io,
                fmt::format("the {} entries of the new manifests are not the {} of the old ones",
                            found.entries(), digest_.entries()),
                "Nothing was committed. If it happens again, report it as a bug in icekeel.");
  }

  const table::Table& table_;
  std::span<const ManifestFile> manifests_;
  const PartitionSpec& spec_;
  const Resources& resources_;
  std::int64_t room_bytes_;

  EntryDigest digest_;
  std::int64_t bytes_read_ = 0;
  /// The memory that each partition's entries take.
  std::map<PartitionKey, std::int64_t, ByValue> footprints_;
  /// Indexed by manifest; absent for a manifest without live entries.
  std::vector<std::optional<KeyRange>> ranges_;
};

}  // namespace

std::optional<ClusteredManifests> cluster_manifests(const table::Table& table,
                                                    std::span<const ManifestFile> manifests,
                                                    const ClusterSettings& settings, table::NewFiles& files,
                                                    const Resources& resources) {
  const Clustering clustering(table, manifests, resources);
  if (!settings.rewrites_all && clustering.is_clustered(settings.target_bytes)) return std::nullopt;
  return clustering.write(settings.target_bytes, files);
}

}  // namespace icekeel::maintain
