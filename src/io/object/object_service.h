#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.h"

namespace icekeel::io {

/// A byte range of an object, with the object's total size.
struct FetchedRange {
  std::int64_t offset = 0;
  /// Fewer than were asked for only at the end of the object.
  std::string bytes;
  std::int64_t object_bytes = 0;
};

/// The requests that one kind of object store supports. `make_object_store` hides their latency. Each method
/// is thread-safe, retries transient failures, and throws as `Store` does.
class ObjectService {
 public:
  virtual ~ObjectService() = default;

  /// Fetches `length` bytes, at least one, from `offset`. Without an offset, fetches the last `length` bytes.
  virtual FetchedRange get(std::string_view location, std::optional<std::int64_t> offset,
                           std::int64_t length) const = 0;
  /// Finds only objects, never folders.
  virtual std::optional<ObjectInfo> head(std::string_view location) const = 0;
  virtual bool has_folder(std::string_view folder) const = 0;
  /// Returns the entries in any order. Folder markers are not listed as files.
  virtual std::vector<ObjectInfo> list(std::string_view folder) const = 0;
  /// As `list`, but it may stop once it has more than `enough`.
  virtual std::vector<ObjectInfo> list_first(std::string_view folder, std::size_t /*enough*/) const {
    return list(folder);
  }
  /// Every file below `folder`, named by its path from there, if one request can give them all.
  virtual std::optional<std::vector<ObjectInfo>> list_few(std::string_view folder) const = 0;

  /// The object does not appear until the file is closed.
  virtual std::unique_ptr<OutputFile> create(std::string_view location) const = 0;
  /// These two behave like the `Store` methods of the same names.
  virtual KmsKey kms_key_of(std::string_view /*location*/) const { return {}; }
  virtual std::unique_ptr<OutputFile> create_encrypted(std::string_view location,
                                                       const KmsKey& /*key*/) const {
    return create(location);
  }
  virtual void put(std::string_view location, std::string_view bytes) const = 0;
  /// Throws `unsupported` if the service cannot promise that only one caller wins.
  virtual bool put_if_absent(std::string_view location, std::string_view bytes) const = 0;
  /// Makes a server-side copy that keeps the encryption, and may overwrite. Returns false if the source does
  /// not exist.
  virtual bool copy(std::string_view from, std::string_view to) const = 0;
  /// As `Store::remove_all`.
  virtual std::vector<std::optional<Error>> remove(std::span<const std::string> locations) const = 0;
  /// As `Store::keeps_versions`.
  virtual std::optional<bool> keeps_versions(std::string_view location) const = 0;
  virtual Restrictions restrictions(std::string_view /*folder*/) const { return {}; }
};

std::shared_ptr<const Store> make_object_store(std::shared_ptr<const ObjectService> service);

}  // namespace icekeel::io
