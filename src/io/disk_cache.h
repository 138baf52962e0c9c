#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/hash.h"

namespace icekeel::io {

/// The location and size limit of the disk cache.
struct CacheSettings {
  /// Empty to disable the cache.
  std::filesystem::path folder;
  /// Once the folder is larger than this, the least recently used per-table caches are removed.
  std::int64_t max_bytes = 0;
};

/// One table's part of the disposable disk cache, which maps keys to immutable values.
///
/// The cache never throws and never returns damaged bytes: any failure is a miss. `get` and `put` are
/// thread-safe, and many processes may share one table's cache. docs/architecture.md gives the layout on
/// disk.
class TableCache {
 public:
  /// The cache is disabled if there is no cache folder, or `name` is empty.
  TableCache(const CacheSettings& settings, std::string_view name);
  /// Publishes the new values to later runs.
  ~TableCache();
  TableCache(const TableCache&) = delete;
  TableCache& operator=(const TableCache&) = delete;

  bool enabled() const { return state_ != nullptr; }
  std::optional<std::string> get(const Hash128& key);
  void put(const Hash128& key, std::string_view value);

 private:
  class State;
  std::unique_ptr<State> state_;
};

void remove_table_cache(const CacheSettings& settings, std::string_view name);

/// Removes the least recently used per-table caches until the cache fits, if it has grown since the last
/// call.
void trim_cache(const CacheSettings& settings);

}  // namespace icekeel::io
