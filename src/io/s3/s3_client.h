#pragma once

// Private to this folder: addressing, signing and repeating a request to S3, and reading its errors.

#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/mutex.h"
#include "io/aws/service.h"
#include "io/aws/xml.h"
#include "io/store_settings.h"

namespace icekeel::io {

struct S3Object {
  std::string bucket;
  /// Byte for byte as in the location. Empty for the bucket itself.
  std::string key;
};

S3Object parse_s3_location(std::string_view location);

struct S3Request {
  /// The permission that it needs, such as "s3:GetObject".
  std::string_view action;
  std::string method = "GET";
  /// The object, or for a request to its bucket, the object or folder that the request is about.
  std::string_view location;
  bool is_for_bucket = false;
  Properties query;
  HttpHeaders headers;
  std::string_view body;
  std::int64_t max_reply_bytes = 64 * mib;
};

struct S3Reply : HttpReply {
  /// Such as "NoSuchKey". A 200 can have one too.
  std::string code;
  std::string message;
  /// An earlier attempt may have been carried out.
  bool was_repeated = false;

  bool is_done() const { return is_success() && code.empty(); }
  bool is_missing() const { return status == 404 && code != "NoSuchBucket"; }
};

class S3Client {
 public:
  explicit S3Client(const StoreSettings& settings);

  /// Returns once S3 has given an answer that asking again would not change, or the attempts have run out.
  S3Reply send(const S3Request& request) const;
  /// Throws unless it is done.
  S3Reply call(const S3Request& request) const;

  /// For a request that makes an object: its encryption and its ACL.
  const HttpHeaders& new_object_headers() const { return new_object_headers_; }
  const HttpSettings& http() const { return aws_.http; }

 private:
  /// Whose credentials signed the last attempt.
  struct Signer {
    Properties vended;
    std::optional<AwsCredentials> own;
    bool has_expired = false;
  };

  std::string region_of(const std::string& bucket) const;
  bool learn_region(const std::string& bucket, const std::string& tried, const S3Reply& reply) const;
  std::string url_of(const S3Request& request, const S3Object& object, const std::string& region) const;
  void sign(HttpRequest& request, std::string_view location, const std::string& region, Signer& signer) const;

  AwsService aws_;
  Delegation delegation_;
  bool is_anonymous_;
  bool is_virtual_hosted_;
  HttpHeaders new_object_headers_;
  mutable Mutex mutex_;
  mutable std::map<std::string, std::string> regions_ GUARDED_BY(mutex_);
};

/// What a reply that is not done means to the user.
Error s3_error(const S3Request& request, const S3Reply& reply);

}  // namespace icekeel::io
