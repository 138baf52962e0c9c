#include "io/aws/sdk.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/config/AWSConfigFileProfileConfigLoader.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>

#include <filesystem>
#include <mutex>

#include "base/text.h"
#include "io/aws/profiles.h"
#include "io/http/ca_bundle.h"

namespace icekeel::io {
namespace {

/// The SDK is never shut down, since requests may be made until the process ends.
void start_sdk() {
  static std::once_flag once;
  std::call_once(once, [] {
    Aws::SDKOptions options;
    options.httpOptions.initAndCleanupCurl = false;
    options.cryptoOptions.initAndCleanupOpenSSL = false;
    Aws::InitAPI(options);
  });
}

/// The profiles of ~/.aws/config and then ~/.aws/credentials, or of the files that the environment names
/// instead.
using ProfileFiles = std::array<Aws::Map<Aws::String, Aws::Config::Profile>, 2>;

ProfileFiles::value_type profiles_in(std::string_view variable, std::string_view file,
                                     const Properties& environment) {
  const std::filesystem::path home(find_property(environment, "HOME").value_or(""));
  const std::string path(find_property(environment, variable).value_or((home / ".aws" / file).string()));
  if (std::error_code unreachable; !std::filesystem::is_regular_file(path, unreachable)) return {};
  start_sdk();
  Aws::Config::AWSConfigFileProfileConfigLoader loader(path, /*useProfilePrefix=*/file == "config");
  loader.Load();
  return loader.GetProfiles();
}

ProfileFiles read_profile_files(const Properties& environment) {
  return {profiles_in("AWS_CONFIG_FILE", "config", environment),
          profiles_in("AWS_SHARED_CREDENTIALS_FILE", "credentials", environment)};
}

}  // namespace

std::map<std::string, std::string> aws_profile_regions(const Properties& environment) {
  std::map<std::string, std::string> regions;
  for (const auto& file : read_profile_files(environment)) {
    for (const auto& [name, profile] : file) {
      if (std::string& region = regions[name]; !profile.GetRegion().empty()) region = profile.GetRegion();
    }
  }
  return regions;
}

std::optional<AwsProfile> find_aws_profile(const std::string& name, const Properties& environment) {
  std::optional<AwsProfile> profile;
  for (const auto& file : read_profile_files(environment)) {
    if (!file.contains(name)) continue;
    const Aws::Config::Profile* found = &file.at(name);
    if (!profile) profile.emplace();
    for (const char* key :
         {"region", "endpoint_url", "ignore_configured_endpoint_urls", "ca_bundle", "use_fips_endpoint",
          "use_dualstack_endpoint", "aws_access_key_id", "aws_secret_access_key", "aws_session_token",
          "role_arn", "role_session_name", "external_id", "duration_seconds", "mfa_serial", "source_profile",
          "credential_source", "web_identity_token_file"}) {
      if (const std::string value = found->GetValue(key); !value.empty()) profile->settings[key] = value;
    }
    for (const auto& [service, url] : found->GetServices().GetEndpoints())
      profile->endpoints[uppercase(service)] = url;
  }
  return profile;
}

std::function<AwsCredentials()> sdk_credentials(const std::string& profile, const std::string& region,
                                                const HttpSettings& http) {
  start_sdk();
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider;
  const Aws::Config::Profile configured = Aws::Config::GetCachedConfigProfile(profile);
  if (configured.IsSsoSessionSet() || !configured.GetSsoStartUrl().empty()) {
    auto client = std::make_shared<Aws::Client::ClientConfiguration>(
        Aws::Client::ClientConfigurationInitValues{/*shouldDisableIMDS=*/true});
    client->caFile = http.ca_file.empty() ? system_ca_file() : http.ca_file;
    client->allowSystemProxy = true;
    provider = std::make_shared<Aws::Auth::SSOCredentialsProvider>(profile, std::move(client));
  } else if (!configured.GetCredentialProcess().empty()) {
    provider = std::make_shared<Aws::Auth::ProcessCredentialsProvider>(profile);
  } else {
    Aws::Client::ClientConfiguration::CredentialProviderConfiguration configuration{};
    configuration.profile = profile;
    configuration.region = region;
    provider = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(configuration);
  }
  return [provider] {
    const Aws::Auth::AWSCredentials found = provider->GetAWSCredentials();
    return AwsCredentials{found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()};
  };
}

}  // namespace icekeel::io
