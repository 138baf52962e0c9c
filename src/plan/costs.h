#pragma once

// Estimates the request and storage costs of steps on an object store.

#include <optional>
#include <span>
#include <string>

#include "plan/plan.h"

namespace icekeel::plan {

/// An object store's prices, in US dollars. The defaults are S3 Standard's list prices in us-east-1.
struct Prices {
  double thousand_reads = 0.0004;
  double thousand_writes = 0.005;
  double gib_month = 0.023;
  /// What an engine charges for reading, as Athena does.
  double tib_scanned = 5;
  bool operator==(const Prices&) const = default;
};

/// Parses the keys `read`, `write`, `storage` and `scan` of `--price`. Throws a usage error.
Prices parse_prices(const Properties& overrides);

/// The prices and quarantine settings that a cost estimate assumes.
struct CostBasis {
  Prices prices;
  /// How long removed files are kept. Absent if they are deleted at once.
  std::optional<std::int64_t> quarantine_ms;
  /// Otherwise only orphans are moved, and expired files wait in place.
  bool moves_expired_files = false;
};

/// A reader asks for a file's footer, and then for its columns.
constexpr int requests_per_file = 2;

/// What it costs to store so much for a month.
double monthly_usd(std::int64_t bytes, const Prices& prices);

Cost estimate_cost(const Step& step, const CostBasis& basis, bool keeps_versions);

/// Adds a cost to each of `plan`'s steps for `table`, if the table is on an object store, and warns if the
/// bucket is versioned. Checking that takes one request; a bucket that does not answer counts as unversioned.
void add_costs(Plan& plan, const table::Table& table, const CostBasis& basis);

/// "$12.30", "$0.004", or "under $0.001". The sign is dropped.
std::string format_dollars(double usd);

}  // namespace icekeel::plan
