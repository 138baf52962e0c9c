#include "io/azure/azure_service.h"

#include <azure/storage/blobs/block_blob_client.hpp>
#include <azure/storage/common/storage_exception.hpp>
#include <chrono>
#include <set>

#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "io/azure/azure_client.h"
#include "io/base64.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

namespace blobs = Azure::Storage::Blobs;
using Azure::Core::Http::HttpStatusCode;
using Azure::Storage::StorageException;
using Container = blobs::BlobContainerClient;

/// A blob may have 50,000 blocks, so this allows 390 GiB.
constexpr std::int64_t block_bytes = 8 * mib;

Azure::Core::IO::MemoryBodyStream body_of(std::string_view bytes) {
  return Azure::Core::IO::MemoryBodyStream(
      reinterpret_cast<const std::uint8_t*>(std::to_address(bytes.begin())), bytes.size());
}

std::int64_t epoch_ms_of(const Azure::DateTime& time) {
  return std::chrono::floor<std::chrono::milliseconds>(
             static_cast<std::chrono::system_clock::time_point>(time).time_since_epoch())
      .count();
}

/// A hierarchical namespace, and Hadoop's driver, show a folder as an empty blob with this metadata.
bool marks_folder(const Azure::Storage::Metadata& metadata) {
  const auto found = metadata.find("hdi_isfolder");
  return found != metadata.end() && lowercase(found->second) == "true";
}

std::string prefix_of(const std::string& key) {
  return key.empty() || key.ends_with('/') ? key : key + "/";
}

/// Blocks that are never committed show in no listing, and Azure drops them after a week.
class BlobOutput final : public OutputFile {
 public:
  BlobOutput(std::shared_ptr<const AzureClient> client, std::string_view location,
             std::string encryption_scope)
      : client_(std::move(client)), location_(location), scope_(std::move(encryption_scope)) {}

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (std::ssize(waiting_) == block_bytes) stage_block();
      const std::size_t taken = std::min<std::size_t>(bytes.size(), block_bytes - waiting_.size());
      waiting_ += bytes.substr(0, taken);
      bytes.remove_prefix(taken);
    }
  }

  void close() override {
    if (has_failed_) throw Error(ErrorKind::io, "the upload has already failed");
    if (!block_ids_.empty()) stage_block();
    const auto finish = [&](const Container& container, const std::string& key) {
      auto body = body_of(waiting_);
      const auto blob = container.GetBlockBlobClient(key);
      block_ids_.empty() ? void(blob.Upload(body)) : void(blob.CommitBlockList(block_ids_));
    };
    client_->run("write", location_, finish, scope_);
  }

 private:
  void stage_block() {
    // After a failure some of the caller's bytes are missing, so the blob must never be committed.
    if (std::exchange(has_failed_, true)) throw Error(ErrorKind::io, "the upload has already failed");
    const std::string id = to_base64(fmt::format("{}{:06}", upload_id_, block_ids_.size()));
    const auto stage = [&](const Container& container, const std::string& key) {
      auto body = body_of(waiting_);
      container.GetBlockBlobClient(key).StageBlock(id, body);
    };
    client_->run("write", location_, stage, scope_);
    block_ids_.push_back(id);
    waiting_.clear();
    has_failed_ = false;
  }

  std::shared_ptr<const AzureClient> client_;
  std::string location_;
  std::string scope_;
  /// Keeps its blocks apart from those of another upload to the same name.
  std::string upload_id_ = random_uuid();
  std::string waiting_;
  std::vector<std::string> block_ids_;
  bool has_failed_ = false;
};

class AzureService final : public ObjectService {
 public:
  explicit AzureService(const StoreSettings& settings) : client_(std::make_shared<AzureClient>(settings)) {}

  FetchedRange get(std::string_view location, std::optional<std::int64_t> offset,
                   std::int64_t length) const override {
    FetchedRange range;
    client_->run("read", location, [&](const Container& container, const std::string& key) {
      const auto blob = container.GetBlobClient(key);
      // Azure has no range that counts from the end.
      range = {.offset = offset ? *offset
                                : std::max<std::int64_t>(blob.GetProperties().Value.BlobSize - length, 0)};
      try {
        const auto reply = blob.Download({.Range = Azure::Core::Http::HttpRange{range.offset, length}});
        range.object_bytes = reply.Value.BlobSize;
        range.bytes.resize(std::clamp<std::int64_t>(range.object_bytes - range.offset, 0, length));
        auto* into = reinterpret_cast<std::uint8_t*>(range.bytes.data());
        if (reply.Value.ContentRange.Offset != range.offset ||
            reply.Value.BodyStream->ReadToCount(into, range.bytes.size()) != range.bytes.size())
          throw Error(ErrorKind::io, "the store sent a different byte range than was requested");
      } catch (const StorageException& error) {
        // An empty blob has no valid range.
        if (error.StatusCode != HttpStatusCode::RangeNotSatisfiable || range.offset != 0) throw;
      }
    });
    return range;
  }

  std::optional<ObjectInfo> head(std::string_view location) const override {
    const auto blob = properties_of(location);
    if (!blob || marks_folder(blob->Metadata)) return std::nullopt;
    return ObjectInfo{.name = std::string(base_name(location)),
                      .size_bytes = blob->BlobSize,
                      .modified_ms = epoch_ms_of(blob->LastModified)};
  }

  bool has_folder(std::string_view folder) const override {
    bool is_there = false;
    client_->run("list", folder, [&](const Container& container, const std::string& key) {
      auto page = container.ListBlobs({.Prefix = prefix_of(key), .PageSizeHint = 1});
      // A page may be empty though more follow.
      while (page.HasPage() && page.Blobs.empty()) page.MoveToNextPage();
      is_there = page.HasPage() || key.empty();
    });
    return is_there;
  }

  std::vector<ObjectInfo> list(std::string_view folder) const override {
    return list_first(folder, SIZE_MAX);
  }

  std::vector<ObjectInfo> list_first(std::string_view folder, std::size_t enough) const override {
    std::vector<ObjectInfo> objects;
    std::set<std::string> folders;
    client_->run("list", folder, [&](const Container& container, const std::string& key) {
      objects.clear();
      const std::string prefix = prefix_of(key);
      auto page = container.ListBlobsByHierarchy(
          "/", {.Prefix = prefix, .Include = blobs::Models::ListBlobsIncludeFlags::Metadata});
      for (; page.HasPage(); page.MoveToNextPage()) {
        for (const std::string& name : page.BlobPrefixes)
          folders.insert(name.substr(prefix.size(), name.size() - prefix.size() - 1));
        for (const blobs::Models::BlobItem& blob : page.Blobs) {
          std::string name = blob.Name.substr(prefix.size());
          if (marks_folder(blob.Details.Metadata)) {
            folders.insert(std::move(name));
          } else if (!name.empty()) {
            objects.push_back({.name = std::move(name),
                               .size_bytes = blob.BlobSize,
                               .modified_ms = epoch_ms_of(blob.Details.LastModified)});
          }
        }
        if (objects.size() + folders.size() > enough) break;
      }
    });
    folders.erase("");
    // Some tools mark a folder with an empty blob of its name, and no metadata.
    std::erase_if(
        objects, [&](const ObjectInfo& file) { return file.size_bytes == 0 && folders.contains(file.name); });
    for (const std::string& name : folders) objects.push_back({.name = name, .is_folder = true});
    return objects;
  }

  std::optional<std::vector<ObjectInfo>> list_few(std::string_view /*folder*/) const override {
    return std::nullopt;
  }

  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return create_encrypted(location, {});
  }

  KmsKey kms_key_of(std::string_view location) const override {
    const auto blob = properties_of(location);
    const std::string scope = blob ? blob->EncryptionScope.ValueOr("") : "";
    // The account's own key has a name that starts with a dollar sign, and that no request may give.
    return scope.empty() || scope.starts_with('$') ? KmsKey() : KmsKey{"encryption-scope", scope};
  }

  std::unique_ptr<OutputFile> create_encrypted(std::string_view location, const KmsKey& key) const override {
    return std::make_unique<BlobOutput>(client_, location, key.id);
  }

  void put(std::string_view location, std::string_view bytes) const override { upload(location, bytes, {}); }

  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    blobs::UploadBlockBlobOptions options;
    options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
    // The existing blob may come from our own earlier attempt, whose response was lost.
    return upload(location, bytes, options) || get(location, 0, std::ssize(bytes) + 1).bytes == bytes;
  }

  bool copy(std::string_view from, std::string_view to) const override {
    try {
      const KmsKey key = kms_key_of(from);
      // Azure's own copy takes no encryption scope, and cannot sign in to another account.
      key.empty() && parse_blob_location(from).host == parse_blob_location(to).host
          ? copy_in_account(from, to)
          : copy_bytes(from, to, key);
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied && !head(from)) return false;
      throw;
    }
  }

  std::vector<std::optional<Error>> remove(std::span<const std::string> locations) const override {
    std::vector<std::optional<Error>> failures;
    const auto attempt = [&](std::size_t i) -> std::optional<Error> {
      try {
        client_->run("delete", locations[i], [](const Container& container, const std::string& key) {
          container.GetBlobClient(key).DeleteIfExists();
        });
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
  std::optional<blobs::Models::BlobProperties> properties_of(std::string_view location) const {
    std::optional<blobs::Models::BlobProperties> properties;
    try {
      client_->run("look at", location, [&](const Container& container, const std::string& key) {
        properties = container.GetBlobClient(key).GetProperties().Value;
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) throw;
    }
    return properties;
  }

  /// False if the condition in `options` does not hold.
  bool upload(std::string_view location, std::string_view bytes,
              const blobs::UploadBlockBlobOptions& options) const {
    bool is_written = true;
    client_->run("write", location, [&](const Container& container, const std::string& key) {
      try {
        auto body = body_of(bytes);
        container.GetBlockBlobClient(key).Upload(body, options);
      } catch (const StorageException& error) {
        if (!options.AccessConditions.IfNoneMatch.HasValue() ||
            (error.ErrorCode != "BlobAlreadyExists" && error.ErrorCode != "ConditionNotMet"))
          throw;
        is_written = false;
      }
    });
    return is_written;
  }

  /// Azure copies in the background, and the source may be deleted next, so this waits for the outcome.
  void copy_in_account(std::string_view from, std::string_view to) const {
    std::string source;
    client_->run("copy", from, [&](const Container& container, const std::string& key) {
      source = container.GetBlobClient(key).GetUrl();
    });
    client_->run("copy", to, [&](const Container& container, const std::string& key) {
      const auto blob = container.GetBlobClient(key);
      const auto copied = blob.StartCopyFromUri(source).PollUntilDone(std::chrono::milliseconds(200)).Value;
      if (copied.CopyStatus.ValueOr(blobs::Models::CopyStatus::Failed) == blobs::Models::CopyStatus::Success)
        return;
      blob.DeleteIfExists();
      throw Error(ErrorKind::io, fmt::format("the copy, {}, is incomplete", to));
    });
  }

  void copy_bytes(std::string_view from, std::string_view to, const KmsKey& key) const {
    BlobOutput copy(client_, to, key.id);
    for (std::int64_t offset = 0;; offset += block_bytes) {
      const FetchedRange part = get(from, offset, block_bytes);
      copy.append(part.bytes);
      if (offset + block_bytes >= part.object_bytes) return copy.close();
    }
  }

  std::shared_ptr<const AzureClient> client_;
};

}  // namespace

std::shared_ptr<const ObjectService> make_azure_service(const StoreSettings& settings) {
  return std::make_shared<AzureService>(settings);
}

}  // namespace icekeel::io
