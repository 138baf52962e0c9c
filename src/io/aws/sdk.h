#pragma once

// Private to this folder: everything that we use from the AWS SDK, whose headers are slow to compile.

#include <functional>
#include <optional>
#include <string>

#include "base/properties.h"
#include "io/http/http.h"

namespace icekeel::io {

/// One profile from the AWS config and credentials files.
struct AwsProfile {
  /// From both files; the credentials file wins.
  Properties settings;
  /// From its `services` section, by service in upper case.
  Properties endpoints;
};

/// From ~/.aws, or the files that the environment names. Nothing if neither has it.
std::optional<AwsProfile> find_aws_profile(const std::string& name, const Properties& environment);

/// Returns a provider for the rest of the standard credential chain: a credential process, single sign-on, a
/// container role and an instance role. The provider refreshes credentials that expire, and returns an empty
/// key id if it finds none.
std::function<AwsCredentials()> sdk_credentials(const std::string& profile, const std::string& region,
                                                const HttpSettings& http);

}  // namespace icekeel::io
