#pragma once

#include <string>
#include <vector>

#include "engine/receipts/totals.h"

namespace icekeel::engine {

/// Which receipts, and which of their steps, are wanted.
struct ReceiptQuery {
  /// Names, namespaces or globs. They are matched against the receipts, so dropped tables are found too.
  std::vector<std::string> tables;
  /// An address from `receipt_catalog`. Empty for every catalog.
  std::string catalog;
  std::int64_t since_ms = INT64_MIN;
  std::int64_t until_ms = INT64_MAX;

  /// A receipt that names no catalog may be of any.
  bool counts(const std::string& its_catalog, const std::string& table) const;
};

/// Stored receipts, newest first.
struct FoundReceipts {
  std::vector<Json> receipts;
  std::vector<Error> unreadable;
  /// The limit was reached before the oldest.
  bool has_more = false;
};

FoundReceipts find_receipts(const Engine& engine, const ReceiptQuery& query, std::int64_t limit);

/// Throws `not_found` with the next step.
Json find_receipt(const Engine& engine, const std::string& id);

/// Adds the errors of receipts that are left out to `unreadable`.
PeriodTotals total_receipts(const Engine& engine, const ReceiptQuery& query, std::vector<Error>& unreadable);

}  // namespace icekeel::engine
