#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/hash.h"

namespace icekeel::io {

struct CacheSettings {
  /// Empty: no cache.
  std::filesystem::path folder;
  /// Once the folder is larger, the shelves that were used longest ago are removed.
  std::int64_t max_bytes = 0;
};

/// One shelf of a disposable cache: values that never change, by key. A table has a shelf of its own.
///
/// The cache never throws and never returns damaged bytes: whatever goes wrong is a miss. `get` and `put`
/// may be called from many threads, and many processes may share a shelf. docs/architecture.md gives the
/// layout on disk.
class TableCache {
 public:
  /// A shelf that holds nothing if there is no cache folder, or `name` is empty.
  TableCache(const CacheSettings& settings, std::string_view name);
  /// Makes what was put visible to later runs.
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

/// Removes the shelves that were used longest ago until the cache fits, if it has grown since the last call.
void trim_cache(const CacheSettings& settings);

}  // namespace icekeel::io
