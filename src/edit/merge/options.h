#pragma once

#include <string>
#include <vector>

#include "format/types.h"

namespace icekeel {

struct MergeOptions {
  /// Primitive columns outside lists and maps. A null equals a null.
  std::vector<std::string> keys;
  std::string delete_when;
  std::vector<std::string> order_by;
  /// Otherwise a change that is no delete must give every column.
  bool nulls_missing_columns = false;

  /// Whether `delete_when` or `order_by` may use this top-level column.
  bool names(const Field& column) const;
};

}  // namespace icekeel
