#include "layout/advice.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"
#include "layout/forecast/picture.h"
#include "plan/planners/compact.h"

namespace icekeel::layout {
namespace {

/// A simpler layout is preferred unless it costs more than this times the best.
constexpr double nearly_best = 1.05;
/// A rewrite must cut the cost to this share, and so must a layout that is to replace the table's own.
constexpr double worthwhile = 0.8;
constexpr double max_payback_days = 365;
/// For a log without times, unless it has over a tenth as many queries.
constexpr std::int64_t max_payback_queries = 10'000;
constexpr std::size_t max_shapes = 20;

/// The columns of the table's own layout, which must be judged too, and the most filtered; in order of use.
std::vector<int> columns_to_model(const analysis::TableAnalysis& analysis, std::map<int, double> shares) {
  const std::vector<int> stored = analysis.layout ? analysis.layout->columns() : std::vector<int>();
  for (const int id : stored) shares.try_emplace(id, 0);
  std::vector<int> columns(std::from_range, std::views::keys(shares));
  std::ranges::stable_sort(columns, std::greater(), [&](int id) {
    return std::pair(std::ranges::contains(stored, id), shares.at(id));
  });
  columns.resize(std::min(columns.size(), max_columns));
  std::ranges::stable_sort(columns, std::greater(), [&](int id) { return shares.at(id); });
  return columns;
}

/// Lower is simpler to understand, to keep, and for other engines to follow.
std::tuple<bool, bool, table::LayoutKind, std::size_t> complexity(const Trial& trial) {
  return {trial.spec.has_value(), !trial.layout.bloom_columns.empty(), trial.layout.kind,
          trial.layout.columns().size()};
}

class Adviser {
 public:
  Adviser(const analysis::TableAnalysis& analysis, const Model& model, const AdviceOptions& options,
          Advice& advice)
      : analysis_(analysis),
        schema_(analysis.metadata().current_schema()),
        model_(model),
        options_(options),
        advice_(advice),
        current_(judge(model, {.kind = table::LayoutKind::bloom}, model.current)),
        compacted_(judge(model, {}, simulate_layout(model, {}))) {}

  void advise(const Resources& resources) {
    find_shapes();
    advice_.current = forecast_of(current_);
    advice_.current->files = analysis_.stats.data.files;
    search(resources);
    add_bloom_filters();
    std::ranges::stable_sort(trials_, {}, &Trial::cost);
    for (const Trial& trial : trials_) advice_.candidates.push_back(candidate_of(trial));
    recommend();
    explain_columns();
    if (!trials_.empty())
      advice_.picture = draw_files(model_, trials_[advice_.recommended.value_or(0)], analysis_);
  }

 private:
  bool allows(std::string_view kind) const { return options_.kinds.empty() || options_.kinds.contains(kind); }
  bool is_stored(const Trial& trial) const {
    return analysis_.layout && !trial.spec && trial.layout.id() == analysis_.layout->id();
  }

  void search(const Resources& resources) {
    const PartitionSpec& spec = analysis_.metadata().default_spec();
    Workers& workers = resources.workers;
    const std::array<std::pair<std::string_view, std::function<std::vector<Trial>()>>, 4> searches = {{
        {"sort", [&] { return try_sorts(model_, workers); }},
        {"zorder", [&] { return try_zorders(model_, spec, workers); }},
        {"tree", [&] { return try_trees(model_, spec, workers); }},
        // An upserting sink could no longer find its rows.
        {"partition",
         [&] {
           return analysis_.last_upsert ? std::vector<Trial>() : try_partitionings(model_, spec, workers);
         }},
    }};
    workers.map_in_order(
        searches.size(),
        [&](std::size_t i) {
          return allows(searches[i].first) ? searches[i].second() : std::vector<Trial>();
        },
        [&](std::size_t i, std::vector<Trial> found) {
          trials_.append_range(std::views::as_rvalue(found));
          resources.events.progress("trying layouts", i + 1, searches.size());
        });
    std::erase_if(trials_, [&](const Trial& trial) {
      return is_stored(trial) || (trial.layout.kind > table::LayoutKind::sort && trial.layout.cuts.empty());
    });
    const auto& stored = analysis_.layout;
    if (!stored || !allows(to_string(stored->kind))) return;
    trials_.push_back(judge(model_, *stored,
                            stored->sort_columns.empty()
                                ? with_bloom_filters(model_.current, model_, stored->bloom_columns)
                                : simulate_layout(model_, *stored)));
  }

  /// The simplest trial that is nearly the cheapest. One that replaces the table's layout or its partitioning
  /// must be clearly cheaper than those that do not.
  std::optional<std::size_t> choose(const std::function<bool(std::size_t)>& is_eligible) const {
    const auto handicapped = [&](std::size_t i) {
      return trials_[i].cost * (is_stored(trials_[i]) ? worthwhile / nearly_best : 1) /
             (trials_[i].spec ? worthwhile : 1);
    };
    std::vector<std::size_t> eligible(
        std::from_range, std::views::iota(std::size_t{0}, trials_.size()) | std::views::filter(is_eligible));
    if (eligible.empty()) return std::nullopt;
    const double least = handicapped(std::ranges::min(eligible, {}, handicapped));
    std::erase_if(eligible, [&](std::size_t i) { return handicapped(i) > nearly_best * least; });
    return std::ranges::min(eligible, {},
                            [&](std::size_t i) { return std::pair(complexity(trials_[i]), handicapped(i)); });
  }

  /// Filters are added to the best order, and never replace one that pays: they spare row groups, but every
  /// file is still opened, and not every engine reads them.
  void add_bloom_filters() {
    if (!allows("bloom")) return;
    const auto ordered = choose([&](std::size_t i) { return !trials_[i].spec && gains(trials_[i]); });
    const bool has_order = analysis_.layout && !analysis_.layout->sort_columns.empty();
    auto trial = try_bloom_filters(model_, ordered ? trials_[*ordered] : current_);
    if (trial && !ordered && has_order) {
      const std::vector<int> filters = std::exchange(trial->layout, *analysis_.layout).bloom_columns;
      trial->layout.bloom_columns.append_range(filters);
    }
    if (trial && !is_stored(*trial)) trials_.push_back(*std::move(trial));
  }

  /// Files of another size are no reason for a layout, since a plain compaction gives those.
  bool gains(const Trial& trial) const {
    const bool is_reordered = !trial.layout.sort_columns.empty() && !is_stored(trial);
    return trial.cost <=
               worthwhile * (is_reordered ? std::min(current_.cost, compacted_.cost) : current_.cost) &&
           current_.cost > 0;
  }

  bool pays_in_time(const Candidate& candidate) const {
    if (!candidate.payback_queries) return false;
    return candidate.payback_days
               ? *candidate.payback_days <= max_payback_days
               : *candidate.payback_queries <= std::max(max_payback_queries, 10 * advice_.queries.used);
  }

  void recommend() {
    const auto best = choose([](std::size_t) { return true; });
    const std::string refusal = plan::rewrite_refusal(analysis_);
    if (!refusal.empty()) {
      advice_.reason = fmt::format("The table cannot be rewritten: {}.", refusal);
    } else if (!best) {
      advice_.reason = "No layout of the kinds that were tried could prune for these filters.";
    } else if (!gains(trials_[*best])) {
      advice_.reason = is_stored(trials_[*best]) ? "The table's layout still suits its queries."
                       : compacted_.cost <= worthwhile * current_.cost
                           ? "The rows are in a good order already. Files of the target size would help, and "
                             "`icekeel compact` makes those."
                           : "No layout would make these queries a fifth cheaper than today's order does.";
    } else if (const Candidate& candidate = advice_.candidates[*best]; !pays_in_time(candidate)) {
      advice_.reason =
          !candidate.payback_queries ? "No layout would make these queries read fewer bytes."
          : candidate.payback_days
              ? "At the log's rate of queries, the best layout would take over a year to repay its rewrite."
              : fmt::format("The best layout would take {} to repay its rewrite.",
                            format_count(*candidate.payback_queries) + " queries");
    } else {
      advice_.recommended = best;
      advice_.reason = candidate.is_stored
                           ? "It is the table's layout already, and many files are not yet in their place."
                       : *best == 0 ? "It reads the least."
                                    : "It is the simplest layout that reads nearly the least.";
    }
  }

  void explain_columns() {
    for (const CodedColumn& column : model_.columns) {
      if (column.has_bounds || !table::can_lay_out(column.column.field->type)) continue;
      advice_.notes.push_back(
          fmt::format("Queries filter on {0}, but the table keeps no bounds for it, so no order can help. To "
                      "keep them, set write.metadata.metrics.column.{0} to truncate(16).",
                      column.column.name()));
    }
    if (model_.file_bytes > model_.target_file_bytes) {
      advice_.notes.push_back(fmt::format(
          "The sample tells files apart down to {}, so point look-ups may gain more than is forecast.",
          format_bytes(to_whole(model_.file_bytes))));
    }
  }

  void find_shapes() {
    std::map<std::string_view, double> counts;
    for (const Query& query : model_.queries) ++counts[query.shape];
    for (const auto [description, count] : counts)
      advice_.shapes.push_back(
          {std::string(description), count / static_cast<double>(model_.queries.size())});
    std::ranges::stable_sort(advice_.shapes, std::greater(), &Shape::share);
    if (advice_.shapes.size() <= max_shapes) return;
    Shape others{"other kinds"};
    for (; advice_.shapes.size() >= max_shapes; advice_.shapes.pop_back())
      others.share += advice_.shapes.back().share;
    advice_.shapes.push_back(std::move(others));
  }

  ReadForecast forecast_of(const Trial& trial) const {
    const auto count = static_cast<double>(model_.queries.size());
    const auto share_of = [&](double bytes, double queries) {
      return std::min(bytes / queries / static_cast<double>(advice_.bytes), 1.0);
    };
    Reading all;
    std::vector<double> by_shape(advice_.shapes.size());
    for (const auto [query, reading] : std::views::zip(model_.queries, trial.readings)) {
      all += reading;
      const std::size_t shape =
          std::ranges::find(advice_.shapes, query.shape, &Shape::description) - advice_.shapes.begin();
      by_shape[std::min(shape, by_shape.size() - 1)] += reading.row_group_bytes;
    }
    for (const auto [bytes, shape] : std::views::zip(by_shape, advice_.shapes))
      bytes = share_of(bytes, shape.share * count);
    double files = 0;
    for (const FileModel& file : std::views::join(trial.files.by_partition))
      files += file.files * file.weight;
    return {share_of(all.file_bytes, count),
            share_of(all.row_group_bytes, count),
            all.files / count,
            all.row_groups / count,
            std::llround(files),
            std::move(by_shape)};
  }

  std::vector<std::string> names_of(std::span<const int> ids) const {
    std::vector<std::string> names;
    for (const int id : ids) names.push_back(find_column(schema_, id).value().name());
    return names;
  }

  Candidate candidate_of(const Trial& trial) const {
    const table::Layout& layout = trial.layout;
    Candidate candidate{
        .kind = trial.spec ? "partition" : std::string(to_string(layout.kind)),
        .columns = names_of(layout.sort_columns.empty() ? layout.bloom_columns : layout.columns()),
        .bloom_filters = names_of(layout.bloom_columns),
        .description = describe(layout, schema_),
        .layout = layout,
        .spec = trial.spec,
        .is_stored = is_stored(trial),
        .forecast = forecast_of(trial)};
    if (trial.spec) {
      const bool has_field = !trial.spec->fields.empty();
      candidate.description =
          fmt::format("{}, with {}", has_field ? "partitions by " + describe(*trial.spec) : "no partitions",
                      candidate.description);
      if (has_field && trial.spec->fields[0].source_ids != layout.sort_columns)
        candidate.columns.insert_range(candidate.columns.begin(), names_of(trial.spec->fields[0].source_ids));
    }
    for (const auto [query, before, after] :
         std::views::zip(model_.queries, current_.readings, trial.readings))
      candidate.saved_bytes += query.projection * (before.row_group_bytes - after.row_group_bytes) /
                               static_cast<double>(model_.queries.size());
    candidate.saved_usd = candidate.saved_bytes / (1024.0 * gib) * options_.prices.tib_scanned;
    if (candidate.saved_bytes < 1) return candidate;
    const double queries = std::ceil(2 * static_cast<double>(advice_.bytes) / candidate.saved_bytes);
    candidate.payback_queries = to_whole(queries);
    candidate.payback_days =
        advice_.queries.queries_per_day.transform([&](double rate) { return queries / rate; });
    if (candidate.saved_usd > 0)
      candidate.usd_payback_queries = to_whole(std::ceil(advice_.rewrite_usd / candidate.saved_usd));
    return candidate;
  }

  const analysis::TableAnalysis& analysis_;
  const Schema& schema_;
  const Model& model_;
  const AdviceOptions& options_;
  Advice& advice_;
  Trial current_;
  /// The rows in today's order, in files of the target size.
  Trial compacted_;
  /// In the order of `Advice::candidates`, once there are any.
  std::vector<Trial> trials_;
};

double rewrite_usd(const analysis::TableAnalysis& analysis, const plan::Prices& prices) {
  const table::Tally& data = analysis.stats.data;
  const std::int64_t outputs = plan::expected_output_files(data.bytes, analysis.thresholds.target_file_bytes);
  const plan::Cost cost = plan::estimate_cost(
      {.forecast = {.data_files = plan::Change{data.files, data.files, outputs}, .bytes_read = data.bytes}},
      {prices}, /*keeps_versions=*/false);
  const std::int64_t kept_ms = std::min(analysis.retention.max_age_ms, 365 * day_ms);
  return cost.requests_usd + (cost.monthly_storage_usd.value_or(0) * *ratio(kept_ms, 30 * day_ms));
}

}  // namespace

Advice advise_layout(const analysis::TableAnalysis& analysis, TableWorkload workload,
                     const AdviceOptions& options, const Resources& resources) {
  const Schema& schema = analysis.metadata().current_schema();
  const std::vector<TableScan> scans = std::exchange(workload.scans, {});
  Advice advice{.table = analysis.table.name,
                .table_uuid = analysis.metadata().uuid,
                .bytes = analysis.stats.data.bytes,
                .queries = std::move(workload),
                .judged_scans = std::ssize(scans),
                .filter_shares = filter_shares(scans, schema),
                .stored_layout = analysis.layout.transform(
                    [&](const table::Layout& layout) { return describe(layout, schema); }),
                .rewrite_usd = rewrite_usd(analysis, options.prices)};
  for (const TableScan& scan : scans) {
    for (const std::string_view reason : bind_scan(scan, schema, analysis.now_ms).ignored)
      ++advice.ignored_terms[std::string(reason)];
  }
  const bool has_rows = analysis.stats.data.records > 0 && advice.bytes > 0;
  if (scans.empty()) {
    advice.reason =
        advice.queries.read > 0 && advice.queries.parsed == 0
            ? "No query in the log could be read, so nothing is known of this table's. A log is a file of "
              "SQL statements, Athena's history, Trino's or Spark's events, or Iceberg's scan reports."
            : "No query in the log reads this table.";
  } else if (has_rows && advice.filter_shares.empty()) {
    const auto files = static_cast<double>(analysis.stats.data.files);
    advice.current = ReadForecast{1, 1, files, files, analysis.stats.data.files};
    advice.reason = "No query has a filter that could prune files.";
  } else if (const auto model = has_rows
                                    ? make_model(analysis, scans,
                                                 columns_to_model(analysis, advice.filter_shares), resources)
                                    : std::nullopt) {
    Adviser(analysis, *model, options, advice).advise(resources);
  } else {
    advice.reason = "The table has no rows to take a sample of.";
  }
  return advice;
}

bool gets_worse(const Advice& advice, const Candidate& candidate, std::size_t shape) {
  return candidate.forecast.by_shape.at(shape) * worthwhile > advice.current.value().by_shape.at(shape);
}

}  // namespace icekeel::layout
