#include "catalog/glue/glue_client.h"

#include <algorithm>
#include <set>

#include "base/json/access.h"
#include "base/text.h"
#include "catalog/pointer/pointers.h"
#include "io/aws/json_protocol.h"

namespace icekeel::catalog {
namespace {

constexpr io::AwsApi glue_api{"Glue", "glue", "AWSGlue"};
constexpr int page_size = 100;

bool changed_nothing(const io::AwsFault& fault) {
  if (!fault.http.was_sent) return true;
  return fault.http.status / 100 == 4 &&
         (fault.is_throttled() || fault.is_bad_identity() || fault.is_denied() ||
          fault.is_one_of({"EntityNotFoundException", "AlreadyExistsException", "InvalidInputException",
                           "ValidationException", "ConcurrentModificationException",
                           "GlueEncryptionException", "ResourceNumberLimitExceededException",
                           "SerializationException"}));
}

Error error_of(const io::AwsFault& fault, std::string_view operation,
               const std::string& lake_formation_advice) {
  const std::string cause = fault.cause(glue_api, operation);
  if (fault.is_bad_identity()) return fault.error(glue_api, operation);
  if (fault.is_denied() && lowercase(fault.message).contains("lake formation")) {
    return {ErrorKind::denied, fmt::format("Lake Formation denies glue:{}: {}", operation, fault.message),
            "Ask for a Lake Formation grant; an IAM policy alone is not enough. " + lake_formation_advice};
  }
  if (fault.is_denied()) {
    // Glue's own message names any other missing action, such as kms:Decrypt.
    return {
        ErrorKind::denied, cause,
        fmt::format("Allow the IAM action glue:{} on the catalog, the database and the table.", operation)};
  }
  if (fault.name == "ResourceNumberLimitExceededException") {
    return {ErrorKind::invalid, cause,
            "If table versions have filled the quota, delete old ones with `aws glue "
            "batch-delete-table-version`."};
  }
  return fault.error(glue_api, operation);
}

}  // namespace

Properties glue_parameters(const Json& json) {
  Properties parameters;
  const Json& members = member_or_null(json, "Parameters");
  for (auto member = members.begin(); members.is_object() && member != members.end(); ++member) {
    if (member->is_string()) parameters.emplace(member.key(), member->get<std::string>());
  }
  return parameters;
}

GlueClient::GlueClient(io::AwsService service, std::string catalog_id)
    : service_(std::move(service)), catalog_id_(std::move(catalog_id)) {
  if (service_.region.empty() && service_.endpoint.empty()) {
    throw Error(ErrorKind::usage, "a Glue catalog needs a region",
                "Pass --region, set glue.region in .pyiceberg.yaml, or set AWS_REGION.");
  }
  if (service_.region.empty()) service_.region = "us-east-1";
  service_.endpoint = service_.url("glue", service_.region);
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
    for (const Json& item : list_or_empty(page.body, key)) take(item);
    // An empty page is not the end: Glue leaves out what the caller may not see.
    const std::string token = text_or_empty(page.body, "NextToken");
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
      "Lake Formation vends credentials for a table's files only through Glue's REST endpoint: configure a "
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
  io::AwsService service = service_;
  if (resending == Resending::once) service.http.max_attempts = std::min(service.http.max_attempts, 2);
  const io::HttpReply reply =
      io::send_to_aws(service, glue_api, operation, request, is_change ? changed_nothing : nullptr);
  if (reply.is_success()) {
    Json json = parse_bounded_json(reply.body);
    if (!is_change && !json.is_object())
      throw Error(ErrorKind::io, fmt::format("Glue's {}: the reply is not JSON", operation),
                  "Check glue.endpoint.");
    return {.body = std::move(json)};
  }
  const io::AwsFault fault(reply);
  if (is_change && !changed_nothing(fault)) throw UncertainError(fault.cause(glue_api, operation));
  if (fault.is_one_of(expected)) return {.error = fault.name};
  throw error_of(fault, operation, lake_formation_advice());
}

}  // namespace icekeel::catalog
