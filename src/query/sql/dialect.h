#pragma once

// Rewrites SQL that DuckDB would reject or, worse, interpret differently from Spark and from our own filters.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::query {

/// Rewrites names in backticks and X'00ff' literals. Throws a usage error for a LIKE pattern with a backslash
/// and no ESCAPE, since engines differ on what that means.
std::string in_duckdb_dialect(std::string_view sql);

/// The type as which a statement uses a string constant.
enum class ConstantUse : std::uint8_t { unknown, text, date, time, timestamp };

/// Gives the use of each of a statement's parameters, $1 to $count.
using ParameterProbe = std::function<std::vector<ConstantUse>(const std::string& sql, std::size_t count)>;

/// DuckDB drops the offset of a string that it casts to a type without a zone, and the time of a string that
/// it casts to a date. This converts each such constant to UTC, or throws a usage error where that cannot
/// keep its meaning. A constant that is used as text is unchanged.
std::string with_times_in_utc(std::string_view sql, const ParameterProbe& probe);

}  // namespace icekeel::query
