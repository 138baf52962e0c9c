#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/properties.h"
#include "io/http/http.h"

namespace icekeel::io {

/// Gives credentials that are good now, from many threads. Pass those that a server has just called expired,
/// and it renews them if it can. Throws `denied` if there are none.
using AwsCredentialSource = std::function<AwsCredentials(const std::optional<AwsCredentials>& expired)>;

/// How to call one AWS service.
struct AwsService {
  /// Empty if nothing names one.
  std::string region;
  /// Without a slash at the end. Empty for AWS's own.
  std::string endpoint;
  /// Looks for none until it is called.
  AwsCredentialSource credentials;
  HttpSettings http;
};

/// `name` is "s3" or "glue", which is also the prefix of its properties. Those beat `client.*`, then the
/// environment, then the profile.
AwsService find_aws_service(std::string_view name, const Properties& properties,
                            const Properties& environment, const Events& events);

/// Such as "https://glue.eu-west-1.amazonaws.com".
std::string aws_endpoint(std::string_view name, std::string_view region);

}  // namespace icekeel::io
