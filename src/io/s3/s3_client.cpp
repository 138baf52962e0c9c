#include "io/s3/s3_client.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/base64.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

std::string setting(const Properties& properties, std::string_view key) {
  return std::string(find_property(properties, key).value_or(""));
}

/// PyIceberg has no properties for these settings, so they use Java's names.
HttpHeaders headers_for_new_objects(const Properties& properties) {
  HttpHeaders headers;
  const std::string type = lowercase(setting(properties, "s3.sse.type"));
  if (type == "s3") {
    headers["x-amz-server-side-encryption"] = "AES256";
  } else if (type == "kms" || type == "dsse-kms") {
    headers["x-amz-server-side-encryption"] = type == "kms" ? "aws:kms" : "aws:kms:dsse";
    if (const std::string key = setting(properties, "s3.sse.key"); !key.empty())
      headers["x-amz-server-side-encryption-aws-kms-key-id"] = key;
  } else if (!type.empty() && type != "none") {
    throw Error(ErrorKind::usage, fmt::format("s3.sse.type is '{}'", type),
                "It may be none, s3, kms or dsse-kms.");
  }
  if (const std::string acl = setting(properties, "s3.acl"); !acl.empty()) headers["x-amz-acl"] = acl;
  if (const std::string name = setting(properties, "s3.write.storage-class"); !name.empty())
    headers["x-amz-storage-class"] = uppercase(name);
  constexpr std::string_view tag_prefix = "s3.write.tags.";
  Properties tags;
  for (const auto& [key, value] : properties) {
    if (key.starts_with(tag_prefix)) tags[key.substr(tag_prefix.size())] = value;
  }
  if (!tags.empty()) headers["x-amz-tagging"] = url_query(tags);
  return headers;
}

std::string content_md5(std::string_view body) {
  std::array<unsigned char, 16> digest{};
  if (EVP_Digest(std::to_address(body.begin()), body.size(), digest.data(), nullptr, EVP_md5(), nullptr) != 1)
    throw Error(ErrorKind::io, "this machine's OpenSSL has no MD5, which S3 checks uploads with");
  return to_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

/// CopyObject and CompleteMultipartUpload can fail after their 200 status has been sent.
S3Reply interpret(HttpReply plain, const S3Request& request) {
  S3Reply reply{std::move(plain)};
  if (reply.is_success() && (request.method == "GET" || reply.body.empty())) return reply;
  const XmlElement xml = parse_xml(reply.body);
  if (xml.name == "Error")
    std::tie(reply.code, reply.message) = std::pair(xml.text_of("Code"), xml.text_of("Message"));
  if (reply.is_success() && xml.name.empty()) reply.code = "InternalError";
  if (const std::string region = xml.text_of("Region"); !region.empty())
    reply.headers.emplace("x-amz-bucket-region", region);
  return reply;
}

bool is_any_of(const std::string& code, std::initializer_list<std::string_view> codes) {
  return std::ranges::contains(codes, code);
}

/// The response to a HEAD has no body, and so no error code.
bool says_expired(const S3Request& request, const S3Reply& reply) {
  return is_any_of(reply.code, {"ExpiredToken", "TokenRefreshRequired", "InvalidToken", "InvalidTokenId"}) ||
         (request.method == "HEAD" && reply.status == 400);
}

bool may_be_transient(const S3Reply& reply) {
  return is_transient(reply) ||
         is_any_of(reply.code, {"InternalError", "SlowDown", "RequestTimeout", "OperationAborted",
                                "ConditionalRequestConflict", "BadDigest", "KMS.ThrottlingException"});
}

}  // namespace

S3Object parse_s3_location(std::string_view location) {
  const std::string_view rest = location.substr(std::min(location.size(), scheme_of(location).size() + 3));
  const auto slash = std::min(rest.find('/'), rest.size());
  S3Object object{std::string(rest.substr(0, slash)),
                  std::string(rest.substr(std::min(slash + 1, rest.size())))};
  if (!location.contains("://") || object.bucket.empty() || url_escape(object.bucket) != object.bucket)
    throw Error(ErrorKind::invalid, "the location does not name a bucket",
                "An S3 location is s3://BUCKET/KEY.");
  const std::string path = "/" + object.key + "/";
  if (path.contains("/./") || path.contains("/../")) {
    throw Error(ErrorKind::unsupported,
                "its key has a part of only dots, which HTTP would take for another key");
  }
  return object;
}

S3Client::S3Client(const StoreSettings& settings)
    : aws_(find_aws_service("s3", settings.properties, settings.environment, settings.events)),
      delegation_(settings.delegation),
      is_anonymous_(lowercase(setting(settings.properties, "s3.anonymous")) == "true"),
      is_virtual_hosted_(lowercase(setting(settings.properties, "s3.force-virtual-addressing")) == "true" ||
                         (aws_.endpoint.empty() &&
                          lowercase(setting(settings.properties, "s3.path-style-access")) != "true")),
      new_object_headers_(headers_for_new_objects(settings.properties)) {}

std::string S3Client::region_of(const std::string& bucket) const {
  const MutexLock lock(mutex_);
  const auto found = regions_.find(bucket);
  return found != regions_.end() ? found->second : aws_.region.empty() ? "us-east-1" : aws_.region;
}

bool S3Client::learn_region(const std::string& bucket, const std::string& tried, const S3Reply& reply) const {
  const std::string named = setting(reply.headers, "x-amz-bucket-region");
  if (reply.is_success() || named.empty() || named == tried || url_escape(named) != named) return false;
  const MutexLock lock(mutex_);
  regions_[bucket] = named;
  return true;
}

std::string S3Client::url_of(const S3Request& request, const S3Object& object,
                             const std::string& region) const {
  std::string url = aws_.url("s3", region);
  // AWS's certificate does not cover a bucket with a dot in its name.
  const bool is_in_host = is_virtual_hosted_ && !(aws_.endpoint.empty() && object.bucket.contains('.'));
  is_in_host ? url.insert(url.find("://") + 3, object.bucket + ".") : url.append("/" + object.bucket);
  if (!request.is_for_bucket || is_in_host) url += "/";
  if (!request.is_for_bucket) url += url_escape(object.key, "/");
  return request.query.empty() ? url : url + "?" + url_query(request.query);
}

void S3Client::sign(HttpRequest& request, std::string_view location, const std::string& region,
                    Signer& signer) const {
  if (delegation_.sign) return delegation_.sign(request, region);
  const bool has_expired = std::exchange(signer.has_expired, false);
  if (delegation_.credentials)
    signer.vended = delegation_.credentials(location, has_expired ? &signer.vended : nullptr);
  AwsCredentials credentials{setting(signer.vended, "s3.access-key-id"),
                             setting(signer.vended, "s3.secret-access-key"),
                             setting(signer.vended, "s3.session-token")};
  if (credentials.access_key_id.empty()) {
    if (is_anonymous_) return;
    credentials = *(signer.own = aws_.credentials(has_expired ? signer.own : std::nullopt));
  }
  // Content-MD5 is signed, and protects the body.
  if (!request.body.empty()) request.headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
  request.signing = {region, "s3", std::move(credentials)};
}

S3Reply S3Client::send(const S3Request& request) const {
  const S3Object object = parse_s3_location(request.location);
  HttpHeaders headers = request.headers;
  if (!request.body.empty()) headers["content-md5"] = content_md5(request.body);
  Signer signer;
  S3Reply reply;
  int attempts = 0;
  int renewals = 0;
  bool is_worth_repeating = false;
  const auto attempt = [&] {
    const std::string region = region_of(object.bucket);
    HttpRequest http{.method = request.method,
                     .url = url_of(request, object, region),
                     .headers = headers,
                     .body = request.body,
                     .max_reply_bytes = request.max_reply_bytes};
    sign(http, request.location, region, signer);
    reply = interpret(io::send(http, aws_.http), request);
    reply.was_repeated = ++attempts > 1;
    signer.has_expired = says_expired(request, reply) && ++renewals <= 2;
    is_worth_repeating =
        learn_region(object.bucket, region, reply) || signer.has_expired || may_be_transient(reply);
    // The backoff needs only these fields.
    return HttpReply{.headers = is_worth_repeating ? reply.headers : HttpHeaders(),
                     .was_sent = reply.was_sent};
  };
  with_retries(aws_.http, attempt, [&](const HttpReply&) { return is_worth_repeating; });
  return reply;
}

bool S3Client::is_refused_by_signer(const S3Request& request) const {
  if (!delegation_.sign) return false;
  const S3Object object = parse_s3_location(request.location);
  const std::string region = region_of(object.bucket);
  HttpRequest http{
      .method = request.method, .url = url_of(request, object, region), .headers = request.headers};
  try {
    delegation_.sign(http, region);
    return false;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied && error.kind() != ErrorKind::unsupported) throw;
    return true;
  }
}

S3Reply S3Client::call(const S3Request& request) const {
  S3Reply reply = send(request);
  if (!reply.is_done()) throw s3_error(request, reply);
  return reply;
}

Error s3_error(const S3Request& request, const S3Reply& reply) {
  const std::string said =
      reply.code.empty() ? describe(reply) : fmt::format("{}: {}", reply.code, reply.message);
  if (reply.is_missing() && reply.code != "NoSuchUpload") return {ErrorKind::not_found, "no such file"};
  if (reply.code == "NoSuchBucket") {
    return {ErrorKind::io,
            fmt::format("there is no bucket named '{}'", parse_s3_location(request.location).bucket),
            "Check the name, and s3.endpoint if the store is not AWS's."};
  }
  if (reply.code == "InvalidObjectState") {
    return {
        ErrorKind::archived, "the file is archived, and cannot be read until it is restored",
        "Restore it with `aws s3api restore-object`, and keep lifecycle rules from archiving live files."};
  }
  if (says_expired(request, reply) && !reply.code.empty())
    return {ErrorKind::denied, fmt::format("the AWS credentials have expired ({})", said),
            "Sign in again, then run this again."};
  if (is_any_of(reply.code, {"InvalidAccessKeyId", "SignatureDoesNotMatch"})) {
    return {ErrorKind::denied, fmt::format("S3 does not accept the credentials ({})", reply.code),
            "Check the access key, and that --profile or s3.endpoint is the one you mean."};
  }
  if (reply.status == 405) {
    return {ErrorKind::unsupported, fmt::format("the bucket does not offer {} ({})", request.action, said),
            "A table bucket of S3 Tables cannot be listed, and only the service deletes its files."};
  }
  if (reply.code == "RequestTimeTooSkewed") return {ErrorKind::io, said, "Set this machine's clock."};
  if (reply.status == 403 || reply.status == 401 || reply.code == "AccessDenied") {
    return {ErrorKind::denied, fmt::format("access denied: it needs {} ({})", request.action, said),
            fmt::format("Allow {} on {}{}.", request.action, request.location,
                        request.action == "s3:GetObject"
                            ? "; without s3:ListBucket, a missing file looks like this too"
                            : "")};
  }
  return {ErrorKind::io, fmt::format("{} failed: {}", request.action, said),
          may_be_transient(reply) ? "Check the network and s3.endpoint, then run this again." : ""};
}

}  // namespace icekeel::io
