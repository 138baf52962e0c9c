#include "table/committed.h"

#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/location.h"

namespace icekeel::table {

void check_is_committed(const Table& table) {
  const std::string_view name = io::base_name(table.metadata_location);
  const bool is_found_by_folder = table.operations && table.operations->traits.identity.empty();
  // A version of a path-based table is committed by appearing under its name.
  if (!is_found_by_folder || catalog::path_version(name)) return;
  // Some writers without a catalog commit by putting the file's name in the hint.
  const std::string hint = catalog::read_hint(*table.store, io::parent_of(table.metadata_location));
  if (name == hint || (!hint.empty() && name.starts_with(hint + "."))) return;
  throw Error(ErrorKind::usage,
              "this folder belongs to a catalog, which alone knows whether its newest version was committed",
              fmt::format("Name the table through that catalog, with --catalog; or name a metadata file. The "
                          "newest is {}",
                          shell_quote(table.metadata_location)));
}

}  // namespace icekeel::table
