#pragma once

#include <map>
#include <vector>

#include "base/hash.h"
#include "base/mutex.h"
#include "table/tally.h"
#include "verify/check/file_check.h"

namespace icekeel::verify {

/// The result of checking one manifest.
struct CheckedManifest {
  /// The problems of the manifest itself, and of its live files.
  std::vector<Problem> problems;
  bool is_readable = true;
  table::Tally data;
  std::int64_t delete_files = 0;
  bool has_uncounted_rows = false;
  /// The `identity_of` each live entry that has one.
  std::vector<Hash128> identities;
};

/// A key for what a snapshot may hold only once: a data file, or the deletion vector of a data file.
std::optional<Hash128> identity_of(const ContentFile& file);

/// Checks the manifests of one table. Thread-safe. Its arguments must outlive it.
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
  /// Keyed by a hash of the whole entry, so that a file whose entry many manifests repeat is read once.
  std::map<Hash128, std::optional<Problem>> results_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::verify
