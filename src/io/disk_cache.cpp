#include "io/disk_cache.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <vector>

#include "base/mutex.h"
#include "base/text.h"
#include "io/cache_segment.h"

namespace icekeel::io {
namespace fs = std::filesystem;
namespace {

/// When a table's cache has this many segments, they are merged.
constexpr std::size_t max_segments = 16;
/// Left in the cache folder by a run that added to it, for `trim_cache` to find.
constexpr std::string_view grown_marker = "grown";

/// The cache is optional, so a full disk or a missing permission must not fail the operation.
template <typename Body>
bool succeeds(Body body) noexcept {
  try {
    body();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// All per-table caches are in this subfolder, since the folder that the user named may hold other files.
fs::path table_caches_folder(const CacheSettings& settings) {
  return settings.folder / "shelves";
}

bool is_table_cache_name(const std::string& name) {
  return name.size() == 32 && parse_hex(name).has_value();
}

}  // namespace

class TableCache::State {
 public:
  State(const CacheSettings& settings, std::string_view name)
      : folder_(table_caches_folder(settings) / to_hex(hash128(name))), max_bytes_(settings.max_bytes) {
    std::error_code no_table_cache_yet;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_, no_table_cache_yet)) {
      if (file.path().extension() == segment_extension) {
        open_segment(file.path());
      } else {
        succeeds([&] { remove_if_abandoned(file); });
      }
    }
  }

  std::optional<std::string> get(const Hash128& key) {
    const auto found = slots_.find(key);
    if (found == slots_.end()) return std::nullopt;
    Slot& slot = found->second;
    std::optional<std::string> value;
    succeeds([&] { value = slot.segment->read(slot.entry); });
    (value ? slot.used : damaged_) = true;
    return value;
  }

  void put(const Hash128& key, std::string_view value) {
    const MutexLock lock(mutex_);
    if (!failed_)
      failed_ = !succeeds([&] {
        mutex_.assume_held();
        write(key, value);
      });
  }

  void close() {
    const MutexLock lock(mutex_);
    if (failed_) return;
    const bool merging = needs_merge();
    if (merging) {
      for (const auto& [key, slot] : slots_) {
        if (const auto value = slot.used ? slot.segment->read(slot.entry) : std::nullopt) write(key, *value);
      }
    }
    if (writer_) {
      writer_->publish();
      succeeds([&] { FileDescriptor::create(folder_.parent_path() / grown_marker); });
    }
    if (merging) {
      for (const fs::path& path : paths_) fs::remove(path);
    }
    if (!paths_.empty()) fs::last_write_time(folder_, fs::file_time_type::clock::now());
  }

 private:
  struct Slot {
    const SegmentReader* segment = nullptr;
    SegmentEntry entry;
    std::atomic<bool> used = false;
  };

  static void remove_if_abandoned(const fs::directory_entry& partial) {
    if (partial.last_write_time() < fs::file_time_type::clock::now() - std::chrono::hours(24)) {
      fs::remove(partial.path());
    }
  }

  void open_segment(const fs::path& path) {
    paths_.push_back(path);
    if (!succeeds([&] { segments_.emplace_back(path); })) {
      damaged_ = true;
      return;
    }
    for (const SegmentEntry& entry : segments_.back().entries()) {
      slots_.try_emplace(entry.key, &segments_.back(), entry);
      stored_bytes_ += entry.length;
    }
  }

  void write(const Hash128& key, std::string_view value) REQUIRES(mutex_) {
    if (!writer_) {
      fs::create_directories(folder_);
      // Partition values can be personal data.
      fs::permissions(folder_, fs::perms::owner_all);
      writer_.emplace(folder_);
    }
    if (writer_->bytes() + std::ssize(value) <= max_bytes_ / 2) writer_->add(key, value);
  }

  /// A merge keeps only what this run used, which is how expired manifests leave the cache.
  bool needs_merge() const REQUIRES(mutex_) {
    std::int64_t used_bytes = 0;
    for (const auto& [key, slot] : slots_) used_bytes += slot.used ? slot.entry.length : 0;
    const bool mostly_unused = writer_ && used_bytes < stored_bytes_ / 2;
    return damaged_ || mostly_unused || paths_.size() >= max_segments;
  }

  const fs::path folder_;
  const std::int64_t max_bytes_;
  std::vector<fs::path> paths_;
  std::deque<SegmentReader> segments_;
  std::map<Hash128, Slot> slots_;
  std::int64_t stored_bytes_ = 0;
  std::atomic<bool> damaged_ = false;

  Mutex mutex_;
  std::optional<SegmentWriter> writer_ GUARDED_BY(mutex_);
  bool failed_ GUARDED_BY(mutex_) = false;
};

TableCache::TableCache(const CacheSettings& settings, std::string_view name) {
  if (!settings.folder.empty() && !name.empty())
    succeeds([&] { state_ = std::make_unique<State>(settings, name); });
}

TableCache::~TableCache() {
  if (state_) succeeds([&] { state_->close(); });
}

std::optional<std::string> TableCache::get(const Hash128& key) {
  return state_ ? state_->get(key) : std::nullopt;
}

void TableCache::put(const Hash128& key, std::string_view value) {
  if (state_) state_->put(key, value);
}

void remove_table_cache(const CacheSettings& settings, std::string_view name) {
  if (!settings.folder.empty())
    succeeds([&] { fs::remove_all(table_caches_folder(settings) / to_hex(hash128(name))); });
}

void trim_cache(const CacheSettings& settings) {
  if (settings.folder.empty()) return;
  succeeds([&] {
    if (!fs::remove(table_caches_folder(settings) / grown_marker)) return;
    std::vector<std::pair<fs::file_time_type, fs::path>> table_caches;
    for (const fs::directory_entry& table_cache : fs::directory_iterator(table_caches_folder(settings))) {
      if (is_table_cache_name(table_cache.path().filename()))
        table_caches.emplace_back(table_cache.last_write_time(), table_cache.path());
    }
    std::ranges::sort(table_caches, std::greater{});
    std::int64_t kept_bytes = 0;
    for (const auto& [used_at, table_cache] : table_caches) {
      succeeds([&] {
        for (const fs::directory_entry& file : fs::directory_iterator(table_cache)) {
          kept_bytes += static_cast<std::int64_t>(file.file_size());
        }
        if (kept_bytes > settings.max_bytes) fs::remove_all(table_cache);
      });
    }
  });
}

}  // namespace icekeel::io
