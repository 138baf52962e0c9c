#include "layout/forecast/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "base/cancellation.h"
#include "layout/forecast/trees.h"

namespace icekeel::layout {
namespace {

using ColumnIndexes = std::vector<std::size_t>;

constexpr std::size_t folds = 3;
/// More queries make a tree slower to fit, and hardly better.
constexpr std::size_t max_fitted_queries = 600;

bool prunes_by(const PartitionSpec& spec, int field_id) {
  return std::ranges::any_of(spec.fields, [&](const PartitionField& field) {
    return field.source_ids.at(0) == field_id && field.transform.kind != TransformKind::bucket &&
           field.transform.kind != TransformKind::always_null;
  });
}

/// The most filtered columns that a layout can order by, but for those that `spec` already prunes by.
ColumnIndexes leading_columns(const Model& model, std::size_t count, const PartitionSpec& spec = {}) {
  ColumnIndexes columns;
  for (const auto [index, column] : std::views::enumerate(model.columns)) {
    if (column.has_bounds && !column.dictionary.empty() && !prunes_by(spec, column.id()) &&
        columns.size() < count)
      columns.push_back(index);
  }
  return columns;
}

/// Cuts are fixed, so one on a column that grows with time would leave all later rows in the last leaves.
/// Such a column is left to the sort within each leaf, which serves next year's rows as well as today's.
ColumnIndexes columns_to_cut(const Model& model, std::size_t count, const PartitionSpec& spec = {}) {
  ColumnIndexes columns = leading_columns(model, max_columns, spec);
  std::erase_if(columns, [&](std::size_t column) { return model.columns[column].is_recent; });
  columns.resize(std::min(columns.size(), count));
  return columns;
}

table::Layout sorted_by(const Model& model, const ColumnIndexes& columns) {
  table::Layout layout;
  for (const std::size_t column : columns) layout.sort_columns.push_back(model.columns[column].id());
  return layout;
}

/// Runs the trials in parallel, and keeps the cheapest.
std::vector<Trial> best_of(std::size_t count, std::size_t kept, Workers& workers,
                           const std::function<Trial(std::size_t)>& run) {
  std::vector<Trial> best;
  workers.map_in_order(count, run, [&](std::size_t, Trial trial) {
    const auto place = std::ranges::upper_bound(best, trial.cost, {}, &Trial::cost);
    best.insert(place, std::move(trial));
    if (best.size() > kept) best.pop_back();
  });
  return best;
}

Trial try_layout(const Model& model, const table::Layout& layout) {
  return judge(model, layout, simulate_layout(model, layout));
}

std::int64_t files_for(double bytes, const Model& model) {
  return std::min<std::int64_t>(std::llround(bytes / model.file_bytes), table::max_leaves);
}

double table_bytes(const Model& model) {
  double bytes = 0;
  for (const SampledPartition& partition : model.partitions) bytes += partition.bytes * partition.weight;
  return bytes;
}

/// One tree for all partitions, with the leaves that the largest can fill.
TreeShape shape_within_partitions(const Model& model, const PartitionSpec& spec, std::size_t columns) {
  return {columns_to_cut(model, columns, spec),
          files_for(std::ranges::max(model.partitions, {}, &SampledPartition::bytes).bytes, model), true};
}

/// Rows within a leaf are sorted by whichever column helps most, which matters where a leaf has several files
/// or row groups.
Trial with_best_sort(const Model& model, table::LayoutKind kind, const std::vector<table::Cut>& cuts,
                     const ColumnIndexes& columns) {
  std::optional<Trial> best;
  for (const std::size_t column : columns) {
    Trial trial = try_layout(model, {kind, cuts, {model.columns[column].id()}});
    if (!best || trial.cost < 0.99 * best->cost) best = std::move(trial);
  }
  return best.value();
}

Trial try_tree(const Model& model, const TreeShape& shape) {
  const auto fit_without = [&](std::size_t fold) {
    std::vector<const Query*> queries;
    for (std::size_t i = 0; i < model.queries.size() && queries.size() < max_fitted_queries; ++i) {
      if (i % folds != fold) queries.push_back(&model.queries[i]);
    }
    return fit_cuts(model, shape, queries);
  };
  Trial trial = with_best_sort(model, table::LayoutKind::tree, fit_without(folds), leading_columns(model, 3));
  trial.cost = 0;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const FileSet files =
        simulate_layout(model, {trial.layout.kind, fit_without(fold), trial.layout.sort_columns});
    for (std::size_t i = fold; i < model.queries.size(); i += folds)
      trial.cost += cost_of(trial.readings[i] = read_files(model, files, model.queries[i]), model);
  }
  return trial;
}

/// The finest partitioning by the column whose partitions would each fill a file.
std::optional<Transform> transform_for(const CodedColumn& column, double files) {
  const Type& type = column.column.field->type;
  if (type.kind != TypeKind::date && !type.is_timestamp()) {
    constexpr double most_values = 1000;
    const bool is_real = type.kind == TypeKind::float32 || type.kind == TypeKind::float64;
    return !is_real && static_cast<double>(column.distinct_values) <= std::min(files, most_values)
               ? std::optional(Transform{})
               : std::nullopt;
  }
  for (const TransformKind kind : {TransformKind::day, TransformKind::month, TransformKind::year}) {
    std::set<std::int64_t> periods;
    for (const Code code : column.codes) {
      if (code != null_code)
        periods.insert(std::get<std::int64_t>(apply_transform({kind}, type, column.dictionary[code / 2])));
    }
    if (static_cast<double>(periods.size()) <= files) return Transform{kind};
  }
  return std::nullopt;
}

}  // namespace

Trial judge(const Model& model, table::Layout layout, FileSet files) {
  check_cancelled();
  Trial trial{.layout = std::move(layout), .files = std::move(files)};
  for (const Query& query : model.queries)
    trial.cost += cost_of(trial.readings.emplace_back(read_files(model, trial.files, query)), model);
  return trial;
}

std::vector<Trial> try_sorts(const Model& model, Workers& workers) {
  const ColumnIndexes columns = leading_columns(model, 8);
  std::vector<Trial> best = best_of(columns.size(), 2, workers, [&](std::size_t i) {
    return try_layout(model, sorted_by(model, {columns[i]}));
  });
  // A later column matters only where the earlier ones have few values.
  constexpr std::int64_t few_values = 4096;
  std::vector<ColumnIndexes> orders;
  const auto extend = [&](const ColumnIndexes& order) {
    std::int64_t values = 1;
    for (const std::size_t column : order) values *= model.columns[column].distinct_values;
    for (const std::size_t next : leading_columns(model, 4)) {
      if (values <= few_values && !std::ranges::contains(order, next))
        orders.emplace_back(order).push_back(next);
    }
  };
  for (const std::size_t column : leading_columns(model, 6)) extend({column});
  for (int length = 2; length <= 3 && !orders.empty(); ++length) {
    Trial longer = best_of(orders.size(), 1, workers, [&](std::size_t i) {
                     return try_layout(model, sorted_by(model, orders[i]));
                   }).front();
    if (longer.cost > 0.98 * best.front().cost) break;
    orders.clear();
    extend({std::from_range,
            longer.layout.sort_columns | std::views::transform([&](int id) { return model.index_of(id); })});
    best.insert(best.begin(), std::move(longer));
  }
  return best;
}

std::vector<Trial> try_zorders(const Model& model, const PartitionSpec& spec, Workers& workers) {
  TreeShape whole = shape_within_partitions(model, spec, 4);
  // Cells are halved until they fit, so there may be up to twice as many as were aimed at.
  whole.leaves = std::min<std::int64_t>(whole.leaves, table::max_leaves / 2);
  std::vector<TreeShape> shapes;
  for (unsigned mask = 1; mask < 1U << whole.columns.size() && whole.leaves > 1; ++mask) {
    if (std::has_single_bit(mask)) continue;
    TreeShape& shape = shapes.emplace_back(TreeShape{{}, whole.leaves, true});
    for (std::size_t i = 0; i < whole.columns.size(); ++i) {
      if (((mask >> i) & 1) != 0) shape.columns.push_back(whole.columns[i]);
    }
  }
  return best_of(shapes.size(), 1, workers, [&](std::size_t i) {
    return with_best_sort(model, table::LayoutKind::zorder, zorder_cuts(model, shapes[i]),
                          {shapes[i].columns.front()});
  });
}

std::vector<Trial> try_trees(const Model& model, const PartitionSpec& spec, Workers& workers) {
  std::vector<TreeShape> shapes = {{columns_to_cut(model, 8), files_for(table_bytes(model), model)}};
  const auto needs_sort = [&](std::size_t column) { return model.columns[column].is_recent; };
  if (std::ranges::any_of(leading_columns(model, 3, spec), needs_sort)) {
    for (const std::int64_t files_per_leaf : {3, 6, 12, 24})
      shapes.emplace_back(shape_within_partitions(model, spec, 8)).leaves /= files_per_leaf;
  }
  if (model.partitions.size() > 1) {
    // With fewer leaves, the sort within each can serve the partition's own column.
    for (const std::int64_t files_per_leaf : {1, 3})
      shapes.emplace_back(shape_within_partitions(model, spec, 8)).leaves /= files_per_leaf;
  }
  std::erase_if(shapes, [](const TreeShape& shape) { return shape.columns.empty() || shape.leaves < 2; });
  std::vector<Trial> trials =
      best_of(shapes.size(), 2, workers, [&](std::size_t i) { return try_tree(model, shapes[i]); });
  // Cuts on a partition's own column fit today's partitions only, so they must earn their place.
  const auto cuts_partitions = [&](const Trial& trial) {
    return std::ranges::any_of(trial.layout.cuts,
                               [&](const table::Cut& cut) { return prunes_by(spec, cut.field_id); });
  };
  if (trials.size() > 1)
    trials.erase(trials.begin() +
                 (cuts_partitions(trials[0]) && trials[1].cost < 1.05 * trials[0].cost ? 0 : 1));
  return trials;
}

std::vector<Trial> try_partitionings(const Model& model, const PartitionSpec& spec, Workers& workers) {
  const ColumnIndexes columns = leading_columns(model, 3);
  std::vector<std::tuple<std::size_t, Transform, std::size_t>> choices;
  for (const std::size_t column : columns) {
    const auto transform = transform_for(model.columns[column], table_bytes(model) / model.target_file_bytes);
    const bool is_current = transform && spec.fields.size() == 1 && spec.fields[0].transform == *transform &&
                            spec.fields[0].source_ids.at(0) == model.columns[column].id();
    for (const std::size_t sort : columns) {
      if (transform && !is_current) choices.emplace_back(column, *transform, sort);
    }
    if (!spec.is_unpartitioned()) choices.emplace_back(column, Transform{TransformKind::always_null}, column);
  }
  return best_of(choices.size(), 1, workers, [&](std::size_t i) {
    const auto& [column, transform, sort] = choices[i];
    const table::Layout layout = sorted_by(model, {sort});
    Trial trial = judge(model, layout, simulate_partitioning(model, column, transform, layout));
    const Column& source = model.columns[column].column;
    trial.spec.emplace();
    if (transform.kind != TransformKind::always_null)
      trial.spec->fields.push_back({.transform = transform,
                                    .source_ids = {source.field->id},
                                    .source_path = source.path,
                                    .source_dropped = false});
    return trial;
  });
}

std::optional<Trial> try_bloom_filters(const Model& model, const Trial& base) {
  std::set<std::size_t> looked_up;
  for (const Query& query : model.queries) looked_up.insert_range(std::views::keys(query.look_ups));
  Trial best = judge(model, base.layout, base.files);
  for (const std::size_t column : looked_up) {
    if (model.columns[column].column.field->type.kind == TypeKind::boolean) continue;
    table::Layout layout = best.layout;
    layout.bloom_columns.push_back(model.columns[column].id());
    Trial trial = judge(model, layout, with_bloom_filters(best.files, model, layout.bloom_columns));
    // Every writer of the table pays for the filters from then on.
    if (trial.cost < 0.7 * best.cost) best = std::move(trial);
  }
  return best.layout.bloom_columns.size() > base.layout.bloom_columns.size() ? std::optional(best)
                                                                             : std::nullopt;
}

}  // namespace icekeel::layout
