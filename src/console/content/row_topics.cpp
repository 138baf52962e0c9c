#include "console/content/row_topics.h"

#include <ranges>

#include "base/text.h"
#include "query/query.h"
#include "rows/output/row_json.h"

namespace icekeel::console {
namespace {

constexpr std::int64_t max_held_rows = 10'000;
constexpr std::int64_t max_held_bytes = 128 * mib;

class HeldRows {
 public:
  explicit HeldRows(const std::vector<Field>& fields) : fields_(fields) {}

  /// Adds rows until there are `limit`, or they use too much memory.
  void add(const rows::Batch& batch, std::int64_t limit) {
    for (std::int64_t row = 0; row < batch.rows && !is_cut_; ++row) {
      is_cut_ = std::ssize(records_) == limit || is_heavy();
      if (!is_cut_) bytes_ += weight_of(records_.emplace_back(rows::row_json(fields_, batch, row)));
    }
  }

  bool is_cut() const { return is_cut_; }
  bool is_heavy() const { return bytes_ > max_held_bytes; }
  Shape shape() const {
    return shape_of_rows({std::from_range, fields_ | std::views::transform(&Field::name)});
  }
  std::vector<Json> take() { return std::move(records_); }

  std::string remark(std::string_view what) const {
    if (!is_cut_) return {};
    return fmt::format("{} stops at {}", what,
                       is_heavy() ? format_bytes(max_held_bytes) : format_count(max_held_rows));
  }

 private:
  static std::int64_t weight_of(const Json& value) {
    constexpr std::int64_t node_bytes = 64;
    std::int64_t bytes =
        node_bytes + (value.is_string() ? std::ssize(value.get_ref<const std::string&>()) : 0);
    for (auto member = value.begin(); value.is_structured() && member != value.end(); ++member)
      bytes += weight_of(*member);
    return bytes;
  }

  const std::vector<Field>& fields_;
  std::vector<Json> records_;
  std::int64_t bytes_ = 0;
  bool is_cut_ = false;
};

Chunk peek(const TableAt& at, std::int64_t limit, const FetchContext& context) {
  const auto table = at.table->get();
  const table::TableVersion version = table::version_at(table->metadata, at.snapshot_id);
  HeldRows rows(version.schema->fields);
  const auto consume = [&](const rows::Batch& batch, const std::string&) {
    context.check();
    rows.add(batch, limit);
  };
  rows::scan_table(*table, version.snapshot, rows::Selection(*version.schema, version.schema->fields),
                   limit + 1, at.source->engine.resources(), {.consume = consume});
  Chunk chunk = chunk_of(rows.shape(), rows.take());
  chunk.starts_over = true;
  if (rows.is_cut() && !rows.is_heavy() && limit < max_held_rows) {
    chunk.next = [at, limit](const FetchContext& later) { return peek(at, limit * 10, later); };
  } else {
    chunk.remark = rows.remark("Peek");
  }
  return chunk;
}

Chunk run_locally(const Source& source, const std::string& text, const FetchContext& context) {
  const Resources& resources = source.engine.resources();
  if (text.empty()) throw Error(ErrorKind::usage, "there is no query", "Esc returns to the editor.");
  query::Query query(
      text, source.engine.access(), resources,
      {resources.workers.threads(), resources.memory_bytes / 4 * 3, /*may_spill=*/false, context.stop});
  HeldRows rows(query.columns());
  while (!rows.is_cut()) {
    context.check();
    const std::optional<rows::Batch> batch = query.next();
    if (!batch) break;
    rows.add(*batch, max_held_rows);
  }
  return first_page_of(rows.shape(), rows.take(), rows.remark("a result"));
}

}  // namespace

Shape shape_of_rows(const std::vector<std::string>& names) {
  Shape shape;
  for (const std::string& name : names)
    shape.columns.push_back({name, "/" + replace_all(replace_all(name, "~", "~0"), "/", "~1"), Show::datum});
  return shape;
}

Topic peek_topic(const TableAt& at) {
  return {.title = "Peek",
          .fetch = [at](const FetchContext& context) { return peek(at, page_items, context); },
          .noun = "row",
          .depends_on_snapshot = true};
}

Topic local_query_topic(const SourcePtr& source, const std::string& query) {
  return {"Result", [=](const FetchContext& context) { return run_locally(*source, query, context); }, "row"};
}

}  // namespace icekeel::console
