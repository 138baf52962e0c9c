#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/json/fwd.h"

namespace icekeel::advisor {

/// Something in an answer that rests on the model's word alone.
struct UnsupportedClaim {
  /// "link", "command" or "figure".
  std::string kind;
  std::string text;

  bool operator==(const UnsupportedClaim&) const = default;
};

/// All that a model has been told, to hold its answer against.
class Evidence {
 public:
  void add_output(const Json& output);
  /// Its figures may be repeated; its links and commands are no more trusted for that.
  void add_question(std::string_view question) { add_figures(question); }

  /// In the order of the kinds, and each once. A figure may be rounded, and in any unit.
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
