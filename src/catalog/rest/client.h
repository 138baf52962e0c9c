#pragma once

// Private to this folder: addressing, authorising and repeating a request, and reading its errors.

#include <memory>
#include <string>
#include <string_view>

#include "catalog/open.h"
#include "catalog/rest/login.h"
#include "catalog/rest/messages.h"
#include "io/aws/service.h"

namespace icekeel::catalog {

struct RestCall {
  /// Completes "the catalog refuses to", such as "load db.t".
  std::string action;
  std::string method = "GET";
  std::string url;
  std::string body;
  /// These beat the catalog's own, `authorization` too.
  io::HttpHeaders headers;
  /// If so, it is not sent again once the server may have carried it out.
  bool is_change = false;
};

struct RestReply : io::HttpReply {
  RestFault fault;
  /// The credentials were refused, and the next request will have others.
  bool is_renewed = false;

  bool is_unauthenticated() const;
  bool is_throttled() const;
  /// Whether it is certain that the server did not carry the request out.
  bool is_refusal() const;
};

/// Safe to call from many threads.
class RestClient {
 public:
  /// Asks the server for its configuration.
  RestClient(Properties properties, const Access& access);

  /// The user's, between the server's defaults and its overrides.
  const Properties& properties() const { return properties_; }
  std::string setting(std::string_view key) const;
  const io::HttpSettings& http() const { return http_; }

  /// Whether the server lists it, with `path` such as "namespaces/{namespace}/views".
  bool offers(std::string_view method, std::string_view path) const;
  /// Whether the server lists what it offers, and leaves this out.
  bool lacks(std::string_view method, std::string_view path) const;

  /// `path` is already escaped, and goes after the prefix.
  std::string url(std::string_view path) const;
  std::string namespace_url(const NamespaceLevels& ns) const;
  std::string table_url(const TableId& id) const;
  /// The levels as one name, not yet escaped.
  std::string namespace_text(const NamespaceLevels& ns) const;

  RestReply send_once(const RestCall& call) const;
  /// Until there is an answer that asking again would not change, or the attempts run out.
  RestReply send(const RestCall& call) const;
  /// The body of a success. Throws otherwise.
  std::string call(const RestCall& call) const;

 private:
  void configure(const Access& access);

  Properties properties_;
  std::set<std::string, std::less<>> endpoints_;
  io::HttpSettings http_;
  io::HttpHeaders headers_;
  std::unique_ptr<RestLogin> login_;
  /// For Signature Version 4.
  std::optional<io::AwsService> aws_;
  std::string signing_name_;
};

/// "HTTP 409, CommitFailedException: ...".
std::string describe(const RestReply& reply);
/// What a reply that is no success means to the user.
Error rest_error(const RestCall& call, const RestReply& reply);

}  // namespace icekeel::catalog
