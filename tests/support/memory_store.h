#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "io/store.h"

namespace icekeel {

/// Files in a map. It has no folders.
class MemoryStore final : public Store {
 public:
  std::map<std::string, std::string, std::less<>> files;

  std::string read(std::string_view location, std::int64_t /*max_bytes*/) const override {
    const auto found = files.find(location);
    if (found == files.end()) throw Error(ErrorKind::not_found, "no such file");
    return found->second;
  }
  std::optional<ObjectInfo> stat(std::string_view location) const override {
    const auto found = files.find(location);
    if (found == files.end()) return std::nullopt;
    return ObjectInfo{.size_bytes = std::ssize(found->second)};
  }
  std::vector<ObjectInfo> list(std::string_view /*folder*/) const override { return {}; }
  std::string fingerprint(std::string_view /*location*/) const override { return {}; }
};

}  // namespace icekeel
