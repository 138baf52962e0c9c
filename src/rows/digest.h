#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/hash.h"
#include "format/values/value.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// A checksum of rows: their count, and the sum of their 128-bit hashes. A row's hash covers every value with
/// its field id, so a null shows as the lack of one. It guards against bugs, not against an adversary, and
/// compares only within one machine.
struct RowDigest {
  std::int64_t rows = 0;
  /// This sum does not depend on the order of the rows.
  __extension__ unsigned __int128 sum = 0;
  /// The sum of each hash times its row's number.
  __extension__ unsigned __int128 by_place = 0;

  /// `other`'s rows come after these.
  RowDigest& operator+=(const RowDigest& other) {
    by_place += other.by_place + (other.sum * rows);
    rows += other.rows;
    sum += other.sum;
    return *this;
  }
  bool has_same_rows(const RowDigest& other) const { return rows == other.rows && sum == other.sum; }
  /// Whether both digests cover the same rows in the same order.
  bool operator==(const RowDigest&) const = default;
};

/// The hash of each row.
std::vector<Hash128> hash_rows(const std::vector<Field>& fields, const Batch& batch);

RowDigest digest_rows(const std::vector<Field>& fields, const Batch& batch);

std::string to_hex(const RowDigest& digest);

}  // namespace icekeel::rows
