#pragma once

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/limits.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::table {

/// A count of files, with their total bytes and records.
struct Tally {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::int64_t records = 0;

  Tally& operator+=(const Tally& other) {
    files += other.files;
    bytes += other.bytes;
    records += other.records;
    return *this;
  }

  /// Adds unvalidated figures from a manifest. Once the grand total has passed this check, no subtotal can
  /// overflow.
  void add_checked(const Tally& other) {
    *this += other;
    if (bytes > limits::magnitude || records > limits::magnitude) [[unlikely]] {
      fail_invalid("its files add up to an impossible number of bytes or rows");
    }
  }

  bool operator==(const Tally&) const = default;
};

/// Returns the tally of one file. An unknown row count adds no records.
inline Tally tally_of(const ContentFile& file) {
  return {1, file.size_bytes, std::max<std::int64_t>(file.record_count, 0)};
}

}  // namespace icekeel::table
