#include "io/aws/service.h"

#include <algorithm>
#include <memory>

#include "base/calendar.h"
#include "base/error.h"
#include "base/mutex.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/aws/sdk.h"
#include "io/aws/sts.h"

namespace icekeel::io {
namespace {

constexpr int max_role_chain = 8;

std::string value_of(const Properties& properties, std::string_view key) {
  return std::string(find_property(properties, key).value_or(""));
}

std::string first_of(std::initializer_list<std::string> candidates) {
  const auto found = std::ranges::find_if_not(candidates, &std::string::empty);
  return found == candidates.end() ? "" : *found;
}

AwsCredentialSource fixed(AwsCredentials credentials) {
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    throw Error(ErrorKind::usage, "an AWS access key needs both its id and its secret",
                "Set the one that is missing, or neither.");
  }
  register_secret(credentials.secret_access_key);
  register_secret(credentials.session_token);
  return [credentials = std::move(credentials)](const auto&) { return credentials; };
}

/// Calls `make` at the first use, since many commands need no credentials.
AwsCredentialSource lazy(std::function<AwsCredentialSource()> make) {
  struct State {
    Mutex mutex;
    AwsCredentialSource source GUARDED_BY(mutex);
  };
  return [state = std::make_shared<State>(), make = std::move(make)](const auto& expired) {
    MutexLock lock(state->mutex);
    if (!state->source) state->source = make();
    // The source never changes once it is made, so it can be called without the lock.
    const AwsCredentialSource* source = &state->source;
    lock.unlock();
    return (*source)(expired);
  };
}

/// The settings of one service, and the standard chain of credentials.
class Finder {
 public:
  Finder(std::string_view service, Properties properties, Properties environment, const Events& events)
      : service_(service),
        properties_(std::move(properties)),
        environment_(std::move(environment)),
        profile_name_(first_of({property("profile-name"), variable("AWS_PROFILE"), "default"})),
        profile_(profile_named(profile_name_)),
        http_(http_settings(environment_, events)) {
    if (http_.ca_file.empty()) http_.ca_file = value_of(profile_.settings, "ca_bundle");
    http_.proxy = property("proxy-uri");
    read_seconds("connect-timeout", http_.connect_timeout_ms);
    read_seconds("request-timeout", http_.stall_timeout_ms);
    if (const auto retries = parse_integer(property("max-retries")))
      http_.max_attempts = static_cast<int>(std::clamp<std::int64_t>(*retries, 0, 99)) + 1;
  }

  const HttpSettings& http() const { return http_; }

  std::string region() const {
    return first_of({property("region"), variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"),
                     value_of(profile_.settings, "region")});
  }

  std::string endpoint(std::string_view service) const {
    std::string url = value_of(properties_, fmt::format("{}.endpoint", service));
    const std::string ignores = first_of({variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
                                          value_of(profile_.settings, "ignore_configured_endpoint_urls")});
    if (url.empty() && lowercase(ignores) != "true") {
      url = first_of({variable("AWS_ENDPOINT_URL_" + uppercase(service)), variable("AWS_ENDPOINT_URL"),
                      value_of(profile_.endpoints, uppercase(service)),
                      value_of(profile_.settings, "endpoint_url")});
    }
    while (url.ends_with('/')) url.pop_back();
    return url.empty() || url.contains("://") ? url : "https://" + url;
  }

  AwsEndpointVariant variant() const {
    const auto is_on = [&](const std::string& key) {
      return lowercase(first_of({variable("AWS_" + uppercase(key)), value_of(profile_.settings, key)})) ==
             "true";
    };
    return {is_on("use_fips_endpoint"), is_on("use_dualstack_endpoint")};
  }

  AwsCredentialSource credentials() const {
    AwsCredentialSource own = own_credentials();
    const std::string arn = property("role-arn");
    if (arn.empty()) return own;
    return assume_role({arn, property("role-session-name"), property("external-id")}, sts(std::move(own)));
  }

 private:
  std::string variable(std::string_view name) const { return value_of(environment_, name); }

  std::string property(std::string_view name) const {
    return first_of({value_of(properties_, fmt::format("{}.{}", service_, name)),
                     value_of(properties_, fmt::format("client.{}", name))});
  }

  void read_seconds(std::string_view name, std::int64_t& duration_ms) const {
    const std::string text = property(name);
    if (text.empty()) return;
    const double seconds = parse_number(text).value_or(0);
    if (seconds <= 0) {
      throw Error(ErrorKind::usage, fmt::format("{}.{} is '{}'", service_, name, text),
                  "Give a number of seconds, such as 60.");
    }
    duration_ms = to_whole(seconds * second_ms);
  }

  AwsProfile profile_named(const std::string& name) const {
    const auto found = find_aws_profile(name, environment_);
    if (found || name == "default") return found.value_or(AwsProfile{});
    throw Error(ErrorKind::usage, fmt::format("there is no AWS profile named '{}'", name),
                "`aws configure list-profiles` names those that there are.");
  }

  AwsService sts(AwsCredentialSource caller) const {
    const std::string where = first_of({region(), "us-east-1"});
    return {where, first_of({endpoint("sts"), aws_endpoint("sts", where, variant())}), std::move(caller),
            http_};
  }

  AwsCredentialSource own_credentials() const {
    // The three parts must come from the same source, or an unrelated session token would invalidate a good
    // key.
    for (const std::string& prefix : {service_, std::string("client")}) {
      const auto part = [&](std::string_view name) {
        return value_of(properties_, fmt::format("{}.{}", prefix, name));
      };
      if (!part("access-key-id").empty() || !part("secret-access-key").empty())
        return fixed({part("access-key-id"), part("secret-access-key"), part("session-token")});
    }
    if (property("profile-name").empty()) {
      if (!variable("AWS_ACCESS_KEY_ID").empty()) return from_environment();
      if (const std::string file = variable("AWS_WEB_IDENTITY_TOKEN_FILE"); !file.empty()) {
        return assume_role({.arn = variable("AWS_ROLE_ARN"),
                            .session_name = variable("AWS_ROLE_SESSION_NAME"),
                            .web_identity_file = file},
                           sts({}));
      }
    }
    return from_profile(profile_name_, 0);
  }

  AwsCredentialSource from_environment() const {
    return fixed(
        {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")});
  }

  AwsCredentialSource from_profile(const std::string& name, int depth) const {
    const Properties settings = profile_named(name).settings;
    const auto setting = [&](std::string_view key) { return value_of(settings, key); };
    // A source profile that has keys uses them, which is how a profile can be its own source.
    if (settings.contains("aws_access_key_id") && (depth > 0 || !settings.contains("role_arn")))
      return fixed(
          {setting("aws_access_key_id"), setting("aws_secret_access_key"), setting("aws_session_token")});
    if (!settings.contains("role_arn")) return from_sdk(name);
    if (depth == max_role_chain) {
      throw Error(ErrorKind::usage,
                  fmt::format("the source_profile of the AWS profile '{}' leads in a circle", name));
    }
    if (settings.contains("mfa_serial")) {
      throw Error(ErrorKind::unsupported, fmt::format("the AWS profile '{}' needs an MFA code", name),
                  "Export a session's keys first, with `aws configure export-credentials --format env`.");
    }
    const AwsRole role{setting("role_arn"), setting("role_session_name"), setting("external_id"),
                       setting("duration_seconds"), setting("web_identity_token_file")};
    if (!role.web_identity_file.empty()) return assume_role(role, sts({}));
    if (settings.contains("source_profile"))
      return assume_role(role, sts(from_profile(setting("source_profile"), depth + 1)));
    return assume_role(
        role, sts(setting("credential_source") == "Environment" ? from_environment() : from_sdk("default")));
  }

  AwsCredentialSource from_sdk(const std::string& profile) const {
    return [find = sdk_credentials(profile, region(), http_), profile](const auto&) {
      AwsCredentials found = find();
      if (found.access_key_id.empty()) {
        throw Error(
            ErrorKind::denied,
            fmt::format("no AWS credentials were found, for the profile '{}' or this machine", profile),
            "Run `aws sso login`, pass --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. "
            "For a public bucket, pass --prop s3.anonymous=true.");
      }
      register_secret(found.secret_access_key);
      register_secret(found.session_token);
      return found;
    };
  }

  std::string service_;
  Properties properties_;
  Properties environment_;
  std::string profile_name_;
  AwsProfile profile_;
  HttpSettings http_;
};

}  // namespace

AwsService find_aws_service(std::string_view name, const Properties& properties,
                            const Properties& environment, const Events& events) {
  const auto finder = std::make_shared<const Finder>(name, properties, environment, events);
  return {finder->region(), finder->endpoint(name), lazy([finder] { return finder->credentials(); }),
          finder->http(), finder->variant()};
}

}  // namespace icekeel::io
