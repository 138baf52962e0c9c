#include "io/s3/s3_keys.h"

#include "base/hash.h"

namespace icekeel::io {
namespace {

constexpr const char* algorithm_header = "x-amz-server-side-encryption";
constexpr const char* kms_key_header = "x-amz-server-side-encryption-aws-kms-key-id";

}  // namespace

KmsKey encryption_in(const HttpHeaders& reply) {
  return {std::string(find_property(reply, algorithm_header).value_or("")),
          std::string(find_property(reply, kms_key_header).value_or(""))};
}

bool names_kms_key(const HttpHeaders& request) {
  return request.contains(kms_key_header);
}

HttpHeaders with_encryption(HttpHeaders headers, const KmsKey& key) {
  if (!key.empty()) headers[kms_key_header] = key.id;
  if (!key.algorithm.empty() && (!key.empty() || !headers.contains(algorithm_header)))
    headers[algorithm_header] = key.algorithm;
  return headers;
}

void SeenKeys::note(std::string_view location, const KmsKey& key) {
  constexpr std::size_t max_objects = 100'000;
  const MutexLock lock(mutex_);
  if (by_object_.size() >= max_objects) {
    by_object_.clear();
    distinct_.clear();
  }
  by_object_[hash64(location)] = &*distinct_.insert(key).first;
}

std::optional<KmsKey> SeenKeys::find(std::string_view location) const {
  const MutexLock lock(mutex_);
  const auto found = by_object_.find(hash64(location));
  return found == by_object_.end() ? std::nullopt : std::optional(*found->second);
}

}  // namespace icekeel::io
