#pragma once

// Private to this folder: an object store behind one of Arrow's file systems.

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/object/object_service.h"
#include "io/store_settings.h"

namespace arrow {
class Status;
namespace fs {
class FileSystem;
}
}  // namespace arrow

namespace icekeel::io {

struct CloudPlace {
  /// Locations with the same one share a file system.
  std::string account;
  /// "bucket/key", as Arrow takes it.
  std::string path;
};

/// What sets one cloud apart.
struct CloudDriver {
  std::string name;
  /// What to try when access is denied.
  std::string advice;
  std::function<CloudPlace(std::string_view location)> locate;
  /// `vended` is what a catalog lends, which beats the user's own credentials; or empty.
  std::function<std::shared_ptr<arrow::fs::FileSystem>(const std::string& account, const Properties& vended)>
      connect;
  /// Whether an object is emptied as soon as a new version is begun.
  bool truncates_first = false;
  /// Whether a delete locks its folder, so that a second one there would only wait and ask again.
  bool locks_folders = false;
  /// Whether Arrow reads and sets the KMS key of an object.
  bool has_kms_keys = false;
};

std::shared_ptr<const ObjectService> make_arrow_service(CloudDriver driver, const StoreSettings& settings);

/// For a setting that Arrow refuses.
void check_cloud_setting(const arrow::Status& status);

}  // namespace icekeel::io
