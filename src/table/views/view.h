#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/events.h"
#include "base/json/fwd.h"
#include "base/parallel.h"
#include "table/table.h"

namespace icekeel::table {

/// The table and snapshot for which a metadata view is produced.
struct ViewRequest {
  const Table& table;
  /// The snapshot to look at; null if the table has none.
  const Snapshot* snapshot;
  /// Whether the user chose it. A chosen snapshot is shown with the schema that it was written under.
  bool is_time_travel;
  Workers& workers;
  const Events& events;

  const Schema& schema() const;
  Json id_json(std::optional<std::int64_t> snapshot_id) const;
};

/// Takes each row, an object whose keys are the view's columns, in order and one at a time.
using RowSink = std::function<void(const Json& row)>;

/// A metadata view, with the column names of Spark's metadata table of the same name.
struct View {
  std::string_view name;
  std::string_view summary;
  /// The columns that fit on a terminal; nested ones as "data_file.file_path". Empty for all.
  std::vector<std::string> main_columns;
  void (*produce)(const ViewRequest& request, const RowSink& sink);
};

std::span<const View> all_views();
/// Throws a usage error with a suggestion for an unknown name. Spark's names, such as "all_files", are
/// accepted too.
const View& find_view(std::string_view name);

}  // namespace icekeel::table
