#pragma once

#include <string>
#include <vector>

#include "format/types.h"
#include "input/options.h"

namespace icekeel {

struct MergeOptions {
  /// Primitive columns outside lists and maps. A null equals a null.
  std::vector<std::string> keys;
  std::string delete_when;
  std::vector<std::string> order_by;
  /// For dates in text columns of the order.
  std::optional<DateOrder> date_order;
  /// Otherwise a change that is no delete must give every column.
  bool nulls_missing_columns = false;

  /// Whether `delete_when` or `order_by` may use this top-level column.
  bool names(const Field& column) const;
};

}  // namespace icekeel
