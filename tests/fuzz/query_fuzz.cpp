// The input is a query for the `sql` command.

#include <cstdlib>

#include "fuzz/fuzz.h"
#include "sql/references.h"

namespace icekeel {

void fuzz(std::string_view input) {
  const std::vector<TableReference> references = find_references(input);
  std::size_t end = 0;
  for (const TableReference& reference : references) {
    if (reference.first_token < end || reference.end_token <= reference.first_token) std::abort();
    end = reference.end_token;
  }
  replace_references(input, references, std::vector<std::string>(references.size(), "scan(0)"));
}

}  // namespace icekeel
