#pragma once

#include <string>
#include <string_view>

namespace icekeel {

/// Respells for DuckDB what it would refuse or, worse, read differently from Spark and from our own filters:
/// names in backticks, X'00ff', and a timestamp constant with an offset, which it would drop.
std::string in_duckdb_dialect(std::string_view sql);

}  // namespace icekeel
