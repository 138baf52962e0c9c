#pragma once

// A table in Hive's own format, as Glue or a Hive Metastore describes it.

#include <string>
#include <vector>

#include "base/properties.h"

namespace icekeel::catalog {

/// A column, with its type in Hive's syntax.
struct HiveColumn {
  std::string name;
  std::string type;
  std::string comment;
};

/// A folder of files, and the values that its rows have in the partition columns.
struct HivePartition {
  std::vector<std::string> values;
  std::string location;
  /// The Java class that reads the files.
  std::string input_format;
};

struct HiveTable {
  std::string location;
  std::vector<HiveColumn> columns;
  std::vector<HiveColumn> partition_columns;
  /// The table's parameters, over those of its SerDe.
  Properties parameters;
  /// An unpartitioned table has one, with no values.
  std::vector<HivePartition> partitions;
};

}  // namespace icekeel::catalog
