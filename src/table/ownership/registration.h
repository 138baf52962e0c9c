#pragma once

// Giving a table a name in a catalog, and taking it away, with the claim that tells other catalogs so.

#include <memory>
#include <optional>
#include <string>

#include "table/table.h"

namespace icekeel::table {

struct Registration {
  catalog::TableId id;
  std::string metadata_location;
  /// The file that the name stands for now, if it is to be replaced.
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
