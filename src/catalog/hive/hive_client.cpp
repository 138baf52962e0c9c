#include "catalog/hive/hive_client.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/backoff.h"
#include "base/cancellation.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"

namespace icekeel::catalog {
namespace {

constexpr int default_port = 9083;
constexpr int max_attempts = 3;
/// Well under the five minutes for which a lock lives by default.
constexpr std::int64_t reply_timeout_ms = minute_ms;

constexpr std::int64_t lock_acquired = 1;
constexpr std::int64_t lock_waiting = 2;

ThriftServer parse_server(std::string_view uri) {
  constexpr std::string_view scheme = "thrift://";
  const auto refuse = [] {
    throw Error(ErrorKind::usage, "the catalog's `uri` is not that of a Hive Metastore",
                "Write it as thrift://HOST:9083, with commas between several.");
  };
  if (!uri.starts_with(scheme) || uri.contains('@')) refuse();
  uri.remove_prefix(scheme.size());
  uri = uri.substr(0, uri.find_first_of("/?"));
  const auto colon = uri.ends_with(']') ? std::string_view::npos : uri.rfind(':');
  const std::int64_t port =
      colon == std::string_view::npos ? default_port : parse_integer(uri.substr(colon + 1)).value_or(0);
  std::string host(uri.substr(0, colon));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (host.empty() || port < 1 || port > 65535) refuse();
  return {std::move(host), static_cast<int>(port)};
}

HiveReply interpret(ThriftReply reply) {
  if (reply.is_undeclared) {
    return {.fault = reply.result.field(2).number == 1 ? HiveReply::unknown_method : HiveReply::undeclared,
            .message = reply.result.field(1).text};
  }
  if (reply.result.items.empty()) return {};
  ThriftValue& only = reply.result.items.front();
  if (only.id == 0) return {.value = std::move(only)};
  return {.fault = only.id, .message = only.field(1).text};
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

/// The argument of `check_lock`, `heartbeat` and `unlock`.
ThriftValue about_lock(std::int64_t id) {
  const ThriftValue no_transaction = thrift_number(ThriftType::int64, 0);
  return thrift_struct(
      {{1, thrift_struct({{1, thrift_number(ThriftType::int64, id)}, {2, no_transaction}})}});
}

}  // namespace

bool HiveReply::is_denial() const {
  const std::string text = lowercase(message);
  return text.contains("permission denied") || text.contains("accesscontrolexception") ||
         text.contains("authorizationexception");
}

HiveClient::HiveClient(const Properties& properties, const Properties& environment, Events events)
    : user_(find_property(environment, "USER").value_or("icekeel")), events_(std::move(events)) {
  if (lowercase(find_property(properties, "hive.kerberos-authentication").value_or("")) == "true") {
    throw Error(ErrorKind::unsupported, "icekeel does not reach a Hive Metastore that asks for Kerberos",
                "Put a REST catalog in front of it, or name a table by its metadata file to look at it.");
  }
  for (const std::string& uri : split(find_property(properties, "uri").value_or(""), ','))
    servers_.push_back(parse_server(trim(uri)));
  if (servers_.empty()) parse_server("");
  const std::vector<std::string> ugi = split(find_property(properties, "ugi").value_or(""), ':');
  if (ugi.empty() || ugi.front().empty()) return;
  user_ = ugi.front();
  ThriftValue groups = thrift_list(ThriftType::string, {});
  for (std::size_t i = 1; i < ugi.size(); ++i) groups.items.push_back(thrift_string(ugi[i]));
  identity_ = thrift_struct({{1, thrift_string(user_)}, {2, groups}});
}

std::string HiveClient::context(std::string_view method) const {
  const ThriftServer& server = servers_[turn_ % servers_.size()];
  return fmt::format("Hive Metastore {}:{}: {}", server.host, server.port, method);
}

std::unique_ptr<ThriftConnection> HiveClient::connect() const {
  for (std::size_t left = servers_.size();; ++turn_) {
    try {
      auto connection =
          std::make_unique<ThriftConnection>(servers_[turn_ % servers_.size()], reply_timeout_ms);
      if (identity_.is_absent()) return connection;
      const HiveReply reply = interpret(connection->call("set_ugi", identity_));
      if (reply.fault != 0) throw Error(ErrorKind::denied, "set_ugi: " + reply.message);
      return connection;
    } catch (const Error& error) {
      if (--left > 0) continue;
      throw Error(error.kind(), fmt::format("{}: {}", context("cannot connect"), error.what()),
                  "Check the catalog's `uri`, and that the metastore is running.");
    }
  }
}

HiveReply HiveClient::read(std::string_view method, const ThriftValue& arguments) const {
  for (int attempts = 1;; ++attempts) {
    try {
      return change(method, arguments);
    } catch (const LostReplyError& error) {
      if (attempts == max_attempts) {
        throw Error(ErrorKind::io, error.what(),
                    "A metastore that wants Kerberos, TLS or framed transport hangs up like this.");
      }
      ++turn_;
      // This read may be the one that establishes a commit's outcome.
      const Uncancellable until_it_is_read;
      Backoff{.first_ms = 100, .max_ms = second_ms}.wait(attempts - 1);
    }
  }
}

HiveReply HiveClient::change(std::string_view method, const ThriftValue& arguments) const {
  const std::unique_ptr<ThriftConnection> connection = connect();
  events_.trace(context(method));
  try {
    return interpret(connection->call(method, arguments));
  } catch (const std::exception& error) {
    throw LostReplyError(fmt::format("{}: no reply: {}", context(method), error.what()));
  }
}

Error HiveClient::error_of(std::string_view method, const HiveReply& reply) const {
  const std::string cause = fmt::format("{}: {}", context(method), trim(reply.message));
  if (reply.is_denial()) {
    return {ErrorKind::denied, cause,
            "Ask for the privilege that it names. The property ugi=USER:GROUP says who is calling."};
  }
  if (reply.message.contains("incompatible with the existing columns")) {
    return {ErrorKind::invalid, cause,
            "Hive compares columns by position, which Iceberg does not. Set "
            "hive.metastore.disallow.incompatible.col.type.changes=false on the metastore."};
  }
  if (reply.message.contains("with local time zone"))
    return {ErrorKind::invalid, cause, "For Hive 2, set the catalog's property hive.hive2-compatible=true."};
  return {ErrorKind::io, cause};
}

ThriftValue HiveClient::get(std::string_view method, const ThriftValue& arguments) const {
  HiveReply reply = read(method, arguments);
  if (reply.fault != 0) throw error_of(method, reply);
  return std::move(reply.value);
}

HiveLock::HiveLock(const HiveClient& client, TableId id, std::int64_t timeout_ms)
    : client_(client), table_(std::move(id)) {
  const HiveReply reply = request();
  if (reply.fault != 0) {
    Error error = client_.error_of("lock", reply);
    if (error.next_step().empty())
      error.set_next_step("Locks need the metastore's transaction tables, such as HIVE_LOCKS.");
    throw std::move(error);
  }
  id_ = reply.value.field(1).number;
  try {
    wait(reply.value.field(2).number, timeout_ms);
  } catch (const Error&) {
    release();
    throw;
  }
}

HiveLock::~HiveLock() {
  release();
}

HiveReply HiveLock::request() const {
  constexpr int exclusive = 3;
  constexpr int whole_table = 2;
  constexpr int operation_unset = 5;
  const ThriftValue database = thrift_string(table_.ns.front());
  const ThriftValue name = thrift_string(table_.name);
  const ThriftValue component = thrift_struct({{1, thrift_number(ThriftType::int32, exclusive)},
                                               {2, thrift_number(ThriftType::int32, whole_table)},
                                               {3, database},
                                               {4, name},
                                               {6, thrift_number(ThriftType::int32, operation_unset)}});
  const std::string agent = "icekeel-" + random_uuid();
  const ThriftValue wanted = thrift_struct({{1, thrift_list(ThriftType::structure, {component})},
                                            {3, thrift_string(client_.user())},
                                            {4, thrift_string(host_name())},
                                            {5, thrift_string(agent)}});
  try {
    return client_.change("lock", thrift_struct({{1, wanted}}));
  } catch (const LostReplyError& error) {
    // The lock may have been granted, and would then block every writer. Its agent name identifies it.
    const ThriftValue shown =
        client_.get("show_locks", thrift_struct({{1, thrift_struct({{1, database}, {2, name}})}}));
    for (const ThriftValue& lock : shown.field(1).items) {
      if (lock.field(13).text == agent)
        return {.value = thrift_struct({{1, lock.field(1)}, {2, lock.field(5)}})};
    }
    throw Error(ErrorKind::io, error.what(), "Nothing changed. It is safe to run this again.");
  }
}

void HiveLock::wait(std::int64_t state, std::int64_t timeout_ms) const {
  // Each check is a heartbeat too, so the delays stay short.
  constexpr Backoff backoff{.first_ms = 50, .max_ms = 5 * second_ms, .growth = 1.25};
  for (std::int64_t waits = 0, waited_ms = 0; state == lock_waiting && waited_ms < timeout_ms; ++waits) {
    const std::int64_t pause_ms = backoff.delay_ms(waits);
    if (!wait_unless_cancelled(pause_ms)) throw cancellation();
    waited_ms += pause_ms;
    state = client_.get("check_lock", about_lock(*id_)).field(2).number;
  }
  if (state == lock_acquired) return;
  throw Error(
      ErrorKind::io,
      fmt::format("the Hive Metastore gave no lock on {} within {}", to_string(table_),
                  format_duration(timeout_ms)),
      "Nothing changed. SHOW LOCKS, in Hive, says who holds it; iceberg.hive.lock-timeout-ms sets the wait.");
}

bool HiveLock::heartbeat() const {
  constexpr int no_such_lock = 1;
  const HiveReply reply = client_.read("heartbeat", about_lock(*id_));
  if (reply.fault != 0 && reply.fault != no_such_lock) throw client_.error_of("heartbeat", reply);
  return reply.fault == 0;
}

std::int64_t HiveLock::abandon() {
  return *std::exchange(id_, std::nullopt);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory while warning could throw.
void HiveLock::release() noexcept {
  if (!id_) return;
  const std::int64_t id = abandon();
  try {
    // A lock that is already gone counts as released.
    const HiveReply reply = client_.read("unlock", about_lock(id));
    if (reply.fault != 0 && reply.fault != 1) throw client_.error_of("unlock", reply);
  } catch (const std::exception& error) {
    client_.events().warn(fmt::format("lock {} on {} may hold up its writers until it expires: {}", id,
                                      to_string(table_), error.what()));
  }
}

}  // namespace icekeel::catalog
