#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace icekeel::layout {

/// Longer statements and records are skipped. Athena allows 256 KiB of SQL, and Trino a million characters.
constexpr std::size_t max_statement_bytes = mib;
constexpr std::size_t max_record_bytes = 64 * mib;

/// One statement of a query log. A log that holds only filters gives a SELECT that has them.
struct LoggedQuery {
  std::string sql;
  /// The SQL text for each `?`, in order, if the log has it.
  std::vector<std::string> parameters;
  /// The namespace of tables that are named without one; empty if unknown.
  std::string default_namespace;
  std::optional<std::int64_t> time_ms;
  /// Its literals were replaced by Iceberg's `ExpressionUtil.sanitize`.
  bool is_masked = false;
};

/// Receives what a log holds.
struct LogSink {
  std::function<void(LoggedQuery)> query;
  /// An entry that cannot be used. The reason is our own text, and never quotes the log.
  std::function<void(std::string_view reason)> skip;
};

/// Gives the next piece of a text, and an empty one at its end.
using TextSource = std::function<std::string()>;

}  // namespace icekeel::layout
