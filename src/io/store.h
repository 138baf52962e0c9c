#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace icekeel::io {

/// A file or folder in a listing.
struct ObjectInfo {
  /// The name within its folder.
  std::string name;
  bool is_folder = false;
  bool is_link = false;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
};

/// A range of bytes in a file.
struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

/// A file's location and expected size.
struct SizedFile {
  std::string location;
  /// The size that a manifest gives, which may be wrong.
  std::int64_t size_bytes = 0;
};

/// The key with which a store encrypts an object, and which its readers must be allowed to use.
struct KmsKey {
  /// The store's name for the algorithm, such as "aws:kms".
  std::string algorithm;
  /// Empty if the object needs no such key.
  std::string id;

  bool empty() const { return id.empty(); }
  auto operator<=>(const KmsKey&) const = default;
};

/// A handle that keeps prefetching going for as long as it is held.
using ReadAhead = std::shared_ptr<void>;

/// A file open for random access. Thread-safe.
class InputFile {
 public:
  virtual ~InputFile() = default;

  /// The real size, which a manifest may have wrong.
  virtual std::int64_t size() const = 0;
  /// Returns how many bytes were read: fewer than asked for only at the end of the file.
  virtual std::int64_t read_at(std::int64_t offset, std::span<char> into) const = 0;
  /// A hint that each of these will soon be read once, from its start to its end.
  virtual void will_read(std::span<const ByteRange> /*ranges*/) const {}
};

/// A new file, written from start to end by one thread at a time.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Once this returns, the file survives a power cut, and a commit may name it.
  virtual void close() = 0;
};

/// What a store will not do in a table's folder, whoever asks. A permission that only this caller lacks is
/// not among these. Each member is a clause that gives the reason, and is empty if the store does that work.
struct Restrictions {
  std::string listing;
  std::string copying;
  std::string deleting;
};

/// The result of `Store::move`.
enum class MoveOutcome : std::uint8_t {
  moved,
  /// There is nothing to move.
  missing,
  /// Another file has the new name. Both are left as they are.
  taken,
};

/// Storage for files, like Iceberg's `FileIO` with listing and moves added. Every method is thread-safe.
///
/// Errors give the cause but not the location. The caller adds the location, along with the file's role.
class Store {
 public:
  virtual ~Store() = default;

  /// The whole file. Throws `not_found` if it is missing, and `invalid` if it is over `max_bytes`.
  virtual std::string read(std::string_view location, std::int64_t max_bytes) const = 0;
  virtual std::unique_ptr<InputFile> open(std::string_view location) const = 0;
  /// Like `open`, but makes fewer requests if `expected_bytes` is about right.
  virtual std::unique_ptr<InputFile> open_sized(std::string_view location,
                                                std::int64_t /*expected_bytes*/) const {
    return open(location);
  }
  /// A hint that these files will soon be opened, in about this order.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a store that acts on the hint keeps them.
  virtual ReadAhead read_ahead(std::vector<SizedFile> /*files*/) const { return {}; }

  /// Nothing if there is no such file or folder.
  virtual std::optional<ObjectInfo> stat(std::string_view location) const = 0;

  /// A folder's own files and folders, by name. Empty if there is no such folder.
  virtual std::vector<ObjectInfo> list(std::string_view folder) const = 0;
  /// As `list`, but it may stop once it has more than `enough`.
  virtual std::vector<ObjectInfo> list_first(std::string_view folder, std::size_t /*enough*/) const {
    return list(folder);
  }
  /// Lists a folder during a recursive walk. Where it saves requests, the result has the files of the
  /// subfolders instead of the subfolders, with slashes in their names.
  virtual std::vector<ObjectInfo> list_deep(std::string_view folder) const { return list(folder); }

  /// As `list`, but in no order and without sizes and times. Nothing where that would be no quicker.
  virtual std::optional<std::vector<ObjectInfo>> list_names(std::string_view /*folder*/) const {
    return std::nullopt;
  }

  /// Whether calls for this location go over the network.
  virtual bool is_remote(std::string_view /*location*/) const { return false; }
  /// Whether a deleted file is kept as a noncurrent version, and is still billed. Returns nothing if that is
  /// unknown.
  virtual std::optional<bool> keeps_versions(std::string_view /*location*/) const { return false; }

  /// This may ask a catalog's remote signer, and changes nothing.
  virtual Restrictions restrictions(std::string_view /*folder*/) const { return {}; }

  /// Empty if the file has none, or is missing.
  virtual KmsKey kms_key_of(std::string_view /*location*/) const { return {}; }

  /// Text that changes when the file does, for cache keys. Empty where finding out would cost a request.
  virtual std::string fingerprint(std::string_view location) const = 0;

  /// Returns the canonical form of a location, after applying `--remap` and following links. The location
  /// need not exist. Use the result for comparing, never for recording.
  virtual std::string resolve(std::string_view location) const = 0;

  /// Creates a file, whose name must be unique. Never overwrites. Folders are created as needed.
  virtual std::unique_ptr<OutputFile> create(std::string_view location) const = 0;
  /// Like `create`, but encrypts with a key from `kms_key_of`, unless the store's settings name a key for new
  /// files.
  virtual std::unique_ptr<OutputFile> create_encrypted(std::string_view location,
                                                       const KmsKey& /*key*/) const {
    return create(location);
  }
  /// Writes the file atomically, or returns false if it already exists. Exactly one of several concurrent
  /// callers wins. After an exception, the file may or may not exist.
  virtual bool put_if_absent(std::string_view location, std::string_view bytes) const = 0;
  /// Writes the file atomically, replacing any existing file.
  virtual void put(std::string_view location, std::string_view bytes) const = 0;
  /// Succeeds if the file is already gone.
  virtual void remove(std::string_view location) const = 0;
  /// Deletes the files in as few requests as possible, in no particular order. Returns each file's failure,
  /// if it had one.
  virtual std::vector<std::optional<Error>> remove_all(std::span<const std::string> locations) const;
  /// Never overwrites, and creates folders as needed. After a kill or a power cut, the complete file exists
  /// under one or both names; `sync` makes the move durable. The file keeps its encryption.
  virtual MoveOutcome move(std::string_view from, std::string_view to) const = 0;
  /// Once this returns, the moves into `folder` survive a power cut.
  virtual void sync(std::string_view folder) const = 0;
  /// Does nothing to a folder that holds anything.
  virtual void remove_empty_folder(std::string_view folder) const = 0;
};

}  // namespace icekeel::io
