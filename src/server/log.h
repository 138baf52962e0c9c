#pragma once

#include <functional>
#include <string_view>

#include "base/error.h"

namespace icekeel::server {

/// The server's log callbacks. Both may be called from any thread.
struct ServerLog {
  std::function<void(std::string_view text)> info;
  /// `table` is empty if the error is not one table's.
  std::function<void(const Error& error, std::string_view table)> error;
};

}  // namespace icekeel::server
