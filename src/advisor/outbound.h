#pragma once

// Truncates and redacts a tool's output before it leaves the machine.

#include <map>
#include <string>

#include "base/json/fwd.h"
#include "base/units.h"

namespace icekeel::advisor {

constexpr std::size_t max_output_bytes = 16 * kib;

/// Truncates strings and lists, ever shorter, until the output fits in `max_output_bytes`. Each cut is
/// marked.
Json bounded(const Json& output);

/// Replaces each partition value and path with a stable alias, such as "<path-1>".
class Redactor {
 public:
  Json mask(Json output);
  std::string mask_text(std::string text);
  std::string mask_path(const std::string& path) { return alias_of(path, "path"); }
  /// Restores the real values in a model's reply, which stays on this machine.
  std::string unmask(std::string text) const;

 private:
  /// Orders strings longest first, so that a path is masked before any prefix of it.
  struct LongerFirst {
    bool operator()(const std::string& a, const std::string& b) const {
      return a.size() != b.size() ? a.size() > b.size() : a < b;
    }
  };

  std::string alias_of(const std::string& secret, std::string_view kind);
  void learn(Json& json, std::string_view key);
  void mask_texts(Json& json);

  std::map<std::string, std::string, LongerFirst> aliases_;
};

}  // namespace icekeel::advisor
