#pragma once

#include <map>
#include <vector>

#include "base/hash.h"
#include "base/mutex.h"
#include "table/tally.h"
#include "verify/check/file_check.h"

namespace icekeel::verify {

struct CheckedManifest {
  /// Of the manifest itself, and of its live files.
  std::vector<Problem> problems;
  bool is_readable = true;
  table::Tally data;
  std::int64_t delete_files = 0;
  bool has_uncounted_rows = false;
  /// The `identity_of` each live entry that has one.
  std::vector<Hash128> identities;
};

/// What a snapshot may hold only once: a data file, or a vector for a data file.
std::optional<Hash128> identity_of(const ContentFile& file);

/// Checks the manifests of one table, from many threads. Its arguments must outlive it.
class ManifestChecker {
 public:
  ManifestChecker(const table::Table& table, bool is_deep, const Resources& resources)
      : table_(table), is_deep_(is_deep), resources_(resources) {}

  CheckedManifest check(const ManifestFile& manifest);

 private:
  std::optional<Problem> check_file(const PartitionSpec& spec, const table::PlacedFile& placed);
  std::optional<Problem> check_contents_once(const PartitionSpec& spec, const table::PlacedFile& placed);

  const table::Table& table_;
  bool is_deep_;
  const Resources& resources_;

  Mutex mutex_;
  /// By all that an entry claims, so that one which many manifests repeat has its file read once.
  std::map<Hash128, std::optional<Problem>> verdicts_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::verify
