#include "layout/forecast/trees.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"

namespace icekeel::layout {
namespace {

using SampleRows = std::span<std::uint32_t>;

/// A leaf is one file as long as it is within these shares of the target. See `table::file_ranges`.
constexpr double smallest_leaf = 0.75;
constexpr double largest_leaf = 1.4;

/// The cuts of a tree as it grows, over the rows of the sample.
class GrowingTree {
 public:
  GrowingTree(const Model& model, const TreeShape& shape)
      : model_(model), rows_(model.rows()), weights_(model.rows(), 1) {
    std::ranges::iota(rows_, 0);
    for (const SampledPartition& partition : model.partitions) {
      for (std::uint32_t row = partition.first_row; row < partition.end_row && !shape.is_per_partition; ++row)
        weights_[row] = partition.bytes * partition.weight / (partition.end_row - partition.first_row);
    }
    const double leaf_weight = size_of(rows_) / static_cast<double>(shape.leaves);
    for (double& weight : weights_) weight /= leaf_weight;
  }

  SampleRows all_rows() { return rows_; }
  /// In leaves.
  double size_of(std::span<const std::uint32_t> rows) const {
    return std::ranges::fold_left(rows, 0.0,
                                  [&](double sum, std::uint32_t row) { return sum + weights_[row]; });
  }

  /// The rows before the cut, and the others. Both keep their order.
  std::pair<SampleRows, SampleRows> divide(SampleRows rows, std::size_t column, Code code) const {
    const std::vector<Code>& codes = model_.columns[column].codes;
    const std::size_t right =
        std::ranges::stable_partition(rows, [&](std::uint32_t row) { return codes[row] < code; }).size();
    return {rows.first(rows.size() - right), rows.last(right)};
  }

  void add_cut(std::size_t column, Code code, const std::function<void()>& grow_left,
               const std::function<void()>& grow_right) {
    const std::size_t index = cuts_.size();
    cuts_.push_back({model_.columns[column].id(), value_of(model_.columns[column], code)});
    grow_left();
    cuts_[index].left_leaves = static_cast<std::uint32_t>(cuts_.size() - index);
    grow_right();
  }

  bool is_full() const { return cuts_.size() + 1 >= table::max_leaves; }
  std::vector<table::Cut> take() { return std::move(cuts_); }

 private:
  /// The number above `low`, and up to `high`, with the most trailing zero bits.
  template <typename Number>
  static Number roundest(Number low, Number high) {
    while (high != 0 && (high & (high - 1)) > low) high &= high - 1;
    return high;
  }

  /// A cut is the shortest string, or the roundest number, that is above the value before it, so that the
  /// table's properties hold as little of a row or a query as they can.
  static Value value_of(const CodedColumn& column, Code code) {
    constexpr std::size_t max_bytes = 16;
    const Value& value = column.dictionary[code / 2];
    const auto* text = std::get_if<std::string>(&value);
    const Value* previous = code > 1 ? &column.dictionary[(code / 2) - 1] : nullptr;
    if (const auto* whole = std::get_if<std::int64_t>(&value); whole != nullptr && previous != nullptr)
      return roundest(std::get<std::int64_t>(*previous), *whole);
    if (const auto* unscaled = std::get_if<Int128>(&value); unscaled != nullptr && previous != nullptr)
      return roundest(std::get<Int128>(*previous), *unscaled);
    if (text == nullptr) return value;
    const std::string before = previous != nullptr ? std::get<std::string>(*previous) : "";
    std::size_t length = 1;
    while (first_code_points(*text, length) <= before && length < text->size() &&
           first_code_points(*text, length + 1).size() <= max_bytes)
      ++length;
    return std::string(first_code_points(*text, length));
  }

  const Model& model_;
  std::vector<std::uint32_t> rows_;
  std::vector<double> weights_;
  std::vector<table::Cut> cuts_;
};

class ZOrderBuilder {
 public:
  ZOrderBuilder(const Model& model, const TreeShape& shape) : tree_(model, shape), columns_(shape.columns) {
    for (const std::size_t column : columns_)
      std::ranges::sort(sorted_codes_.emplace_back(model.columns[column].codes));
  }

  std::vector<table::Cut> build() && {
    grow(tree_.all_rows(), {std::from_range, sorted_codes_}, 0);
    return tree_.take();
  }

 private:
  /// `ranks` has, for each column, the part of its sorted codes that the node covers.
  void grow(SampleRows rows, std::vector<std::span<const Code>> ranks, std::size_t depth) {
    if (tree_.size_of(rows) < 2 * smallest_leaf || tree_.is_full() || depth >= 20 * columns_.size()) return;
    const std::size_t turn = depth % columns_.size();
    const std::span<const Code> own = ranks[turn];
    if (own.empty() || own.front() == own.back()) return grow(rows, ranks, depth + 1);
    // A frequent value stays whole, on one side of the middle.
    const Code code = std::max(own[own.size() / 2], *std::ranges::upper_bound(own, own.front()));
    const std::size_t border = std::ranges::lower_bound(own, code) - own.begin();
    const auto [left, right] = tree_.divide(rows, columns_[turn], code);
    const auto grow_side = [&](SampleRows side, std::span<const Code> covered) {
      ranks[turn] = covered;
      grow(side, ranks, depth + 1);
    };
    const auto grow_left = [&] { grow_side(left, own.first(border)); };
    const auto grow_right = [&] { grow_side(right, own.subspan(border)); };
    if (left.empty() || right.empty()) return left.empty() ? grow_right() : grow_left();
    tree_.add_cut(columns_[turn], code, grow_left, grow_right);
  }

  GrowingTree tree_;
  std::vector<std::size_t> columns_;
  std::vector<std::vector<Code>> sorted_codes_;
};

class TreeFitter {
 public:
  TreeFitter(const Model& model, const TreeShape& shape)
      : model_(model), shape_(shape), tree_(model, shape) {}

  std::vector<table::Cut> fit(std::span<const Query* const> queries) && {
    std::vector<WeightedQuery> weighted;
    for (const Query* query : queries) {
      double touched_bytes = 0;
      for (const auto [partition, touches] : std::views::zip(model_.partitions, query->touches))
        touched_bytes += touches ? partition.bytes * partition.weight : 0;
      weighted.push_back({&query->condition, shape_.is_per_partition ? touched_bytes : 1});
    }
    grow(tree_.all_rows(), std::move(weighted), shape_.leaves);
    return tree_.take();
  }

 private:
  struct WeightedQuery {
    const Condition* condition = nullptr;
    double weight = 0;
  };
  struct Choice {
    std::size_t column = 0;
    Code code = 0;
    double gain = 0;
  };

  void widen(Box& box, std::span<const std::uint32_t> rows) const {
    for (const auto [column, range] : std::views::zip(model_.columns, box)) {
      for (const std::uint32_t row : rows) range.add(column.codes[row], column.codes[row]);
    }
  }

  static std::int64_t left_leaves(double share, std::int64_t leaves) {
    return std::clamp<std::int64_t>(std::llround(share * static_cast<double>(leaves)), 1, leaves - 1);
  }

  static bool fits(double share, double size, std::int64_t leaves) {
    const std::int64_t left = left_leaves(share, leaves);
    const auto [least, most] = std::minmax(
        {size * share / static_cast<double>(left), size * (1 - share) / static_cast<double>(leaves - left)});
    return least >= smallest_leaf && most <= largest_leaf;
  }

  static void add_edges(const Condition& condition, std::size_t column, std::vector<Code>& edges) {
    for (const Condition& term : condition.terms) add_edges(term, column, edges);
    if (condition.test == Test::is_null && condition.column == column) edges.push_back(1);
    if (condition.test != Test::in || condition.column != column) return;
    for (const auto& [low, high] : condition.intervals) edges.insert(edges.end(), {low | 1, (high + 1) | 1});
  }

  /// Some of the queries' own borders, the frequent ones most likely; and quantiles, for queries to come.
  std::vector<Code> cuts_to_try(std::span<const std::uint32_t> sorted, std::size_t column,
                                std::span<const WeightedQuery> queries, std::int64_t leaves) const {
    constexpr std::int64_t tries = 16;
    const std::vector<Code>& codes = model_.columns[column].codes;
    const auto is_outside = [&](Code code) {
      return code <= codes[sorted.front()] || code > codes[sorted.back()];
    };
    std::vector<Code> edges;
    for (const WeightedQuery& query : queries) add_edges(*query.condition, column, edges);
    std::erase_if(edges, is_outside);
    std::ranges::sort(edges);
    std::vector<Code> cuts(std::from_range, edges | std::views::stride((std::ssize(edges) / tries) + 1));
    for (std::int64_t i = 1; i < tries; ++i)
      cuts.push_back(
          codes[sorted[std::ssize(sorted) * left_leaves(static_cast<double>(i) / tries, leaves) / leaves]]);
    std::erase_if(cuts, is_outside);
    std::ranges::sort(cuts);
    cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
    return cuts;
  }

  Choice best_cut(std::vector<std::uint32_t> rows, std::size_t column, std::span<const WeightedQuery> queries,
                  double size, std::int64_t leaves) const {
    // The bounds of fewer rows would be narrow by chance.
    constexpr std::size_t fewest_rows = 32;
    const auto code_of = [&](std::uint32_t row) { return model_.columns[column].codes[row]; };
    std::ranges::sort(rows, {}, code_of);
    const std::vector<Code> cuts = cuts_to_try(rows, column, queries, leaves);
    std::vector<std::size_t> borders = {0};
    for (const Code cut : cuts)
      borders.push_back(std::ranges::lower_bound(rows, cut, {}, code_of) - rows.begin());
    borders.push_back(rows.size());
    const auto between = [&](std::size_t i) {
      return std::span(rows).first(borders[i + 1]).subspan(borders[i]);
    };
    std::vector<Box> right_boxes(cuts.size() + 1);
    for (std::size_t i = cuts.size(); i > 0; --i) widen(right_boxes[i - 1] = right_boxes[i], between(i));

    Choice best{column};
    const double all = tree_.size_of(rows);
    double share = 0;
    Box left_box;
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      widen(left_box, between(i));
      share += tree_.size_of(between(i)) / all;
      if (std::min(borders[i + 1], rows.size() - borders[i + 1]) < fewest_rows || !fits(share, size, leaves))
        continue;
      // The rows that are not in the sample fill the gap at the cut.
      Box left = left_box;
      Box& right = right_boxes[i];
      if (left[column].high != null_code) left[column].high = cuts[i] - 1;
      right[column].low = cuts[i];
      double skipped = 0;
      for (const auto [condition, weight] : queries)
        skipped += weight * ((condition->might_match(left) ? 0 : share) +
                             (condition->might_match(right) ? 0 : 1 - share));
      // An uneven cut uses up less of the tree's depth.
      const double bits = -(share * std::log2(share)) - ((1 - share) * std::log2(1 - share));
      const double gain = skipped / std::sqrt(bits);
      if (gain > best.gain) best = {column, cuts[i], gain};
    }
    return best;
  }

  void grow(SampleRows rows, std::vector<WeightedQuery> queries, std::int64_t leaves) {
    constexpr std::int64_t judged_rows = 4096;
    if (leaves < 2 || rows.empty()) return;
    check_cancelled();
    const std::vector<std::uint32_t> some(
        std::from_range, rows | std::views::stride(divide_up(std::ssize(rows), judged_rows)));
    Box box;
    widen(box, some);
    std::erase_if(queries, [&](const WeightedQuery& query) { return !query.condition->might_match(box); });
    const double size = tree_.size_of(rows);
    Choice best;
    for (const std::size_t column : shape_.columns)
      best = std::ranges::max(best, best_cut(some, column, queries, size, leaves), {}, &Choice::gain);
    if (best.gain <= 0) return;
    const auto [left, right] = tree_.divide(rows, best.column, best.code);
    const std::int64_t on_left = left_leaves(tree_.size_of(left) / size, leaves);
    tree_.add_cut(
        best.column, best.code, [&] { grow(left, queries, on_left); },
        [&] { grow(right, queries, leaves - on_left); });
  }

  const Model& model_;
  const TreeShape& shape_;
  GrowingTree tree_;
};

}  // namespace

std::vector<table::Cut> zorder_cuts(const Model& model, const TreeShape& shape) {
  return ZOrderBuilder(model, shape).build();
}

std::vector<table::Cut> fit_cuts(const Model& model, const TreeShape& shape,
                                 std::span<const Query* const> queries) {
  return TreeFitter(model, shape).fit(queries);
}

}  // namespace icekeel::layout
