#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json/json.h"

namespace icekeel::lab {

/// Throws a usage error for a mistake in a spec.
[[noreturn]] void fail_spec(std::string cause, std::string next_step = {});

/// A string as it is, and a number or boolean as JSON spells it.
std::string scalar_text(const Json& json);

/// One JSON object of a spec, whose errors name the key. A key that is null counts as absent.
class SpecObject {
 public:
  /// `json` must outlive it.
  explicit SpecObject(const Json& json);

  /// Refuses any other key, with a suggestion: a misspelt key would otherwise be quietly ignored.
  void allow(std::vector<std::string> keys) const;
  void require(const std::string& key) const;

  /// Null if it is absent.
  const Json* find(const std::string& key) const;
  std::optional<std::string> text(const std::string& key) const;
  /// The index of the key's value in `names`.
  std::optional<std::size_t> one_of(const std::string& key, const std::vector<std::string>& names) const;
  /// Reads an integer, written as a number or a string.
  std::optional<std::int64_t> whole(const std::string& key, std::int64_t least, std::int64_t most) const;
  std::optional<double> number(const std::string& key, double least, double most) const;
  bool flag(const std::string& key) const;

  /// `reader(value)` with the key as the context of its errors. The key is required.
  template <typename Reader>
  auto read(const std::string& key, Reader reader) const {
    require(key);
    return with_context(key, [&] { return reader(*find(key)); });
  }

  /// Calls `reader(item)` for each item of a list that is required, and not empty.
  template <typename Reader>
  void each(const std::string& key, Reader reader) const {
    for (std::size_t i = 0; const Json& item : list(key))
      with_context(fmt::format("{}[{}]", key, i++), [&] { reader(item); });
  }

  const Json& list(const std::string& key) const;

 private:
  const Json& json_;
};

}  // namespace icekeel::lab
