#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "format/metadata.h"
#include "io/store.h"

namespace icekeel {

struct TableId {
  /// The levels of the namespace, outermost first.
  std::vector<std::string> space;
  std::string name;

  auto operator<=>(const TableId&) const = default;
};

/// "db.table".
std::string to_string(const TableId& id);
/// Splits at every dot. A name that holds a dot is found by listing the catalog instead.
TableId parse_table_id(std::string_view text);

/// One version of a table.
struct MetadataFile {
  std::string location;
  /// As stored, so perhaps compressed.
  std::int64_t size_bytes = 0;
  TableMetadata metadata;
};

MetadataFile read_metadata_file(const Store& store, std::string location);

/// Knows which tables exist and which metadata file is current for each. Safe to call from many threads.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual std::string name() const = 0;
  /// Levels joined by dots, sorted; empty namespaces too.
  virtual std::vector<std::string> list_namespaces() const = 0;
  /// In every namespace, sorted. Views are left out.
  virtual std::vector<TableId> list_tables() const = 0;
  virtual bool has_table(const TableId& id) const = 0;
  virtual MetadataFile load_table(const TableId& id) const = 0;
  /// Where the files that its tables name are read from.
  virtual std::shared_ptr<const Store> store() const = 0;
};

/// The error for a table that `catalog` lacks, with the nearest name that it has.
[[noreturn]] void throw_no_such_table(const Catalog& catalog, std::string_view table);

}  // namespace icekeel
