#include "policy/compact_settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace icekeel::policy {
namespace {

constexpr std::array<std::string_view, 4> strategy_names = {"binpack", "sort", "zorder", "layout"};

}  // namespace

std::string_view to_string(Strategy strategy) {
  return strategy_names.at(std::to_underlying(strategy));
}

Strategy parse_strategy(std::string_view name, std::string_view flag) {
  const auto* const found = std::ranges::find(strategy_names, lowercase(name));
  if (found != strategy_names.end()) return static_cast<Strategy>(found - strategy_names.begin());
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not a strategy", flag, name),
              "Choose from: binpack, sort, zorder, layout.");
}

std::string describe_strategy(std::string_view strategy, std::string_view sort_order) {
  return sort_order.empty() ? std::string(strategy) : fmt::format("{}, by {}", strategy, sort_order);
}

Ordering choose_ordering(std::optional<Strategy> strategy, std::string_view sort_order,
                         std::string_view flag) {
  constexpr std::string_view call = "zorder(";
  std::string_view order = trim(sort_order);
  if (strategy == Strategy::binpack && !order.empty()) {
    throw Error(ErrorKind::usage, fmt::format("{}: the binpack strategy does not sort", flag),
                "Choose the strategy sort or zorder, or give no order.");
  }
  if (strategy == Strategy::layout && !order.empty()) {
    throw Error(ErrorKind::usage, fmt::format("{}: the layout strategy takes its order from the table", flag),
                "Give no order, or choose the strategy sort or zorder.");
  }
  if (lowercase(order).starts_with(call) && order.ends_with(')')) {
    strategy = Strategy::zorder;
    order = trim(order.substr(call.size(), order.size() - call.size() - 1));
  }
  if (strategy == Strategy::zorder && order.empty()) {
    throw Error(ErrorKind::usage, fmt::format("{}: the zorder strategy needs columns", flag),
                "Name the columns, separated by commas.");
  }
  return {strategy.value_or(order.empty() ? Strategy::binpack : Strategy::sort), std::string(order)};
}

void check_compression(std::string_view codec, std::string_view flag) {
  const std::vector<std::string> names = {"zstd", "snappy",  "gzip",         "brotli",
                                          "lz4",  "lz4_raw", "uncompressed", "none"};
  if (std::ranges::contains(names, lowercase(codec))) return;
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not a Parquet codec", flag, codec),
              suggest_one_of(lowercase(codec), names));
}

}  // namespace icekeel::policy
