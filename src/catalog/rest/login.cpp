#include "catalog/rest/login.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/rest/messages.h"
#include "io/base64.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

/// An environment variable can express "client_id" only as "client-id".
std::string setting(const Properties& properties, std::string_view key) {
  auto found = find_property(properties, key);
  if (!found) found = find_property(properties, replace_all(key, "_", "-"));
  return std::string(found.value_or(""));
}

std::string required(const Properties& properties, std::string_view key) {
  std::string value = setting(properties, key);
  if (!value.empty()) return value;
  throw Error(ErrorKind::usage,
              fmt::format("auth.type is {}, but there is no {}", setting(properties, "auth.type"), key),
              "Add it to the catalog's `auth` block in .pyiceberg.yaml.");
}

std::string basic(const std::string& user, const std::string& password) {
  const std::string encoded = io::to_base64(user + ":" + password);
  register_secret(password);
  register_secret(encoded);
  return "Basic " + encoded;
}

LoginSettings from_oauth2_block(const Properties& properties) {
  LoginSettings login{.token_url = required(properties, "auth.oauth2.token_url"),
                      .token_form = {{"grant_type", "client_credentials"}}};
  login.token_headers["authorization"] =
      basic(required(properties, "auth.oauth2.client_id"), required(properties, "auth.oauth2.client_secret"));
  if (const std::string scope = setting(properties, "auth.oauth2.scope"); !scope.empty())
    login.token_form["scope"] = scope;
  if (const auto seconds = parse_number(setting(properties, "auth.oauth2.expires_in")); seconds > 0)
    login.lifetime_ms = to_whole(*seconds * second_ms);
  return login;
}

LoginSettings from_token_and_credential(const Properties& properties) {
  LoginSettings login;
  if (const std::string token = setting(properties, "token"); !token.empty()) {
    register_secret(token);
    login.authorization = "Bearer " + token;
  }
  const std::string credential = setting(properties, "credential");
  if (credential.empty()) return login;
  const auto colon = credential.find(':');
  const std::string secret = colon == std::string::npos ? credential : credential.substr(colon + 1);
  register_secret(secret);
  register_secret(io::url_escape(secret));
  login.token_url = setting(properties, "oauth2-server-uri");
  if (!login.token_url.contains("://")) {
    login.token_url = io::child_of(setting(properties, "uri"), login.token_url.empty() ? "v1/oauth/tokens"
                                                               : login.token_url.starts_with('/')
                                                                   ? login.token_url.substr(1)
                                                                   : login.token_url);
  }
  login.token_headers = custom_headers(properties);
  login.token_headers.erase("x-iceberg-access-delegation");
  login.token_form = {{"grant_type", "client_credentials"}, {"client_secret", secret}, {"scope", "catalog"}};
  // Snowflake takes a secret alone, and refuses a client id beside it.
  if (colon != std::string::npos && colon > 0) login.token_form["client_id"] = credential.substr(0, colon);
  for (const char* key : {"scope", "audience", "resource"}) {
    if (const std::string value = setting(properties, key); !value.empty()) login.token_form[key] = value;
  }
  return login;
}

}  // namespace

LoginSettings login_settings(const Properties& properties) {
  const std::string type = lowercase(setting(properties, "auth.type"));
  if (type.empty() || type == "legacyoauth2") return from_token_and_credential(properties);
  if (type == "noop") return {};
  if (type == "oauth2") return from_oauth2_block(properties);
  if (type == "basic")
    return {basic(required(properties, "auth.basic.username"), required(properties, "auth.basic.password"))};
  throw Error(ErrorKind::unsupported,
              fmt::format("auth.type is '{}', and icekeel knows noop, basic and oauth2", type),
              "Get a token with your provider's own tool, and pass --prop auth.type= --prop token=TOKEN.");
}

io::HttpHeaders custom_headers(const Properties& properties) {
  constexpr std::string_view prefix = "header.";
  io::HttpHeaders headers;
  for (const auto& [key, value] : properties) {
    if (!key.starts_with(prefix)) continue;
    headers[lowercase(key.substr(prefix.size()))] = value;
    // A server may repeat a token without the "Bearer" before it.
    if (names_a_secret(key)) register_secret(value.substr(value.rfind(' ') + 1));
  }
  return headers;
}

std::int64_t renewal_time(std::int64_t now_ms, std::int64_t end_ms) {
  const std::int64_t life_ms = std::max(end_ms, now_ms) - now_ms;
  return now_ms + std::max({life_ms - (5 * minute_ms), life_ms / 2, second_ms});
}

RestLogin::RestLogin(LoginSettings settings, io::HttpSettings http)
    : settings_(std::move(settings)), http_(std::move(http)), authorization_(settings_.authorization) {}

std::string RestLogin::authorization() {
  const MutexLock lock(mutex_);
  if (!settings_.token_url.empty() && (authorization_.empty() || current_time_ms() >= renew_at_ms_))
    fetch_token();
  return authorization_;
}

bool RestLogin::forget(const std::string& refused) {
  if (settings_.token_url.empty()) return false;
  const MutexLock lock(mutex_);
  // Another thread may have replaced it already.
  if (authorization_ == refused) authorization_.clear();
  return true;
}

void RestLogin::fetch_token() {
  const std::string form = io::url_query(settings_.token_form);
  io::HttpRequest request{.method = "POST",
                          .url = settings_.token_url,
                          .headers = settings_.token_headers,
                          .body = form,
                          .max_reply_bytes = mib};
  request.headers["content-type"] = "application/x-www-form-urlencoded";
  const std::int64_t asked_ms = current_time_ms();
  const io::HttpReply reply = io::with_retries(http_, [&] { return io::send(request, http_); });
  const std::string subject = "getting a token from " + public_uri(settings_.token_url);
  if (!reply.is_success()) {
    const auto [type, message] = parse_rest_fault(reply);
    throw Error(
        io::is_transient(reply) ? ErrorKind::io : ErrorKind::denied,
        fmt::format("{}: {}", subject, trim(fmt::format("{} {} {}", describe(reply), type, message))),
        "Check the client's id and secret, the scope, and the address of the token server. Polaris wants "
        "`scope: PRINCIPAL_ROLE:ALL`, Snowflake `scope: session:role:NAME`, and Databricks `scope: all-apis` "
        "with `oauth2-server-uri: https://WORKSPACE/oidc/v1/token`.");
  }
  const RestToken token = with_context(subject, [&] { return parse_rest_token(reply.body); });
  authorization_ = "Bearer " + token.text;
  const auto lifetime_ms = token.lifetime_ms ? token.lifetime_ms : settings_.lifetime_ms;
  renew_at_ms_ = lifetime_ms ? renewal_time(asked_ms, asked_ms + *lifetime_ms)
                             : std::numeric_limits<std::int64_t>::max();
}

}  // namespace icekeel::catalog
