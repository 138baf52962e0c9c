#pragma once

// Arrow's statuses as our exceptions, and back.

#include <arrow/result.h>
#include <arrow/status.h>

#include <utility>

namespace icekeel::rows {

[[noreturn]] void throw_status(const arrow::Status& status);

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw_status(status);
}

template <typename T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Wraps the exception being handled in a status, for code that Arrow calls. `check` rethrows the original
/// exception.
arrow::Status current_status();

}  // namespace icekeel::rows
