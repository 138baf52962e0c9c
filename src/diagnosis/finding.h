#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/invocation.h"
#include "base/json/box.h"

namespace icekeel::diagnosis {

/// How urgent a finding is.
enum class Severity : std::uint8_t { low, medium, high };

std::string_view to_string(Severity severity);
std::optional<Severity> parse_severity(std::string_view text);

/// One problem that `doctor` reports about a table.
struct Finding {
  /// Stable: users' scripts match on it. docs/diagnosis/findings.md lists them.
  std::string id;
  Severity severity = Severity::low;
  /// What is wrong.
  std::string summary;
  /// Why, and what to change.
  std::string advice;
  JsonBox evidence;
  /// A shell command that fixes the problem, or that prints the SQL statements that do.
  std::string command;
  /// What the problem costs, in a sentence. Empty unless the table is on an object store and it has a price.
  std::string cost;
};

}  // namespace icekeel::diagnosis
