#include "server/http_server.h"

#include <arpa/inet.h>
// The library's default of 5 would make a burst of clients wait for a second.
#define CPPHTTPLIB_LISTEN_BACKLOG 1024  // NOLINT(cppcoreguidelines-macro-usage)
#include <httplib.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <future>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace icekeel::server {
namespace {

std::string password_of(const std::string& authorization) {
  const std::string scheme = lowercase(authorization.substr(0, authorization.find(' ')));
  std::string credentials(trim(std::string_view(authorization).substr(scheme.size())));
  if (scheme != "basic") return scheme == "bearer" ? credentials : "";
  std::string pair(credentials.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(pair.data()),
                  reinterpret_cast<const unsigned char*>(credentials.data()),
                  static_cast<int>(credentials.size()));
  pair.resize(std::min(pair.find('\0'), pair.size()));
  return pair.substr(pair.find(':') + 1);
}

/// Gives each connection a thread, so that none waits behind a slow client. The library's own pool grows too
/// late for a burst. Only the accepting thread calls it.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  /// False closes the connection.
  bool enqueue(std::function<void()> serve) override {
    constexpr std::size_t max_connections = 900;
    std::erase_if(running_, [](const std::future<void>& one) {
      return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (running_.size() == max_connections) return false;
    try {
      running_.push_back(std::async(std::launch::async, std::move(serve)));
      return true;
    } catch (const std::system_error&) {
      return false;  // The system has no thread left.
    }
  }

  void shutdown() override { running_.clear(); }

 private:
  std::vector<std::future<void>> running_;
};

/// A client that reads slowly is cut off, since it keeps its copy of the body alive.
void send_body(const HttpBody& body, const std::string& content_type, httplib::Response& reply) {
  constexpr std::size_t piece_bytes = 64 * 1024UL;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  reply.set_content_provider(body->size(), content_type,
                             [=](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
                               return std::chrono::steady_clock::now() < deadline &&
                                      sink.write(&(*body)[offset], std::min(length, piece_bytes));
                             });
}

/// Zero if the request may be answered.
int refusal_of(const httplib::Request& request, const ListenAddress& address, const std::string& token) {
  if (!token.empty()) {
    const std::string given = password_of(request.get_header_value("Authorization"));
    return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0 ? 0
                                                                                                        : 401;
  }
  // This prevents DNS rebinding, by which a web page could read a server on loopback.
  const std::string host = request.get_header_value("Host");
  const ListenAddress named{host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                                  : host.substr(0, host.find(':'))};
  return !address.is_loopback() || host.empty() || named.is_loopback() ? 0 : 403;
}

}  // namespace

bool ListenAddress::is_loopback() const {
  in_addr numeric{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &numeric) == 1);
}

ListenAddress parse_listen_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || port < 0 || port > UINT16_MAX)
    throw Error(ErrorKind::usage, fmt::format("--listen: '{}' is not HOST:PORT", text),
                "Give one such as 127.0.0.1:9480.");
  return {host, static_cast<int>(*port)};
}

struct HttpServer::Running {
  httplib::Server server;
  std::jthread thread;
};

HttpServer::HttpServer(const ListenAddress& address, const std::string& token,
                       const std::vector<HttpRoute>& routes)
    : running_(std::make_unique<Running>()) {
  httplib::Server& server = running_->server;
  for (const HttpRoute& route : routes) {
    server.Get(route.path, [=](const httplib::Request& request, httplib::Response& reply) {
      try {
        const int refusal = route.is_public ? 0 : refusal_of(request, address, token);
        if (refusal == 0)
          return send_body(route.body(request.get_param_value("name")), route.content_type, reply);
        reply.status = refusal;
        if (refusal == 401) reply.set_header("WWW-Authenticate", R"(Basic realm="icekeel")");
        reply.set_content(refusal == 401 ? "This needs the token.\n" : "Name this server as localhost.\n",
                          "text/plain");
      } catch (const std::exception&) {
        const Error error = current_error();
        reply.status = error.kind() == ErrorKind::not_found ? 404 : 503;
        reply.set_content(fmt::format("{}\n", error.what()), "text/plain; charset=utf-8");
      }
    });
  }
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}});

  server.new_task_queue = [] { return std::make_unique<ThreadPerConnection>().release(); };
  server.set_payload_max_length(0);
  server.set_keep_alive_timeout(1);
  // The library's default would let two servers share a port, and each get half of the scrapes.
  server.set_socket_options([](int descriptor) {
    const int on = 1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  const int port = address.port == 0                                 ? server.bind_to_any_port(address.host)
                   : server.bind_to_port(address.host, address.port) ? address.port
                                                                     : -1;
  if (port < 0) {
    throw Error(ErrorKind::io, fmt::format("--listen: cannot listen on {}:{}", address.host, address.port),
                "Check that the address is this machine's, and that the port is free.");
  }
  url_ =
      fmt::format("http://{}:{}", address.host.contains(':') ? "[" + address.host + "]" : address.host, port);
  running_->thread = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpServer::~HttpServer() {
  running_->server.stop();
}

}  // namespace icekeel::server
