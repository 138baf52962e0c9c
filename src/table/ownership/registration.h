#pragma once

// Registering and dropping a table, together with the claim that tells other catalogs about it.

#include <memory>
#include <optional>
#include <string>

#include "table/table.h"

namespace icekeel::table {

/// A request to register a metadata file under a table name.
struct Registration {
  catalog::TableId id;
  std::string metadata_location;
  /// The metadata file that the name points to now, if it is to be replaced.
  std::optional<std::string> replaced;
  /// `--remap` leads to a copy of the files, which the original's catalog does not use.
  bool is_copy = false;
};

/// Returns whether another catalog is now taken to share the table's files. A claim that cannot be written
/// is a warning: a catalog that may not write to the folder commits nothing there either.
bool register_with_claim(const std::shared_ptr<const catalog::Catalog>& catalog,
                         const Registration& registration, const Events& events);

/// Returns the metadata file that was current. The table's files stay.
std::string drop_with_claim(const std::shared_ptr<const catalog::Catalog>& catalog,
                            const catalog::TableId& id, const Events& events);

}  // namespace icekeel::table
