#include "maintain/compact/rewrite/row_order.h"

namespace icekeel::maintain {

void RowOrder::append(std::size_t input, std::int64_t first, std::int64_t end, const Positions& dead) {
  if (first >= end) return;
  stretches_[{input, end}] = {first, rows_};
  runs_.push_back({input, first, end});
  rows_ += end - first - dead.count_between(first, end);
}

std::optional<std::int64_t> RowOrder::number_of(std::size_t input, std::int64_t position,
                                                const Positions& dead) const {
  const auto found = stretches_.upper_bound({input, position});
  if (found == stretches_.end() || found->first.first != input) return std::nullopt;
  const auto [first, first_number] = found->second;
  if (position < first || dead.count_between(position, position + 1) > 0) return std::nullopt;
  return first_number + (position - first) - dead.count_between(first, position);
}

}  // namespace icekeel::maintain
