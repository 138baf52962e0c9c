#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel {

struct ObjectInfo {
  /// Within its folder.
  std::string name;
  bool is_folder = false;
  bool is_link = false;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
};

/// Where files are kept. Every method may be called from many threads at once.
///
/// Errors give the cause but not the location, which the caller names along with what the file is for.
class Store {
 public:
  virtual ~Store() = default;

  /// The whole file. Throws `not_found` if it is missing, and `invalid` if it is over `max_bytes`.
  virtual std::string read(std::string_view location, std::int64_t max_bytes) const = 0;

  /// Nothing if there is no such file or folder.
  virtual std::optional<ObjectInfo> stat(std::string_view location) const = 0;

  /// A folder's own files and folders, by name. Empty if there is no such folder.
  virtual std::vector<ObjectInfo> list(std::string_view folder) const = 0;

  /// Text that changes when the file does, for cache keys. Empty where finding out would cost a request.
  virtual std::string fingerprint(std::string_view location) const = 0;
};

}  // namespace icekeel
