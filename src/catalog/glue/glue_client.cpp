#include "catalog/glue/glue_client.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/pointer/pointers.h"

namespace icekeel {
namespace {

constexpr int deepest_reply = 32;
constexpr int page_size = 100;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, name);
}

/// A reply that is not a success.
struct GlueFault {
  explicit GlueFault(const HttpReply& reply) : http(reply) {
    const Json body = parse_glue_reply(reply.body);
    name = find_property(reply.headers, "x-amzn-errortype").value_or("");
    if (name.empty()) name = glue_text(body, "__type");
    // It may come as "namespace#Name:address".
    name = name.substr(0, name.find(':'));
    name = name.substr(name.find('#') + 1);
    message = glue_text(body, "Message") + glue_text(body, "message");
  }

  bool is_throttled() const {
    return http.status == 429 || is_one_of(name, {"ThrottlingException", "TooManyRequestsException"});
  }
  bool has_expired() const { return is_one_of(name, {"ExpiredTokenException", "ExpiredToken"}); }
  bool is_bad_identity() const {
    return has_expired() || is_one_of(name, {"UnrecognizedClientException", "InvalidSignatureException",
                                             "IncompleteSignatureException", "InvalidClientTokenId"});
  }
  bool is_denied() const {
    return name == "AccessDeniedException" || http.status == 401 || http.status == 403;
  }

  /// Glue sends most of its errors as 400, its own timeouts among them, so the status alone says little.
  bool may_pass() const {
    return is_transient(http) || is_throttled() ||
           is_one_of(name, {"InternalServiceException", "OperationTimeoutException",
                            "FederationSourceRetryableException", "ResourceNotReadyException"});
  }

  bool changed_nothing() const {
    if (!http.was_sent) return true;
    return http.status / 100 == 4 &&
           (is_throttled() || is_bad_identity() || is_denied() ||
            is_one_of(name,
                      {"EntityNotFoundException", "AlreadyExistsException", "InvalidInputException",
                       "ValidationException", "ConcurrentModificationException", "GlueEncryptionException",
                       "ResourceNumberLimitExceededException", "SerializationException"}));
  }

  std::string cause(std::string_view operation) const {
    return fmt::format("Glue's {}: {}{}{}", operation, name.empty() ? describe(http) : name,
                       message.empty() ? "" : ": ", message);
  }

  const HttpReply& http;
  std::string name;
  std::string message;
};

Error error_of(const GlueFault& fault, std::string_view operation, const std::string& lake_formation_advice) {
  const std::string cause = fault.cause(operation);
  if (fault.is_bad_identity())
    return {ErrorKind::denied, cause,
            "Renew your AWS credentials, and check the region and this machine's clock."};
  if (fault.is_denied() && lowercase(fault.message).contains("lake formation")) {
    return {ErrorKind::denied, fmt::format("Lake Formation denies glue:{}: {}", operation, fault.message),
            "Ask for a Lake Formation grant; an IAM policy alone is not enough. " + lake_formation_advice};
  }
  if (fault.is_denied()) {
    // Glue's own words name any other action that is missing, such as kms:Decrypt.
    return {
        ErrorKind::denied, cause,
        fmt::format("Allow the IAM action glue:{} on the catalog, the database and the table.", operation)};
  }
  if (fault.name == "ResourceNumberLimitExceededException") {
    return {ErrorKind::invalid, cause,
            "If table versions have filled the quota, delete old ones with `aws glue "
            "batch-delete-table-version`."};
  }
  if (fault.may_pass())
    return {ErrorKind::io, cause, "Check the region and the endpoint, or try again later."};
  return {ErrorKind::invalid, cause};
}

}  // namespace

const Json& glue_member(const Json& json, std::string_view key) {
  static const Json null;
  const auto found = json.find(key);
  return found == json.end() ? null : *found;
}

std::string glue_text(const Json& json, std::string_view key) {
  const Json& member = glue_member(json, key);
  return member.is_string() ? member.get<std::string>() : "";
}

const Json& glue_list(const Json& json, std::string_view key) {
  static const Json empty = Json::array();
  const Json& member = glue_member(json, key);
  return member.is_array() ? member : empty;
}

Properties glue_parameters(const Json& json) {
  Properties parameters;
  const Json& members = glue_member(json, "Parameters");
  for (auto member = members.begin(); members.is_object() && member != members.end(); ++member) {
    if (member->is_string()) parameters.emplace(member.key(), member->get<std::string>());
  }
  return parameters;
}

Json parse_glue_reply(std::string_view text) {
  bool is_too_deep = false;
  const auto keeps = [&](int depth, Json::parse_event_t, const Json&) {
    is_too_deep = is_too_deep || depth > deepest_reply;
    return !is_too_deep;
  };
  Json json = Json::parse(text, keeps, /*allow_exceptions=*/false);
  return is_too_deep || json.is_discarded() ? Json() : std::move(json);
}

GlueClient::GlueClient(AwsService service, std::string catalog_id)
    : service_(std::move(service)), catalog_id_(std::move(catalog_id)) {
  if (service_.region.empty() && service_.endpoint.empty()) {
    throw Error(ErrorKind::usage, "a Glue catalog needs a region",
                "Pass --region, set glue.region in .pyiceberg.yaml, or set AWS_REGION.");
  }
  if (service_.region.empty()) service_.region = "us-east-1";
  if (service_.endpoint.empty()) service_.endpoint = aws_endpoint("glue", service_.region);
}

GlueReply GlueClient::read(std::string_view operation, Json request, Expected expected) const {
  return call(operation, in_catalog(std::move(request)), expected, Resending::freely);
}

bool GlueClient::read_all(std::string_view operation, Json request, std::string_view key,
                          const std::function<void(const Json&)>& take) const {
  request["MaxResults"] = page_size;
  for (std::set<std::string> tokens;;) {
    const GlueReply page = read(operation, request, {"EntityNotFoundException"});
    if (!page.error.empty()) return false;
    for (const Json& item : glue_list(page.body, key)) take(item);
    // An empty page is not the end: Glue leaves out what the caller may not see.
    const std::string token = glue_text(page.body, "NextToken");
    if (token.empty()) return true;
    if (!tokens.insert(token).second)
      throw Error(ErrorKind::io, fmt::format("Glue's {}: its pages go round in a circle", operation));
    request["NextToken"] = token;
  }
}

GlueReply GlueClient::read_briefly(std::string_view operation, const Json& request, Expected expected) const {
  return call(operation, request, expected, Resending::once);
}

GlueReply GlueClient::change(std::string_view operation, Json request, Expected expected) const {
  return call(operation, in_catalog(std::move(request)), expected, Resending::only_if_refused);
}

std::string GlueClient::lake_formation_advice() const {
  return fmt::format(
      "Lake Formation lends credentials for a table's files only through Glue's REST endpoint: configure a "
      "catalog with type=rest, uri={}/iceberg, warehouse={}, rest.sigv4-enabled=true and "
      "rest.signing-name=glue.",
      service_.endpoint, catalog_id_.empty() ? "ACCOUNT_ID" : catalog_id_);
}

Json GlueClient::in_catalog(Json request) const {
  if (!catalog_id_.empty()) request["CatalogId"] = catalog_id_;
  return request;
}

GlueReply GlueClient::call(std::string_view operation, const Json& request, Expected expected,
                           Resending resending) const {
  const bool is_change = resending == Resending::only_if_refused;
  const std::string body = to_text(request);
  HttpRequest http{.method = "POST",
                   .url = service_.endpoint + "/",
                   .headers = {{"content-type", "application/x-amz-json-1.1"},
                               {"x-amz-target", fmt::format("AWSGlue.{}", operation)}},
                   .body = body,
                   .is_sent_once = is_change};
  HttpSettings settings = service_.http;
  if (resending == Resending::once) settings.max_attempts = std::min(settings.max_attempts, 2);
  std::optional<AwsCredentials> expired;
  const auto attempt = [&] {
    http.signing = {service_.region, "glue", service_.credentials(expired)};
    settings.events.trace(fmt::format("Glue's {}", operation));
    return send(http, settings);
  };
  const auto should_repeat = [&](const HttpReply& reply) {
    if (reply.is_success()) return false;
    const GlueFault fault(reply);
    if (is_change && !fault.changed_nothing()) return false;
    if (fault.has_expired()) return !std::exchange(expired, http.signing->credentials).has_value();
    return fault.may_pass();
  };
  const HttpReply reply = with_retries(settings, attempt, should_repeat);
  if (reply.is_success()) {
    Json json = parse_glue_reply(reply.body);
    if (!is_change && !json.is_object())
      throw Error(ErrorKind::io, fmt::format("Glue's {}: the reply is not JSON", operation),
                  "Check glue.endpoint.");
    return {.body = std::move(json)};
  }
  const GlueFault fault(reply);
  if (is_change && !fault.changed_nothing()) throw UncertainError(fault.cause(operation));
  if (is_one_of(fault.name, expected)) return {.error = fault.name};
  throw error_of(fault, operation, lake_formation_advice());
}

}  // namespace icekeel
