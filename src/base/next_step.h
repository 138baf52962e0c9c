#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace icekeel::inline base {

/// Calls `body`, and gives `next_step` to any Error of that kind which has none of its own.
template <typename Body>
decltype(auto) with_next_step(ErrorKind kind, const std::string& next_step, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (Error& error) {
    if (error.kind() == kind && error.next_step().empty()) error.set_next_step(next_step);
    throw;
  }
}

}  // namespace icekeel::inline base
