#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/properties.h"
#include "io/aws/partitions.h"
#include "io/http/http.h"

namespace icekeel::io {

/// A thread-safe provider of currently valid credentials. Pass the credentials that a server has just
/// rejected as expired, and the provider refreshes them if it can. Throws `denied` if there are no
/// credentials.
using AwsCredentialSource = std::function<AwsCredentials(const std::optional<AwsCredentials>& expired)>;

/// The region, endpoint and credentials with which to call one AWS service.
struct AwsService {
  /// Empty if no region is configured.
  std::string region;
  /// Has no trailing slash. Empty for AWS's standard endpoint.
  std::string endpoint;
  /// Credentials are not looked up until the first call.
  AwsCredentialSource credentials;
  HttpSettings http;
  AwsEndpointVariant variant;

  /// `endpoint`, or else AWS's own for the service of that host name in `in_region`.
  std::string url(std::string_view name, std::string_view in_region) const {
    return endpoint.empty() ? aws_endpoint(name, in_region, variant) : endpoint;
  }
};

/// `name` is "s3" or "glue", which is also the prefix of the service's properties. Those properties take
/// precedence, followed by `client.*`, the environment and the profile.
AwsService find_aws_service(std::string_view name, const Properties& properties,
                            const Properties& environment, const Events& events);

}  // namespace icekeel::io
