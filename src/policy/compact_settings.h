#pragma once

// Parses and formats CompactOptions for flags, the policy and saved plans. Each error is a usage error that
// names `flag`.

#include <optional>
#include <string>
#include <string_view>

#include "policy/compact_options.h"

namespace icekeel::policy {

/// The strategy's name, such as "binpack".
std::string_view to_string(Strategy strategy);
Strategy parse_strategy(std::string_view name, std::string_view flag);

/// "binpack", or "sort, by id ASC NULLS FIRST".
std::string describe_strategy(std::string_view strategy, std::string_view sort_order);

/// A compaction strategy together with its sort order.
struct Ordering {
  Strategy strategy = Strategy::binpack;
  std::string sort_order;
};

/// An order alone means `sort`, and Spark's "zorder(a, b)" means `zorder`. Throws if the two disagree.
Ordering choose_ordering(std::optional<Strategy> strategy, std::string_view sort_order,
                         std::string_view flag);

void check_compression(std::string_view codec, std::string_view flag);

}  // namespace icekeel::policy
