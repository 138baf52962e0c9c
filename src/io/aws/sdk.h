#pragma once

// Private to this folder: all that we take from the AWS SDK, whose headers are slow to compile.

#include <functional>
#include <optional>
#include <string>

#include "base/properties.h"
#include "io/http/http.h"

namespace icekeel::io {

struct AwsProfile {
  /// From both files; the credentials file wins.
  Properties settings;
  /// From its `services` section, by service in upper case.
  Properties endpoints;
};

/// From ~/.aws, or the files that the environment names. Nothing if neither has it.
std::optional<AwsProfile> find_aws_profile(const std::string& name, const Properties& environment);

/// The rest of the standard chain: a credential process, single sign-on, a container's role, an instance's
/// role. The function renews what expires, and gives no key id if there is nothing.
std::function<AwsCredentials()> sdk_credentials(const std::string& profile, const std::string& region,
                                                const HttpSettings& http);

}  // namespace icekeel::io
