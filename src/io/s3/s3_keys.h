#pragma once

// Private to this folder: the encryption of objects.

#include <optional>
#include <set>
#include <unordered_map>

#include "base/mutex.h"
#include "io/http/http.h"
#include "io/store.h"

namespace icekeel::io {

/// Reads the encryption from the response to a GET or a HEAD. The result has an algorithm but no id if an
/// S3-managed key encrypts the object.
KmsKey encryption_in(const HttpHeaders& reply);

bool names_kms_key(const HttpHeaders& request);

/// Returns `headers` for a new object, with the encryption of `key` unless that would be weaker.
HttpHeaders with_encryption(HttpHeaders headers, const KmsKey& key);

/// A cache of the encryption of recently read objects, which saves a HEAD request for each. Thread-safe.
class SeenKeys {
 public:
  void note(std::string_view location, const KmsKey& key);
  std::optional<KmsKey> find(std::string_view location) const;

 private:
  mutable Mutex mutex_;
  std::set<KmsKey> distinct_ GUARDED_BY(mutex_);
  /// By the hash of the location.
  std::unordered_map<std::uint64_t, const KmsKey*> by_object_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::io
