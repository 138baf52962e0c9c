#pragma once

// The JSON protocol that Glue, Athena and CloudWatch share.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/json/fwd.h"
#include "io/aws/service.h"

namespace icekeel::io {

/// The names that identify one AWS service in the JSON protocol.
struct AwsApi {
  /// "Glue", for messages.
  std::string_view title;
  /// The name in the host, the signatures and the IAM actions, such as "glue".
  std::string_view name;
  /// The prefix of the operation in a request's `X-Amz-Target` header.
  std::string_view target;
  /// The name in the host and the signatures, where it differs from `name`.
  std::string_view host = name;
  std::string_view json_version = "1.1";
};

/// An AWS error response. The `HttpReply` must outlive this object.
struct AwsFault {
  explicit AwsFault(const HttpReply& reply);

  bool is_one_of(std::initializer_list<std::string_view> names) const;
  bool is_throttled() const;
  bool has_expired() const;
  bool is_bad_identity() const;
  bool is_denied() const;
  bool may_be_transient() const;
  std::string cause(const AwsApi& api, std::string_view operation) const;
  /// Returns a `denied` error that names the IAM action, an `io` error if the failure may be transient, and
  /// otherwise an `invalid` error.
  Error error(const AwsApi& api, std::string_view operation) const;

  const HttpReply& http;
  std::string name;
  std::string message;
};

/// Sends a request, and retries transient failures. Pass `changed_nothing` for a request that is not
/// idempotent: the request is then retried only after a fault for which that function returns true.
HttpReply send_to_aws(const AwsService& service, const AwsApi& api, std::string_view operation,
                      const Json& request, const std::function<bool(const AwsFault&)>& changed_nothing = {});

/// Sends an idempotent request. Returns the response's JSON object, or throws the fault's error.
Json call_aws(const AwsService& service, const AwsApi& api, std::string_view operation, const Json& request);

}  // namespace icekeel::io
