#pragma once

// Private to this folder: addressing, signing and retrying S3 requests, and interpreting their errors.

#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/mutex.h"
#include "io/aws/service.h"
#include "io/aws/xml.h"
#include "io/store_settings.h"

namespace icekeel::io {

/// The bucket and key of an S3 location.
struct S3Object {
  std::string bucket;
  /// Byte for byte as in the location. Empty for the bucket itself.
  std::string key;
};

S3Object parse_s3_location(std::string_view location);

/// One request to S3, before it is addressed and signed.
struct S3Request {
  /// The IAM action that the request needs, such as "s3:GetObject".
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

/// A response from S3, with its error code and message parsed.
struct S3Reply : HttpReply {
  /// The error code, such as "NoSuchKey". A 200 response can have one too.
  std::string code;
  std::string message;
  /// An earlier attempt may have been carried out.
  bool was_repeated = false;

  bool is_done() const { return is_success() && code.empty(); }
  bool is_missing() const { return status == 404 && code != "NoSuchBucket"; }
};

/// An S3 client that signs requests with the user's credentials, vended credentials or a catalog's remote
/// signer.
class S3Client {
 public:
  explicit S3Client(const StoreSettings& settings);

  /// Retries until S3 gives a final answer or the attempts run out.
  S3Reply send(const S3Request& request) const;
  /// Like `send`, but throws unless the reply `is_done`.
  S3Reply call(const S3Request& request) const;

  /// Whether a catalog's remote signer refuses to sign the request. The request is not sent.
  bool is_refused_by_signer(const S3Request& request) const;

  /// The encryption, ACL, storage class and tag headers for a request that creates an object.
  const HttpHeaders& new_object_headers() const { return new_object_headers_; }
  const HttpSettings& http() const { return aws_.http; }

 private:
  /// The credentials that signed the last attempt.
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

/// Converts an unsuccessful reply to an error for the user.
Error s3_error(const S3Request& request, const S3Reply& reply);

}  // namespace icekeel::io
