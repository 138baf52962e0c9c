#pragma once

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/limits.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::table {

/// How many files, and what they hold.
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

  /// For figures straight from a manifest. Once their grand total has passed this, no subtotal overflows.
  void add_checked(const Tally& other) {
    *this += other;
    if (bytes > limits::magnitude || records > limits::magnitude) [[unlikely]] {
      fail_invalid("its files add up to an impossible number of bytes or rows");
    }
  }

  bool operator==(const Tally&) const = default;
};

/// One file. A count of rows that is unknown adds none.
inline Tally tally_of(const ContentFile& file) {
  return {1, file.size_bytes, std::max<std::int64_t>(file.record_count, 0)};
}

}  // namespace icekeel::table
