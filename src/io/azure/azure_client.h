#pragma once

// Private to this folder: calls to the Blob SDK, with their credentials and their errors.

#include <functional>
#include <map>
#include <tuple>

#include "base/mutex.h"
#include "io/azure/azure_account.h"
#include "io/store_settings.h"

namespace icekeel::io {

/// The Blob clients of one store. It makes only calls that a SAS for one directory allows. Thread-safe.
class AzureClient {
 public:
  using Call = std::function<void(const Azure::Storage::Blobs::BlobContainerClient& container,
                                  const std::string& key)>;

  explicit AzureClient(const StoreSettings& settings);

  /// Runs `call`, and again if vended credentials were rejected and have been renewed. What it throws becomes
  /// an `Error`, in whose message `verb` says what was tried.
  void run(std::string_view verb, std::string_view location, const Call& call,
           const std::string& encryption_scope = {}) const;

 private:
  Azure::Storage::Blobs::BlobContainerClient container_of(const BlobLocation& blob, const Properties& vended,
                                                          const std::string& encryption_scope) const;

  Properties own_;
  decltype(Delegation::credentials) vend_;
  Events events_;
  mutable Mutex mutex_;
  /// By host, vended credentials and encryption scope.
  mutable std::map<std::tuple<std::string, Properties, std::string>, Azure::Storage::Blobs::BlobServiceClient>
      accounts_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::io
