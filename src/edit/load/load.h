#pragma once

#include <set>

#include "edit/load/destination.h"
#include "edit/rows/table_share.h"
#include "input/feed.h"
#include "query/expressions.h"

namespace icekeel::edit {

/// Which existing rows a load replaces.
enum class Overwrite : std::uint8_t { nothing, matching, partitions };

/// The options of a load.
struct LoadOptions {
  Overwrite overwrite = Overwrite::nothing;
  /// For `matching`. Every new row must match it too.
  std::string where = "true";
};

/// Reads all the rows and returns their number. Throws for one that does not match `where`.
std::int64_t read_matching(input::Feed& feed, const std::vector<Field>& fields, const Predicate& where,
                           const rows::SqlEvaluator& evaluate_sql,
                           const std::function<void(const rows::Batch&)>& consume);

/// A load that has found the rows to replace, and has not yet written anything. The constructor's arguments
/// must outlive it.
class PlannedLoad {
 public:
  PlannedLoad(const Destination& destination, input::Feed& feed, const LoadOptions& options,
              const Resources& resources);

  std::int64_t rows_replaced() const { return targets_.rows(); }
  TableShare share_replaced() const { return share_of_table(targets_); }
  /// Reads and checks every row, and writes nothing. Returns their number.
  std::int64_t dry_run_rows();
  RowChangeResult commit();

 private:
  RowSearch search_for_old_rows(const LoadOptions& options);
  RowSearch search_for_partitions();
  std::int64_t read(const std::function<void(const rows::Batch&)>& consume);

  const Destination& destination_;
  input::Feed& feed_;
  const Resources& resources_;
  Overwrite overwrite_;
  RowChangeRules rules_;
  query::Expressions expressions_;
  Predicate filter_;
  std::set<PartitionKey> partitions_;
  Targets targets_;
};

}  // namespace icekeel::edit
