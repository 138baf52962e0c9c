#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/value.h"
#include "rows/batch.h"

namespace icekeel {

/// The count of some rows, and the sum of their 128-bit hashes, so their order does not matter. A hash takes
/// in every value with its field id, and every null. It guards against bugs, not against an adversary.
struct RowDigest {
  std::int64_t rows = 0;
  __extension__ unsigned __int128 sum = 0;

  RowDigest& operator+=(const RowDigest& other) {
    rows += other.rows;
    sum += other.sum;
    return *this;
  }
  bool operator==(const RowDigest&) const = default;
};

/// With `first_number`, each row's hash takes in its number too, and order does matter.
RowDigest digest_rows(const std::vector<Field>& fields, const Batch& batch,
                      std::optional<std::int64_t> first_number = {});

std::string to_hex(const RowDigest& digest);

}  // namespace icekeel
