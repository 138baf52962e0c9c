#pragma once

// The queries of some logs, by table. Its memory is bounded however long the logs are.

#include <map>
#include <span>

#include "base/resources.h"
#include "catalog/open.h"
#include "layout/logs/logged_query.h"
#include "layout/sql/table_scan.h"

namespace icekeel::layout {

/// With this many, the mean share read is known to about 2% of itself.
constexpr std::size_t max_scans_per_table = 2000;

/// How often each reason applied.
using ReasonCounts = std::map<std::string, std::int64_t, std::less<>>;

/// The queries of one table.
struct TableWorkload {
  /// Every entry of the logs, those that were understood, and those that read this table.
  std::int64_t read = 0;
  std::int64_t parsed = 0;
  std::int64_t used = 0;
  ReasonCounts skipped;
  /// A uniform sample of the table's scans, in a random order. A query that runs often is in it as often.
  std::vector<TableScan> scans;
  /// Known if the logs have times, and cover an hour or more.
  std::optional<double> queries_per_day;
};

/// Parses queries as they arrive, and keeps a sample of each table's.
class Workload {
 public:
  /// `is_wanted` is given the last part of a table's name, in lower case.
  Workload(std::int64_t now_ms, std::function<bool(const std::string&)> is_wanted);

  /// Calls `read` with a sink for the logs.
  void add(const std::function<void(const LogSink&)>& read, const Resources& resources);

  /// A name in a query means the table if it ends with the table's namespace and name; engines name their
  /// catalogs as they like. A name alone means it too, unless the log gives another default namespace.
  TableWorkload of(const catalog::TableId& table) const;

 private:
  /// The scans under one spelling of a table's name, by a random priority. The lowest are kept.
  struct NameLog {
    std::int64_t queries = 0;
    std::multimap<std::uint64_t, TableScan> scans;
  };

  void add_query(const LoggedQuery& query, const std::string& syntax_tree);
  void keep(TableScan scan);

  std::int64_t now_ms_;
  std::function<bool(const std::string&)> is_wanted_;
  std::int64_t read_ = 0;
  ReasonCounts skipped_;
  std::map<std::vector<std::string>, NameLog> by_name_;
  std::uint64_t scans_seen_ = 0;
  std::size_t scans_per_name_ = max_scans_per_table;
  std::int64_t kept_bytes_ = 0;
  std::int64_t max_kept_bytes_ = 0;
  /// The times of the first and the last query.
  std::optional<std::pair<std::int64_t, std::int64_t>> period_ms_;
};

}  // namespace icekeel::layout
