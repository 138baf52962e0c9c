#pragma once

// The metastore's definition of a table. `table` is always its Thrift struct `Table`.

#include <string>

#include "catalog/hive/thrift.h"
#include "catalog/pointer/pointers.h"

namespace icekeel::catalog {

/// The client settings that affect how a table is described to the metastore.
struct HiveDialect {
  std::string owner;
  /// Hive 2 has no type for a timestamp with a zone.
  bool is_hive2 = false;
};

Properties hive_parameters(const ThriftValue& table);
CatalogEntry hive_entry(const std::string& database, const ThriftValue& table);

/// A partitioned table comes without its partitions.
HiveTable describe_hive_table(const ThriftValue& table);
/// `partition` is the Thrift struct `Partition`.
HivePartition describe_hive_partition(const ThriftValue& partition);

/// Returns `table` as it should be after `change`, with the new metadata pointer and any other affected
/// fields updated.
ThriftValue swapped_hive_table(ThriftValue table, const PointerSwap& change, const HiveDialect& dialect);
/// Throws if the metastore would move the table's folder too.
ThriftValue renamed_hive_table(ThriftValue table, const TableId& to);
ThriftValue new_hive_table(const TableId& id, const MetadataFile& file, const HiveDialect& dialect);

}  // namespace icekeel::catalog
