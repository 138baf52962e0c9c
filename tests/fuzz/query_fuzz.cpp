// The input is a query for the `sql` command.

#include <cstdlib>

#include "fuzz/fuzz.h"
#include "query/sql/dialect.h"
#include "query/sql/references.h"

namespace icekeel {

void fuzz(std::string_view input) {
  try_reading([&] {
    const auto use = static_cast<query::ConstantUse>(input.size() % 5);
    query::with_times_in_utc(query::in_duckdb_dialect(input),
                             [&](const std::string&, std::size_t count) { return std::vector(count, use); });
  });
  const std::vector<query::TableReference> references = query::find_references(input);
  std::size_t end = 0;
  for (const query::TableReference& reference : references) {
    if (reference.first_token < end || reference.end_token <= reference.first_token) std::abort();
    end = reference.end_token;
  }
  query::replace_references(input, references, std::vector<std::string>(references.size(), "scan(0)"));
}

}  // namespace icekeel
