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

struct AwsApi {
  /// "Glue", for messages.
  std::string_view title;
  /// "glue": in its host, its signatures and its IAM actions.
  std::string_view name;
  /// What comes before the operation in a request's target.
  std::string_view target;
  /// In its host and its signatures, where that is not its name.
  std::string_view host = name;
  std::string_view json_version = "1.1";
};

/// A reply that is not a success. It must outlive this.
struct AwsFault {
  explicit AwsFault(const HttpReply& reply);

  bool is_one_of(std::initializer_list<std::string_view> names) const;
  bool is_throttled() const;
  bool has_expired() const;
  bool is_bad_identity() const;
  bool is_denied() const;
  bool may_pass() const;
  std::string cause(const AwsApi& api, std::string_view operation) const;
  /// As `denied`, naming the IAM action; as `io` if it may pass; and otherwise as `invalid`.
  Error error(const AwsApi& api, std::string_view operation) const;

  const HttpReply& http;
  std::string name;
  std::string message;
};

/// Sends a request, and again while it fails in a way that may pass. `changed_nothing` is for a request that
/// must not be carried out twice: it is sent again only after a fault for which that is true.
HttpReply send_to_aws(const AwsService& service, const AwsApi& api, std::string_view operation,
                      const Json& request, const std::function<bool(const AwsFault&)>& changed_nothing = {});

/// For a request that may be repeated. Gives the reply's object, or throws the fault's error.
Json call_aws(const AwsService& service, const AwsApi& api, std::string_view operation, const Json& request);

}  // namespace icekeel::io
