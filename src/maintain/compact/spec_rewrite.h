#pragma once

#include "edit/alter/alter.h"
#include "maintain/compact/head_files.h"
#include "table/tally.h"
#include "table/upserts.h"

namespace icekeel::maintain {

/// Implements `alter --rewrite`: one commit that alters the table, and rewrites every data file of `main`
/// that is not under the resulting partition spec.
class SpecRewrite {
 public:
  /// Reads the manifests. For an upserted table, it throws on any sign that the sink is not stopped, and if
  /// the sink could not write under the new spec. `table` and `resources` must outlive it.
  SpecRewrite(const table::Table& table, edit::AlterPlan plan, const Resources& resources);

  bool is_upserted() const { return last_upsert_.has_value(); }
  const PartitionSpec& spec() const { return altered_.metadata.default_spec(); }
  /// The data files that move to the new spec.
  table::Tally files() const;

  /// The commit is rejected if anybody has committed to `main` since the table was loaded.
  table::CommitResult commit();

 private:
  void check_partitioned_by_key() const;
  void check_sink_is_stopped(const table::Table& table) const;
  std::optional<std::string> find_conflict(const table::Table& current) const;
  std::vector<TableUpdate> updates(std::int64_t sequence_number) const;

  const table::Table& table_;
  edit::AlterPlan plan_;
  const Resources& resources_;
  table::Table altered_;
  std::optional<table::LastUpsert> last_upsert_;
  HeadFiles head_;
};

}  // namespace icekeel::maintain
