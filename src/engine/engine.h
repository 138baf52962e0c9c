#pragma once

// The library's entry point. A front end makes an `Engine`, and passes it to the functions of this layer.
// They print nothing, and return per-table failures together with their results.

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/invocation.h"
#include "base/resources.h"
#include "catalog/open.h"
#include "io/disk_cache.h"
#include "plan/costs.h"
#include "policy/policy.h"

namespace icekeel::engine {

class QueryLogCache;

/// The settings that an `Engine` is built from. Only `access` is required.
struct EngineSettings {
  catalog::Access access;
  policy::Policy policy;
  plan::Prices prices;
  /// Where receipts are kept. Empty means the user's state folder.
  std::string state_folder;
  /// By default nothing is cached.
  io::CacheSettings cache;
  /// By default these two follow the machine, or the container.
  std::optional<std::int64_t> threads;
  std::optional<std::int64_t> memory_bytes;
  /// The options that suggested commands must repeat to reach the same tables.
  Invocation invocation;
  /// The file that `policy` was read from, for receipts. May be empty.
  std::string policy_file;
};

/// The access, policy, state folder and workers that operations share. It is cheap to copy, copies share the
/// workers, and many threads may use one at once.
class Engine {
 public:
  explicit Engine(EngineSettings settings);

  /// A copy whose operations fail with `ErrorKind::cancelled` once a stop is requested. They clean up first,
  /// and wait for the outcome of a commit that was already sent.
  Engine with_stop_token(std::stop_token stop) const;
  Engine with_events(Events events) const;
  /// A copy whose writes and deletions belong to a receipt.
  Engine with_receipt(std::shared_ptr<ReceiptLink> receipt) const;
  /// A copy for another catalog. It keeps this engine's events.
  Engine with_access(catalog::Access access, Invocation invocation) const;

  const catalog::Access& access() const { return access_; }
  const Invocation& invocation() const { return invocation_; }
  const Resources& resources() const { return resources_; }
  const Events& events() const { return resources_.events; }
  const std::stop_token& stop_token() const { return stop_; }
  const policy::Policy& policy() const { return settings_->policy; }
  const std::string& policy_file() const { return settings_->policy_file; }
  const plan::Prices& prices() const { return settings_->prices; }
  const io::CacheSettings& cache() const { return settings_->cache; }
  QueryLogCache& query_logs() const { return *query_logs_; }
  /// The memory limit, if one was asked for.
  std::optional<std::int64_t> memory_limit_bytes() const { return settings_->memory_bytes; }
  /// The state folder, if one was asked for; otherwise empty.
  const std::string& chosen_state_folder() const { return settings_->state_folder; }
  /// In a dry run, `access` refuses every change.
  bool is_dry_run() const { return access_.is_dry_run; }

 private:
  std::shared_ptr<const EngineSettings> settings_;
  std::shared_ptr<Workers> workers_;
  std::shared_ptr<QueryLogCache> query_logs_;
  catalog::Access access_;
  Invocation invocation_;
  Resources resources_;
  std::stop_token stop_;
};

/// The folder that holds receipts, proposals and approvals.
struct StateFolder {
  std::shared_ptr<const io::Store> store;
  std::string location;
};

/// Throws if none was chosen and the environment has no home folder.
std::string state_location(const Engine& engine);
StateFolder open_state_folder(const Engine& engine);

/// `ICEKEEL_LEASE_MS`, or the default.
std::int64_t lease_length_ms(const Engine& engine);

}  // namespace icekeel::engine
