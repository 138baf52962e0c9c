#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/json/fwd.h"

namespace icekeel::advisor {

/// A link, command or figure in a model's answer that no tool output supports.
struct UnsupportedClaim {
  /// "link", "command" or "figure".
  std::string kind;
  std::string text;

  bool operator==(const UnsupportedClaim&) const = default;
};

/// Everything that a model has been told, which its answer is checked against.
class Evidence {
 public:
  void add_output(const Json& output);
  /// The answer may repeat the question's figures, but its links and commands do not become trusted.
  void add_question(std::string_view question) { add_figures(question); }

  /// Returns each claim once, ordered by kind. A figure counts as supported even if it is rounded, or in
  /// another unit.
  std::vector<UnsupportedClaim> unsupported_claims_in(std::string_view answer) const;

 private:
  void add_figures(std::string_view text);
  bool knows_command(const std::string& command, bool is_code) const;

  std::set<double> figures_;
  /// Shares and ratios, which alone can back a "%" or an "x".
  std::set<double> ratios_;
  std::set<std::string> commands_;
};

}  // namespace icekeel::advisor
