#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace icekeel::server {

/// The host and port that the server listens on.
struct ListenAddress {
  std::string host;
  /// Zero picks any free port.
  int port = 0;

  bool is_loopback() const;
};

/// "HOST:PORT" or "[IPv6]:PORT". Throws a usage error.
ListenAddress parse_listen_address(const std::string& text);

/// A reply's text. Every client that is sent it shares the one copy.
using HttpBody = std::shared_ptr<const std::string>;

/// One path that the server answers.
struct HttpRoute {
  std::string path;
  std::string content_type;
  /// Called on the server's threads, with the query's `name`. If it throws, the reply is 404 for `not_found`
  /// and otherwise 503.
  std::function<HttpBody(const std::string& name)> body;
  /// The route reveals nothing about any table, so it needs no token.
  bool is_public = false;
};

/// An HTTP server that answers GET and HEAD on its own threads, until it is destroyed.
class HttpServer {
 public:
  /// If `token` is set, each request must present it: as a bearer token, or as the basic-auth password of any
  /// user.
  HttpServer(const ListenAddress& address, const std::string& token, const std::vector<HttpRoute>& routes);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  const std::string& url() const { return url_; }

 private:
  struct Running;

  std::unique_ptr<Running> running_;
  std::string url_;
};

}  // namespace icekeel::server
