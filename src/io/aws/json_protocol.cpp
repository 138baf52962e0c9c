#include "io/aws/json_protocol.h"

#include <algorithm>

#include "base/json/access.h"
#include "base/json/json.h"

namespace icekeel::io {

AwsFault::AwsFault(const HttpReply& reply) : http(reply) {
  const Json body = parse_bounded_json(reply.body);
  const auto text_of = [&](const char* key) {
    return body.contains(key) && body[key].is_string() ? body[key].get<std::string>() : "";
  };
  name = find_property(reply.headers, "x-amzn-errortype").value_or("");
  if (name.empty()) name = text_of("__type");
  // The error type may have the form "namespace#Name:address".
  name = name.substr(0, name.find(':'));
  name = name.substr(name.find('#') + 1);
  message = text_of("Message") + text_of("message");
}

bool AwsFault::is_one_of(std::initializer_list<std::string_view> names) const {
  return std::ranges::contains(names, name);
}

bool AwsFault::is_throttled() const {
  return http.status == 429 || is_one_of({"ThrottlingException", "TooManyRequestsException"});
}

bool AwsFault::has_expired() const {
  return is_one_of({"ExpiredTokenException", "ExpiredToken"});
}

bool AwsFault::is_bad_identity() const {
  return has_expired() || is_one_of({"UnrecognizedClientException", "InvalidSignatureException",
                                     "IncompleteSignatureException", "InvalidClientTokenId"});
}

bool AwsFault::is_denied() const {
  return name == "AccessDeniedException" || http.status == 401 || http.status == 403;
}

/// Glue sends most of its errors as 400, its own timeouts among them, so the status alone says little.
bool AwsFault::may_be_transient() const {
  return is_transient(http) || is_throttled() ||
         is_one_of({"InternalServiceException", "InternalServerException", "OperationTimeoutException",
                    "FederationSourceRetryableException", "ResourceNotReadyException"});
}

std::string AwsFault::cause(const AwsApi& api, std::string_view operation) const {
  return fmt::format("{}'s {}: {}{}{}", api.title, operation, name.empty() ? describe(http) : name,
                     message.empty() ? "" : ": ", message);
}

Error AwsFault::error(const AwsApi& api, std::string_view operation) const {
  const std::string text = cause(api, operation);
  if (is_bad_identity())
    return {ErrorKind::denied, text,
            "Renew your AWS credentials, and check the region and this machine's clock."};
  // The service's own message names any other missing action, such as kms:Decrypt.
  if (is_denied())
    return {ErrorKind::denied, text, fmt::format("Allow the IAM action {}:{}.", api.name, operation)};
  if (may_be_transient())
    return {ErrorKind::io, text, "Check the region and the endpoint, or try again later."};
  return {ErrorKind::invalid, text};
}

HttpReply send_to_aws(const AwsService& service, const AwsApi& api, std::string_view operation,
                      const Json& request, const std::function<bool(const AwsFault&)>& changed_nothing) {
  const std::string region =
      service.region.empty() && !service.endpoint.empty() ? "us-east-1" : service.region;
  const std::string body = to_text(request);
  HttpRequest http{.method = "POST",
                   .url = service.url(api.host, region) + "/",
                   .headers = {{"content-type", fmt::format("application/x-amz-json-{}", api.json_version)},
                               {"x-amz-target", fmt::format("{}.{}", api.target, operation)}},
                   .body = body,
                   .is_sent_once = changed_nothing != nullptr};
  std::optional<AwsCredentials> expired;
  const auto attempt = [&] {
    http.signing = {region, std::string(api.host), service.credentials(expired)};
    service.http.events.trace(fmt::format("{}'s {}", api.title, operation));
    return send(http, service.http);
  };
  const auto should_repeat = [&](const HttpReply& reply) {
    if (reply.is_success()) return false;
    const AwsFault fault(reply);
    if (changed_nothing && !changed_nothing(fault)) return false;
    if (fault.has_expired()) return !std::exchange(expired, http.signing->credentials).has_value();
    return fault.may_be_transient();
  };
  return with_retries(service.http, attempt, should_repeat);
}

Json call_aws(const AwsService& service, const AwsApi& api, std::string_view operation, const Json& request) {
  const HttpReply reply = send_to_aws(service, api, operation, request);
  if (!reply.is_success()) throw AwsFault(reply).error(api, operation);
  Json json = parse_bounded_json(reply.body.empty() ? "{}" : reply.body);
  if (json.is_object()) return json;
  throw Error(ErrorKind::io, fmt::format("{}'s {}: the reply is not JSON", api.title, operation),
              fmt::format("Check {}.endpoint.", api.name));
}

}  // namespace icekeel::io
