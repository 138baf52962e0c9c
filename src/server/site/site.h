#pragma once

#include "base/mutex.h"
#include "server/schedule.h"
#include "server/site/fleet_overview.h"
#include "server/site/health_history.h"
#include "server/site/receipt_digest.h"

namespace icekeel::server {

/// What the site says of the server itself.
struct SiteSettings {
  std::int64_t interval_ms = minute_ms;
  /// Some rule of the policy lists `actions`.
  bool repairs = false;
  /// The tables that were named, and those that were excluded.
  std::string selection;
  Invocation invocation;
};

/// The data of the pages of `serve`. One thread publishes it after each refresh, and any thread may read it
/// without a request to the catalog. The constructor's arguments must outlive it.
class Site {
 public:
  Site(const engine::Engine& engine, SiteSettings settings, const telemetry::Fleet& fleet,
       const Schedule& schedule);

  /// Takes in the fleet's state and the receipts. With the error of a failed refresh, the tables stay as they
  /// were.
  void publish(std::optional<Error> failure);

  bool is_ready() const;
  std::string page() const;
  std::string overview_text() const;
  /// Whether the server is well, what it has done, and what is due.
  Json status() const;
  /// A table's diagnosis, plan, standing and receipts. Throws `not_found` for a table that is not watched.
  Json table_page(const std::string& name) const;
  std::string receipts_document() const;
  Json savings() const;

 private:
  /// What one refresh left.
  struct Published {
    std::shared_ptr<const FleetOverview> overview;
    std::shared_ptr<const ReceiptDigest> receipts = std::make_shared<ReceiptDigest>();
    Json history = Json::array();
    std::optional<std::int64_t> refreshed_ms;
    std::optional<Error> refresh_failure;
    std::optional<Error> receipts_failure;
  };

  std::shared_ptr<const Published> published() const;
  Json status_of(const Published& state) const;

  const engine::Engine& engine_;
  SiteSettings settings_;
  const telemetry::Fleet& fleet_;
  const Schedule& schedule_;
  std::int64_t started_ms_ = current_time_ms();
  HealthHistory history_;
  ReceiptDigester digester_;
  mutable Mutex mutex_;
  std::shared_ptr<const Published> published_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::server
