#include "layout/workload.h"

#include <algorithm>
#include <ranges>

#include "base/cancellation.h"
#include "base/hash.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "layout/sql/find_scans.h"
#include "layout/sql/select_text.h"
#include "query/duckdb/database.h"
#include "rows/values.h"

namespace icekeel::layout {
namespace {

constexpr std::size_t max_table_names = 100'000;
constexpr int max_syntax_depth = 600;
constexpr std::string_view unparsed = "the SQL cannot be parsed";

std::int64_t memory_of(const Filter& filter) {
  auto bytes = static_cast<std::int64_t>(sizeof filter);
  for (const std::string& name : filter.column) bytes += std::ssize(name) + 32;
  for (const Constant& value : filter.values) bytes += std::ssize(value.text) + 64;
  for (const Filter& term : filter.terms) bytes += memory_of(term);
  return bytes;
}

std::int64_t memory_of(const TableScan& scan) {
  return 256 + memory_of(scan.filter) + (scan.names ? 96 * std::ssize(*scan.names) : 0);
}

/// Parses statements in batches, with DuckDB's parser. Nothing is bound or run.
class BatchParser {
 public:
  using Consume = std::function<void(const LoggedQuery&, const std::string& syntax_tree)>;

  explicit BatchParser(Consume consume) : consume_(std::move(consume)) {}

  void add(LoggedQuery query, std::string select) {
    bytes_ += std::ssize(select) + kib;
    selects_.emplace_back(std::move(select));
    queries_.push_back(std::move(query));
    // A syntax tree is about fifty times as long as its SQL.
    if (bytes_ > mib / 2) flush();
  }

  void flush() {
    if (queries_.empty()) return;
    check_cancelled();
    if (!database_) database_.emplace(query::DatabaseSettings{});
    const Field column{.id = 1, .name = "sql", .type = {.kind = TypeKind::string}};
    const rows::Batch batch{{rows::array_of(column.type, selects_)}, std::ssize(selects_)};
    const auto start = [batch](const std::vector<std::size_t>&) {
      return query::SourcePass{1, [batch] {
                                 return query::BatchCursor([left = std::optional(batch)] mutable {
                                   return std::exchange(left, std::nullopt);
                                 });
                               }};
    };
    const query::QueryResult trees = database_->query(
        fmt::format("SELECT json_serialize_sql(sql, skip_null := true, skip_empty := true)::VARCHAR FROM {}",
                    database_->set_source(0, {{column}, batch.rows, start})));
    for (std::size_t done = 0; const auto rows = trees.next();) {
      for (std::int64_t row = 0; row < rows->rows; ++row)
        consume_(queries_.at(done++), std::get<std::string>(rows::value_at(*rows->columns[0], row)));
    }
    selects_.clear();
    queries_.clear();
    bytes_ = 0;
  }

 private:
  Consume consume_;
  std::optional<query::Database> database_;
  std::vector<LoggedQuery> queries_;
  std::vector<Value> selects_;
  std::int64_t bytes_ = 0;
};

}  // namespace

Workload::Workload(std::int64_t now_ms, std::function<bool(const std::string&)> is_wanted)
    : now_ms_(now_ms), is_wanted_(std::move(is_wanted)) {}

void Workload::add(const std::function<void(const LogSink&)>& read, const Resources& resources) {
  max_kept_bytes_ = resources.memory_bytes / 8;
  BatchParser parser(std::bind_front(&Workload::add_query, this));
  const auto skip = [&](std::string_view reason) {
    ++read_;
    ++skipped_[std::string(reason)];
  };
  const auto take = [&](LoggedQuery query) {
    if (const auto time = query.time_ms)
      period_ms_ = {std::min(*time, period_ms_ ? period_ms_->first : *time),
                    std::max(*time, period_ms_ ? period_ms_->second : *time)};
    if (query.sql.size() > max_statement_bytes) return skip("a statement is over 1 MiB");
    std::optional<std::string> select;
    try {
      select = select_text(query);
    } catch (const Error&) {
      return skip(unparsed);
    }
    if (!select) return skip("the statement is not a query");
    if (!is_utf8(*select) || select->contains('\0')) return skip("the SQL is not UTF-8");
    ++read_;
    parser.add(std::move(query), *std::move(select));
  };
  read({take, skip});
  parser.flush();
  resources.events.trace(fmt::format("read {}", counted(read_, "logged statement")));
}

void Workload::add_query(const LoggedQuery& query, const std::string& syntax_tree) {
  const Json tree = parse_bounded_json(syntax_tree, max_syntax_depth);
  const Json& statements = list_or_empty(tree, "statements");
  if (statements.empty()) return void(++skipped_[std::string(unparsed)]);
  std::vector<TableScan> scans;
  try {
    scans = with_json_errors("syntax tree",
                             [&] { return find_scans(statements[0], {now_ms_, query.is_masked}); });
  } catch (const Error&) {
    return void(++skipped_["the query is too complex to follow"]);
  }
  std::set<std::string> counted_names;
  for (TableScan& scan : scans) {
    if (scan.table.empty() || !is_wanted_(scan.table.back())) continue;
    if (scan.table.size() == 1 && !query.default_namespace.empty())
      scan.table.insert_range(scan.table.begin(), split(lowercase(query.default_namespace), '.'));
    if (by_name_.size() >= max_table_names && !by_name_.contains(scan.table)) continue;
    // A query that spells one table in two ways is still one query.
    const std::string last_parts =
        join(std::span(scan.table).last(std::min<std::size_t>(scan.table.size(), 2)), ".");
    by_name_[scan.table].queries += counted_names.insert(last_parts).second ? 1 : 0;
    scan.time_ms = query.time_ms;
    keep(std::move(scan));
  }
}

void Workload::keep(TableScan scan) {
  const auto drop_extra = [&](NameLog& log) {
    while (log.scans.size() > scans_per_name_)
      kept_bytes_ -= memory_of(log.scans.extract(std::prev(log.scans.end())).mapped());
  };
  NameLog& log = by_name_[scan.table];
  kept_bytes_ += memory_of(scan);
  log.scans.emplace(hash64("", ++scans_seen_), std::move(scan));
  drop_extra(log);
  if (kept_bytes_ <= max_kept_bytes_ || scans_per_name_ == 1) return;
  scans_per_name_ /= 2;
  std::ranges::for_each(std::views::values(by_name_), drop_extra);
}

TableWorkload Workload::of(const catalog::TableId& table) const {
  const std::vector<std::string> own =
      split(lowercase(fmt::format("{}.{}", join(table.ns, "."), table.name)), '.');
  TableWorkload found{.read = read_, .skipped = skipped_};
  std::multimap<std::uint64_t, const TableScan*> scans;
  for (const auto& [name, log] : by_name_) {
    const std::size_t parts = std::min(name.size(), own.size());
    if (!std::ranges::equal(std::span(name).last(parts), std::span(own).last(parts))) continue;
    found.used += log.queries;
    for (const auto& [priority, scan] : log.scans) scans.emplace(priority, &scan);
  }
  for (const TableScan* scan : std::views::values(scans) | std::views::take(scans_per_name_))
    found.scans.push_back(*scan);
  const std::int64_t parsed = found.parsed =
      read_ - std::ranges::fold_left(std::views::values(skipped_), std::int64_t{0}, std::plus());
  found.used = std::min(found.used, parsed);
  if (parsed > found.used) found.skipped["the query does not read this table"] = parsed - found.used;
  if (period_ms_ && period_ms_->second - period_ms_->first >= hour_ms)
    found.queries_per_day = static_cast<double>(found.used) * day_ms /
                            static_cast<double>(period_ms_->second - period_ms_->first);
  return found;
}

}  // namespace icekeel::layout
