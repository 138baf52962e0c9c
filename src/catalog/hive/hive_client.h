#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/hive/thrift.h"
#include "catalog/pointer/pointers.h"

namespace icekeel::catalog {

/// A call that got no reply, and that the metastore may still be running.
class LostReplyError : public UncertainError {
 public:
  using UncertainError::UncertainError;
};

/// The result of a metastore call, or the exception that the call threw.
struct HiveReply {
  ThriftValue value;
  /// Zero on success; otherwise the exception's number in the method's `throws` clause, or one of these.
  int fault = 0;
  std::string message;

  static constexpr int undeclared = -1;
  static constexpr int unknown_method = -2;

  bool is_denial() const;
};

/// A Hive Metastore client. Each call opens its own connection, so no connection goes stale during a long
/// repair, a change is never sent on a connection that may be dead, and threads can share the client.
class HiveClient {
 public:
  HiveClient(const Properties& properties, const Properties& environment, Events events);

  /// Retries a few times, on each server in turn.
  HiveReply read(std::string_view method, const ThriftValue& arguments) const;
  /// Sends the call once. Throws `LostReplyError` if no reply arrives.
  HiveReply change(std::string_view method, const ThriftValue& arguments) const;

  /// Returns the error for a fault that the caller does not handle.
  Error error_of(std::string_view method, const HiveReply& reply) const;
  /// Like `read`, but returns the value, and throws on a fault.
  ThriftValue get(std::string_view method, const ThriftValue& arguments) const;

  const std::string& user() const { return user_; }
  const Events& events() const { return events_; }

 private:
  std::unique_ptr<ThriftConnection> connect() const;
  std::string context(std::string_view method) const;

  std::vector<ThriftServer> servers_;
  /// Counts failures, so that each failure moves to the next server.
  mutable std::atomic<std::size_t> turn_ = 0;
  std::string user_;
  /// The arguments of `set_ugi`; absent unless `ugi` is set.
  ThriftValue identity_;
  Events events_;
};

/// The exclusive lock on a table that Iceberg's writers take for a commit, from construction to destruction.
class HiveLock {
 public:
  /// Waits for the lock, and throws if that takes over `timeout_ms`.
  HiveLock(const HiveClient& client, TableId id, std::int64_t timeout_ms);
  ~HiveLock();
  HiveLock(const HiveLock&) = delete;
  HiveLock& operator=(const HiveLock&) = delete;

  /// Restarts the lock's time to live, which is far longer than one call may take. Returns false if the lock
  /// has expired.
  bool heartbeat() const;
  /// Leaves the lock to expire, and returns its id.
  std::int64_t abandon();

 private:
  HiveReply request() const;
  void wait(std::int64_t state, std::int64_t timeout_ms) const;
  void release() noexcept;

  const HiveClient& client_;
  TableId table_;
  std::optional<std::int64_t> id_;
};

}  // namespace icekeel::catalog
