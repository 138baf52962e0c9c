#include "io/gcs/gcs_service.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/io_util.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "base/mutex.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "io/gcs/gcs_connection.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

using arrow::fs::FileInfo;
using arrow::fs::FileSystem;

/// A file up to this size is buffered until it is closed, so an abandoned file costs no request.
constexpr std::int64_t buffered_upload_bytes = 8 * mib;

/// Arrow does not expose the status code, only the message of Google's library.
bool says_denied(std::string_view message) {
  return message.contains("UNAUTHENTICATED") || message.contains("PERMISSION_DENIED") ||
         message.contains("OAuth2 access token");
}

/// "bucket/key", as Arrow takes it.
std::string path_of(std::string_view location) {
  const std::string_view path = location.substr(std::min(location.size(), scheme_of(location).size() + 3));
  if (!location.contains("://") || path.empty() || path.starts_with('/'))
    throw Error(ErrorKind::invalid, "the location does not name a bucket",
                "A GCS location is gs://BUCKET/KEY.");
  return std::string(path);
}

void check(const arrow::Status& status) {
  if (status.ok()) return;
  const std::string& message = status.message();
  const int code = arrow::internal::ErrnoFromStatus(status);
  // Check this first, because a missing token server must not be reported as a missing file.
  if (code == EACCES || says_denied(message)) throw Error(ErrorKind::denied, message);
  if (code == ENOENT) throw Error(ErrorKind::not_found, "no such file");
  throw Error(ErrorKind::io, message);
}

template <typename Held>
Held take(arrow::Result<Held> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

ObjectInfo object_of(const FileInfo& info) {
  ObjectInfo object{.name = info.base_name(), .is_folder = info.IsDirectory()};
  if (object.is_folder) return object;
  // If a missing time were read as 1970, the file would look old enough to be an orphan.
  if (info.mtime() == arrow::fs::kNoTime || info.size() < 0)
    throw Error(ErrorKind::io, fmt::format("the store gives no size or time for {}", object.name));
  object.size_bytes = info.size();
  object.modified_ms = std::chrono::floor<std::chrono::milliseconds>(info.mtime().time_since_epoch()).count();
  return object;
}

constexpr const char* kms_key_name = "kmsKeyName";

std::shared_ptr<arrow::io::OutputStream> start_object(FileSystem& files, const std::string& path,
                                                      const KmsKey& key) {
  return take(files.OpenOutputStream(
      path, key.empty() ? nullptr : arrow::key_value_metadata({kms_key_name}, {key.id})));
}

void write_whole(FileSystem& files, const std::string& path, std::string_view bytes, const KmsKey& key = {}) {
  const auto stream = start_object(files, path, key);
  if (!bytes.empty()) check(stream->Write(bytes));
  check(stream->Close());
}

/// The file systems of one store, and the translation of their failures into errors.
class GcsClient {
 public:
  explicit GcsClient(const StoreSettings& settings)
      : own_(settings.properties), vend_(settings.delegation.credentials), events_(settings.events) {}

  /// Calls `body` with a file system and a path. Calls it again if vended credentials were rejected and have
  /// been refreshed.
  void run(std::string_view verb, std::string_view location,
           const std::function<void(FileSystem&, const std::string&)>& body) const {
    const std::string path = path_of(location);
    events_.trace(fmt::format("GCS: {} {}", verb, location));
    const Properties vended = vend_ ? vend_(location, nullptr) : Properties();
    try {
      return explained(verb, [&] { body(*connect(vended), path); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied || vended.empty()) throw;
      const Properties renewed = vend_(location, &vended);
      if (renewed == vended) throw;
      explained(verb, [&] { body(*connect(renewed), path); });
    }
  }

  void explained(std::string_view verb, const std::function<void()>& body) const {
    try {
      body();
    } catch (const std::exception&) {
      const Error error = current_error();
      const std::string said = replace_all(replace_all(error.what(), "\r", ""), "\n", " ");
      if (error.kind() == ErrorKind::denied || says_denied(said)) {
        throw Error(ErrorKind::denied,
                    fmt::format("access denied: GCS refuses to {} the file ({})", verb, said),
                    "Run `gcloud auth application-default login`, or check gcs.oauth2.token. Reading needs "
                    "the role Storage Object Viewer, and repairing Storage Object User.");
      }
      if (error.kind() == ErrorKind::usage || error.kind() == ErrorKind::not_found) throw;
      throw Error(ErrorKind::io, fmt::format("GCS did not {} the file: {}", verb, said));
    }
  }

  void remove(std::string_view location) const {
    try {
      run("delete", location,
          [](FileSystem& files, const std::string& path) { check(files.DeleteFile(path)); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) throw;
    }
  }

  void discard(std::string_view location) const noexcept {
    try {
      remove(location);
    } catch (const std::exception& error) {
      events_.trace(fmt::format("{} is left as an orphan: {}", location, error.what()));
    }
  }

 private:
  /// Vended credentials override the user's own.
  std::shared_ptr<FileSystem> connect(Properties vended) const {
    const MutexLock lock(mutex_);
    std::shared_ptr<FileSystem>& files = connected_[vended];
    vended.insert_range(own_);
    if (!files) files = connect_to_gcs(vended);
    return files;
  }

  Properties own_;
  decltype(Delegation::credentials) vend_;
  Events events_;
  mutable Mutex mutex_;
  /// By vended credentials.
  mutable std::map<Properties, std::shared_ptr<FileSystem>> connected_ GUARDED_BY(mutex_);
};

class GcsOutput final : public OutputFile {
 public:
  GcsOutput(std::shared_ptr<const GcsClient> client, std::string location, KmsKey key = {})
      : client_(std::move(client)), location_(std::move(location)), key_(std::move(key)) {}
  GcsOutput(const GcsOutput&) = delete;
  GcsOutput& operator=(const GcsOutput&) = delete;
  /// Arrow completes a stream when it is destroyed, so the partial file must be deleted.
  ~GcsOutput() override {
    if (!stream_) return;
    stream_.reset();
    client_->discard(location_);
  }

  void append(std::string_view bytes) override {
    held_ += bytes;
    if (std::ssize(held_) < buffered_upload_bytes) return;
    if (!stream_) {
      client_->run("write", location_, [&](FileSystem& files, const std::string& path) {
        stream_ = start_object(files, path, key_);
      });
    }
    client_->explained("write", [&] { check(stream_->Write(held_)); });
    held_.clear();
  }

  void close() override {
    if (!stream_) {
      return client_->run("write", location_, [&](FileSystem& files, const std::string& path) {
        write_whole(files, path, held_, key_);
      });
    }
    client_->explained("write", [&] {
      if (!held_.empty()) check(stream_->Write(held_));
      check(stream_->Close());
    });
    stream_.reset();
  }

 private:
  std::shared_ptr<const GcsClient> client_;
  std::string location_;
  KmsKey key_;
  std::string held_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

class GcsService final : public ObjectService {
 public:
  explicit GcsService(std::shared_ptr<const GcsClient> client) : client_(std::move(client)) {}

  FetchedRange get(std::string_view location, std::optional<std::int64_t> offset,
                   std::int64_t length) const override {
    FetchedRange range;
    client_->run("read", location, [&](FileSystem& files, const std::string& path) {
      const auto file = take(files.OpenInputFile(path));
      range.object_bytes = take(file->GetSize());
      range.offset = offset.value_or(std::max<std::int64_t>(range.object_bytes - length, 0));
      const std::int64_t wanted = std::clamp<std::int64_t>(range.object_bytes - range.offset, 0, length);
      range.bytes.resize(wanted);
      if (wanted > 0 && take(file->ReadAt(range.offset, wanted, range.bytes.data())) != wanted)
        throw Error(ErrorKind::io, "the store sent fewer bytes than were requested");
    });
    return range;
  }

  std::optional<ObjectInfo> head(std::string_view location) const override {
    const FileInfo info = look_at(location);
    return info.IsFile() ? std::optional(object_of(info)) : std::nullopt;
  }

  bool has_folder(std::string_view folder) const override {
    return look_at(without_last_slash(folder)).IsDirectory();
  }

  std::vector<ObjectInfo> list(std::string_view folder) const override {
    std::vector<FileInfo> found;
    client_->run("list", without_last_slash(folder), [&](FileSystem& files, const std::string& path) {
      arrow::fs::FileSelector selector;
      selector.base_dir = path;
      selector.allow_not_found = true;
      // Arrow shows a folder only if it has a marker object, so folders are inferred from a recursive
      // listing.
      selector.recursive = true;
      found = take(files.GetFileInfo(selector));
      for (FileInfo& info : found) {
        const auto slash = info.path().find('/', path.size() + 1);
        if (slash != std::string::npos)
          info = FileInfo(info.path().substr(0, slash), arrow::fs::FileType::Directory);
      }
    });
    std::set<std::string> folders;
    std::vector<ObjectInfo> objects;
    for (const FileInfo& info : found) {
      if (info.IsDirectory() && !info.base_name().empty() && folders.insert(info.base_name()).second)
        objects.push_back(object_of(info));
    }
    for (const FileInfo& info : found) {
      // Some tools mark a folder with an empty object of its name.
      if (info.IsFile() && (info.size() != 0 || !folders.contains(info.base_name())))
        objects.push_back(object_of(info));
    }
    return objects;
  }

  /// Arrow cannot stop after one page.
  std::optional<std::vector<ObjectInfo>> list_few(std::string_view /*folder*/) const override {
    return std::nullopt;
  }

  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return std::make_unique<GcsOutput>(client_, std::string(location));
  }

  KmsKey kms_key_of(std::string_view location) const override {
    std::string name;
    try {
      client_->run("look at", location, [&](FileSystem& files, const std::string& path) {
        const auto metadata = take(take(files.OpenInputFile(path))->ReadMetadata());
        name = metadata ? metadata->Get(kms_key_name).ValueOr("") : "";
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) throw;
    }
    // An existing object reports a version of its KMS key, but a new object must name the key without a
    // version.
    return {.id = name.substr(0, name.find("/cryptoKeyVersions/"))};
  }

  std::unique_ptr<OutputFile> create_encrypted(std::string_view location, const KmsKey& key) const override {
    return std::make_unique<GcsOutput>(client_, std::string(location), key);
  }

  void put(std::string_view location, std::string_view bytes) const override {
    client_->run("write", location,
                 [&](FileSystem& files, const std::string& path) { write_whole(files, path, bytes); });
  }

  bool put_if_absent(std::string_view /*location*/, std::string_view /*bytes*/) const override {
    throw Error(ErrorKind::unsupported,
                "icekeel has no conditional write on GCS, so two writers could overwrite each other",
                "Keep the table in a catalog: see `icekeel register --help`.");
  }

  bool copy(std::string_view from, std::string_view to) const override {
    if (const KmsKey key = kms_key_of(from); !key.empty()) {
      copy_under_key(from, to, key);
      return true;
    }
    try {
      client_->run("copy", to, [&](FileSystem& files, const std::string& path) {
        check(files.CopyFile(path_of(from), path));
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied && !head(from)) return false;
      // In that case the missing thing is the destination bucket.
      if (error.kind() == ErrorKind::not_found)
        throw Error(ErrorKind::io, fmt::format("{} cannot be made", to));
      throw;
    }
    return true;
  }

  std::vector<std::optional<Error>> remove(std::span<const std::string> locations) const override {
    std::vector<std::optional<Error>> failures;
    const auto attempt = [&](std::size_t i) -> std::optional<Error> {
      try {
        client_->remove(locations[i]);
        return std::nullopt;
      } catch (const Error& error) {
        return error;
      }
    };
    waiting_workers().map_in_order(locations.size(), attempt, [&](std::size_t, std::optional<Error> failure) {
      failures.push_back(std::move(failure));
    });
    return failures;
  }

  std::optional<bool> keeps_versions(std::string_view /*location*/) const override { return std::nullopt; }

 private:
  /// Arrow's own copy uses the bucket's default KMS key, so the bytes are copied through this process.
  void copy_under_key(std::string_view from, std::string_view to, const KmsKey& key) const {
    GcsOutput copy(client_, std::string(to), key);
    for (std::int64_t offset = 0;; offset += buffered_upload_bytes) {
      const FetchedRange part = get(from, offset, buffered_upload_bytes);
      copy.append(part.bytes);
      if (offset + buffered_upload_bytes >= part.object_bytes) return copy.close();
    }
  }

  static std::string_view without_last_slash(std::string_view folder) {
    return folder.substr(0, folder.size() - (folder.ends_with('/') ? 1 : 0));
  }

  FileInfo look_at(std::string_view location) const {
    FileInfo info;
    client_->run("look at", location,
                 [&](FileSystem& files, const std::string& path) { info = take(files.GetFileInfo(path)); });
    return info;
  }

  std::shared_ptr<const GcsClient> client_;
};

}  // namespace

std::shared_ptr<const ObjectService> make_gcs_service(const StoreSettings& settings) {
  return std::make_shared<GcsService>(std::make_shared<GcsClient>(settings));
}

}  // namespace icekeel::io
