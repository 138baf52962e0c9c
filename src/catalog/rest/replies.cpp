// Parses the server's responses. They hold secrets, so no error here quotes a response.

#include <algorithm>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/rest/messages.h"

namespace icekeel::catalog {
namespace {

/// This matches the depth that the metadata parser allows. A limit is needed because copying and writing JSON
/// recurse.
constexpr int max_reply_depth = 1024;
constexpr std::size_t max_message_bytes = 600;

Json parse_object(std::string_view body) {
  Json json = parse_bounded_json(body, max_reply_depth);
  if (json.is_object()) return json;
  throw Error(ErrorKind::invalid, "the server's reply is not a JSON object",
              "Check that `uri` is that of an Iceberg REST catalog, without /v1.");
}

[[noreturn]] void lacks(const char* key) {
  fail_invalid("the server's reply has no valid '{}'", key);
}

std::string text(const Json& object, const char* key) {
  std::string found = text_or_empty(object, key);
  if (found.empty()) lacks(key);
  return found;
}

/// An array, or null, which has no items.
const Json& items(const Json& object, const char* key) {
  const Json& json = member_or_null(object, key);
  if (!json.is_array() && !json.is_null()) lacks(key);
  return json;
}

std::vector<std::string> texts(const Json& list, const char* key) {
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string)) lacks(key);
  return list.get<std::vector<std::string>>();
}

/// A header's many values become one, as HTTP allows.
Properties properties(const Json& object, const char* key) {
  const Json& json = member_or_null(object, key);
  if (!json.is_object() && !json.is_null()) lacks(key);
  Properties found;
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item->is_null()) continue;
    found[item.key()] = item->is_string()  ? item->get<std::string>()
                        : item->is_array() ? join(texts(*item, key), ",")
                                           : item->dump();
  }
  return found;
}

Properties settings(const Json& object, const char* key) {
  Properties found = properties(object, key);
  register_secrets(found);
  return found;
}

io::HttpHeaders headers(const Json& object) {
  io::HttpHeaders found;
  for (auto& [name, value] : properties(object, "headers")) found[lowercase(name)] = std::move(value);
  return found;
}

std::vector<VendedCredential> credentials(const Json& reply) {
  std::vector<VendedCredential> found;
  for (const Json& item : items(reply, "storage-credentials"))
    found.push_back({text_or_empty(item, "prefix"), settings(item, "config")});
  return found;
}

}  // namespace

RestConfig parse_rest_config(std::string_view body) {
  const Json reply = parse_object(body);
  RestConfig config{settings(reply, "defaults"), settings(reply, "overrides")};
  if (const Json& list = items(reply, "endpoints"); !list.is_null())
    config.endpoints.insert_range(texts(list, "endpoints"));
  return config;
}

std::string parse_namespace_location(std::string_view body) {
  return text_at_path(parse_object(body), "/properties/location");
}

RestToken parse_rest_token(std::string_view body) {
  const Json reply = parse_object(body);
  RestToken token{text(reply, "access_token")};
  register_secret(token.text);
  const Json& lifetime = member_or_null(reply, "expires_in");
  const auto seconds =
      lifetime.is_number() ? lifetime.get<double>() : parse_number(text_or_empty(reply, "expires_in"));
  if (seconds > 0) token.lifetime_ms = to_whole(*seconds * second_ms);
  return token;
}

RestPage parse_rest_page(std::string_view body) {
  const Json reply = parse_object(body);
  RestPage page{.next_token = text_or_empty(reply, "next-page-token")};
  for (const Json& ns : items(reply, "namespaces")) page.namespaces.push_back(texts(ns, "namespaces"));
  for (const Json& id : items(reply, "identifiers"))
    page.tables.push_back({texts(member_or_null(id, "namespace"), "namespace"), text(id, "name")});
  return page;
}

std::vector<VendedCredential> parse_vended_credentials(std::string_view body) {
  return credentials(parse_object(body));
}

RestTable parse_rest_table(std::string_view body) {
  const Json reply = parse_object(body);
  const Json& signing = member_or_null(reply, "remote-signing-config");
  TableGrant grant{.config = settings(reply, "config"),
                   .credentials = credentials(reply),
                   .has_signing_config = signing.is_object(),
                   .signing_properties = settings(signing, "properties"),
                   .signing_headers = headers(signing)};
  register_secrets(grant.signing_headers);
  const Json& metadata = member_or_null(reply, "metadata");
  if (!metadata.is_object()) lacks("metadata");
  return {text(reply, "metadata-location"), metadata.dump(), text(metadata, "location"), std::move(grant)};
}

SignedRequest parse_signed_request(std::string_view body) {
  const Json reply = parse_object(body);
  SignedRequest request{text(reply, "uri"), headers(reply)};
  register_secret(find_property(request.headers, "x-amz-security-token").value_or(""));
  return request;
}

RestFault parse_rest_fault(const io::HttpReply& reply) {
  const Json json = parse_bounded_json(reply.body, max_reply_depth);
  const Json& error = member_or_null(json, "error");
  RestFault fault{text_or_empty(error, "type"), text_or_empty(error, "message")};
  if (error.is_string()) fault = {error.get<std::string>(), text_or_empty(json, "error_description")};
  if (fault.type.empty()) {
    const std::string_view named = find_property(reply.headers, "x-amzn-errortype").value_or("");
    fault.type = named.empty() ? text_or_empty(json, "__type") : named.substr(0, named.find(':'));
  }
  if (fault.message.empty()) fault.message = text_or_empty(json, "message") + text_or_empty(json, "Message");
  // Redact before truncating, since a secret that was cut in two would no longer be recognised.
  fault.message = without_secrets(std::move(fault.message));
  if (fault.message.size() > max_message_bytes)
    fault.message = fault.message.substr(0, max_message_bytes) + "...";
  return fault;
}

}  // namespace icekeel::catalog
