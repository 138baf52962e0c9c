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

/// A location in cloud storage, split into its account and its path.
struct CloudLocation {
  /// Locations with the same account share a file system.
  std::string account;
  /// "bucket/key", as Arrow takes it.
  std::string path;
};

/// The behaviour that is specific to one cloud provider.
struct CloudDriver {
  std::string name;
  /// What to try when access is denied.
  std::string advice;
  std::function<CloudLocation(std::string_view location)> locate;
  /// `vended` holds the catalog's vended credentials, which override the user's own. It is empty if there are
  /// none.
  std::function<std::shared_ptr<arrow::fs::FileSystem>(const std::string& account, const Properties& vended)>
      connect;
  /// Whether an object is emptied as soon as a new version is begun.
  bool truncates_first = false;
  /// Whether a delete locks its folder, so that a concurrent delete there would only wait and retry.
  bool locks_folders = false;
  /// Whether Arrow reads and sets the KMS key of an object.
  bool has_kms_keys = false;
};

std::shared_ptr<const ObjectService> make_arrow_service(CloudDriver driver, const StoreSettings& settings);

/// Throws if `status` shows that Arrow rejected a setting.
void check_cloud_setting(const arrow::Status& status);

}  // namespace icekeel::io
