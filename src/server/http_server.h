#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace icekeel::server {

struct ListenAddress {
  std::string host;
  /// Zero takes any that is free.
  int port = 0;

  bool is_loopback() const;
};

/// "HOST:PORT" or "[IPv6]:PORT". Throws a usage error.
ListenAddress parse_listen_address(const std::string& text);

struct HttpRoute {
  std::string path;
  std::string content_type;
  /// Called on the server's threads. If it throws, the reply is 503 with its message.
  std::function<std::string()> body;
  /// It says nothing of any table, so it needs no token.
  bool is_public = false;
};

/// Answers GET and HEAD, on threads of its own, for as long as it lives.
class HttpServer {
 public:
  /// With a `token`, a request must bring it: as a bearer token, or as the password of any user.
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
