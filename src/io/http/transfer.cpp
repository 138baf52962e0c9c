// One request, through libcurl.

#include <curl/curl.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <semaphore>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/mutex.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/http/ca_bundle.h"
#include "io/http/http.h"

namespace icekeel::io {
namespace {

/// Each request needs a socket, and a process is often limited to 1,024 open files.
constexpr int max_requests_at_once = 192;

struct Pool {
  Pool() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  std::counting_semaphore<max_requests_at_once> permits{max_requests_at_once};
  Mutex mutex;
  /// A handle keeps its connection, so it is reused only for the same server and the same CA bundle.
  std::map<std::string, std::vector<CURL*>> idle GUARDED_BY(mutex);
  int idle_count GUARDED_BY(mutex) = 0;
};

/// The pool is never destroyed, since the kernel closes the connections at exit.
Pool& pool() {
  static Pool& shared = *new Pool;
  return shared;
}

class Lease {
 public:
  explicit Lease(std::string key) : key_(std::move(key)) {
    pool().permits.acquire();
    const MutexLock lock(pool().mutex);
    std::vector<CURL*>& idle = pool().idle[key_];
    handle_ = idle.empty() ? curl_easy_init() : idle.back();
    if (idle.empty()) return;
    idle.pop_back();
    --pool().idle_count;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    curl_easy_reset(handle_);
    const MutexLock lock(pool().mutex);
    if (pool().idle_count < max_requests_at_once) {
      pool().idle[key_].push_back(handle_);
      ++pool().idle_count;
    } else {
      curl_easy_cleanup(handle_);
    }
    pool().permits.release();
  }

  CURL* handle() const { return handle_; }

  template <typename Setting>
  void set(CURLoption option, Setting value) const {
    curl_easy_setopt(handle_, option, value);
  }
  void set_unless_empty(CURLoption option, const std::string& text) const {
    if (!text.empty()) set(option, text.c_str());
  }

 private:
  std::string key_;
  CURL* handle_ = nullptr;
};

struct Receiver {
  HttpReply reply;
  std::int64_t max_bytes = 0;
};

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  HttpReply& reply = static_cast<Receiver*>(context)->reply;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    reply.headers.clear();  // Those headers came from a proxy, or from a 100 Continue.
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    reply.headers[lowercase(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  auto& [reply, max_bytes] = *static_cast<Receiver*>(context);
  const std::int64_t announced =
      reply.body.empty() ? find_property(reply.headers, "content-length").and_then(parse_integer).value_or(0)
                         : 0;
  const std::int64_t least = std::max(announced, std::ssize(reply.body) + static_cast<std::int64_t>(size));
  reply.is_too_long = least > max_bytes;
  if (reply.is_too_long) return CURL_WRITEFUNC_ERROR;
  try {
    reply.body.reserve(least);
    reply.body.append(data, size);
    return size;
  } catch (const std::bad_alloc&) {
    return CURL_WRITEFUNC_ERROR;
  }
}

/// S3 keeps a long copy alive with a space now and then, which libcurl's least speed of a byte a second would
/// take for a stall. Here a transfer stalls only when no byte moves.
struct StallWatch {
  std::chrono::milliseconds timeout;
  curl_off_t bytes = 0;
  std::chrono::steady_clock::time_point moved = std::chrono::steady_clock::now();
};

int on_progress(void* context, curl_off_t /*to_receive*/, curl_off_t received, curl_off_t /*to_send*/,
                curl_off_t sent) {
  auto& watch = *static_cast<StallWatch*>(context);
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(watch.bytes, received + sent) != received + sent) watch.moved = now;
  return now - watch.moved > watch.timeout ? 1 : 0;
}

CURLcode on_tls_context(CURL* /*handle*/, void* context, void* ca_bundle) {
  SSL_CTX_set1_cert_store(static_cast<SSL_CTX*>(context), static_cast<X509_STORE*>(ca_bundle));
  return CURLE_OK;
}

void set_connection(const Lease& curl, const HttpRequest& request, const HttpSettings& settings) {
  curl.set(CURLOPT_URL, request.url.c_str());
  curl.set(CURLOPT_PROTOCOLS_STR, "http,https");
  curl.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl.set(CURLOPT_NOSIGNAL, 1L);
  curl.set(CURLOPT_TCP_KEEPALIVE, 1L);
  curl.set(CURLOPT_BUFFERSIZE, long{128 * kib});
  curl.set(CURLOPT_CONNECTTIMEOUT_MS, long{settings.connect_timeout_ms});
  curl.set(CURLOPT_FRESH_CONNECT, request.is_sent_once ? 1L : 0L);
  curl.set(CURLOPT_MAXCONNECTS, 1L);
  curl.set(CURLOPT_USERAGENT, "icekeel");
  curl.set_unless_empty(CURLOPT_PROXY, settings.proxy);
  if (!lowercase(request.url).starts_with("https:")) return;
  curl.set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
  curl.set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  curl.set(CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
  curl.set(CURLOPT_SSL_CTX_DATA, trusted_ca_bundle(settings.ca_file));
  curl.set(CURLOPT_SSL_VERIFYPEER, settings.verifies_server ? 1L : 0L);
  curl.set(CURLOPT_SSL_VERIFYHOST, settings.verifies_server ? 2L : 0L);
  curl.set_unless_empty(CURLOPT_SSLCERT, settings.client_certificate);
  curl.set_unless_empty(CURLOPT_SSLKEY, settings.client_key);
}

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList header_list(const HttpRequest& request) {
  HttpHeaders headers = request.headers;
  if (request.signing && !request.signing->credentials.session_token.empty())
    headers["x-amz-security-token"] = request.signing->credentials.session_token;
  HeaderList list(nullptr, curl_slist_free_all);
  const auto add = [&](const std::string& line) {
    list.reset(curl_slist_append(list.release(), line.c_str()));
  };
  for (const auto& [name, value] : headers) {
    const std::string line = value.empty() ? name + ";" : fmt::format("{}: {}", name, value);
    if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      throw Error(ErrorKind::usage, fmt::format("the HTTP header {} holds a line break", printable(name)));
    add(line);
  }
  // A header name with no value suppresses the header that libcurl would add.
  add("Expect:");
  if (!headers.contains("content-type")) add("Content-Type:");
  return list;
}

void set_message(const Lease& curl, const HttpRequest& request) {
  if (request.method == "HEAD") {
    curl.set(CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET") {
    curl.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
  if (request.method == "PUT" || request.method == "POST" || !request.body.empty()) {
    curl.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl.set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : std::to_address(request.body.begin()));
  }
  if (!request.signing) return;
  const auto& [region, service, credentials] = *request.signing;
  curl.set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:{}", region, service).c_str());
  curl.set(CURLOPT_USERNAME, credentials.access_key_id.c_str());
  curl.set(CURLOPT_PASSWORD, credentials.secret_access_key.c_str());
}

std::string server_of(std::string_view url) {
  const auto slashes = url.find("://");
  return std::string(
      url.substr(0, url.find_first_of("/?", slashes == std::string_view::npos ? 0 : slashes + 3)));
}

}  // namespace

HttpReply send(const HttpRequest& request, const HttpSettings& settings) {
  const HeaderList headers = header_list(request);
  // An error response must fit, however few bytes were requested.
  Receiver receiver{.max_bytes = std::max(request.max_reply_bytes, 64 * kib)};
  std::array<char, CURL_ERROR_SIZE> explanation{};
  const Lease curl(server_of(request.url) + " " + settings.ca_file);
  set_connection(curl, request, settings);
  set_message(curl, request);
  curl.set(CURLOPT_HTTPHEADER, headers.get());
  curl.set(CURLOPT_ERRORBUFFER, explanation.data());
  curl.set(CURLOPT_HEADERFUNCTION, on_header);
  curl.set(CURLOPT_HEADERDATA, &receiver);
  curl.set(CURLOPT_WRITEFUNCTION, on_body);
  curl.set(CURLOPT_WRITEDATA, &receiver);
  StallWatch watch{std::chrono::milliseconds(settings.stall_timeout_ms)};
  curl.set(CURLOPT_NOPROGRESS, 0L);
  curl.set(CURLOPT_XFERINFOFUNCTION, on_progress);
  curl.set(CURLOPT_XFERINFODATA, &watch);

  const auto start = std::chrono::steady_clock::now();
  const CURLcode code = curl_easy_perform(curl.handle());
  const auto took =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  HttpReply& reply = receiver.reply;
  if (code == CURLE_OK) {
    long status = 0;
    curl_easy_getinfo(curl.handle(), CURLINFO_RESPONSE_CODE, &status);
    reply.status = static_cast<int>(status);
  } else {
    const std::array before_sending = {CURLE_UNSUPPORTED_PROTOCOL,     CURLE_URL_MALFORMAT,
                                       CURLE_COULDNT_RESOLVE_PROXY,    CURLE_COULDNT_RESOLVE_HOST,
                                       CURLE_COULDNT_CONNECT,          CURLE_SSL_CONNECT_ERROR,
                                       CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CERTPROBLEM};
    reply.was_sent = !std::ranges::contains(before_sending, code);
    reply.body.clear();
    reply.failure = without_secrets(fmt::format(
        "no reply from {}: {}", public_uri(server_of(request.url)),
        reply.is_too_long                   ? "it is over " + format_bytes(receiver.max_bytes)
        : code == CURLE_ABORTED_BY_CALLBACK ? "nothing came for " + format_duration(settings.stall_timeout_ms)
        : explanation[0] != '\0'            ? explanation.data()
                                            : curl_easy_strerror(code)));
  }
  settings.events.trace(fmt::format("{} {}: {}, {}, {} ms", request.method, public_uri(request.url),
                                    describe(reply), format_bytes(std::ssize(reply.body)), took.count()));
  return std::move(reply);
}

}  // namespace icekeel::io
