#include "console/content/iceberg_topics.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/json/access.h"
#include "console/content/file_topics.h"
#include "console/content/row_topics.h"
#include "diagnosis/diagnosis.h"
#include "engine/analyze.h"
#include "engine/planner.h"
#include "format/table_properties.h"
#include "terminal/diagnosis_text.h"
#include "terminal/plan_text.h"

namespace icekeel::console {
namespace {

using Producer = void (*)(const table::ViewRequest&, const table::RowSink&);

analysis::TableAnalysis analyze_at(const Source& source, table::Table table, const std::string& snapshot_id,
                                   const FetchContext& context) {
  context.check();
  return engine::analyze(source.engine.with_events(context.watching(source.engine.events())),
                         std::move(table), {.ref = snapshot_id});
}

Chunk health_page(const std::shared_ptr<const diagnosis::Diagnosis>& diagnosis, plan::Plan planned,
                  std::int64_t now_ms) {
  return {.prose = [=, plan = std::make_shared<const plan::Plan>(std::move(planned))](terminal::Page& page) {
    terminal::render_findings(page, *diagnosis);
    if (!plan->steps.empty() || !plan->notes.empty()) {
      page.heading("Playbook", {"`icekeel fix` runs these steps", terminal::Tone::faint});
      terminal::render_plan(page, *plan, /*top=*/3);
    }
    terminal::render_figures(page, *diagnosis, {.now_ms = now_ms});
  }};
}

Chunk health_of_table(const TableAt& at, const FetchContext& context) {
  const engine::Engine& engine = at.source->engine;
  const analysis::TableAnalysis analysis = analyze_at(*at.source, *at.table->get(), at.snapshot_id, context);
  const auto diagnosis =
      std::make_shared<const diagnosis::Diagnosis>(diagnosis::diagnose(analysis, engine.invocation()));
  Chunk chunk = health_page(diagnosis, {}, analysis.now_ms);
  if (!analysis.is_current()) return chunk;
  // A plan may have to look at every table of the catalog, so the findings are shown first.
  chunk.remark = "Planning…";
  chunk.next = [at, diagnosis, draft = engine::Planner(engine).draft(analysis),
                now_ms = analysis.now_ms](const FetchContext& later) {
    const table::TableSource table = at.find();
    const engine::Engine cancellable = at.source->engine.with_stop_token(later.stop);
    return health_page(diagnosis, engine::finish_plans(cancellable, {draft}, {&table, 1}).front(), now_ms);
  };
  return chunk;
}

Json storage_record(const table::Table& table) {
  const TableMetadata& metadata = table.metadata;
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  return {{"location", metadata.location},
          {"metadata file", table.metadata_location},
          {"format version", metadata.format_version},
          {"file format", table_property::default_file_format.read(metadata.properties)},
          {"partitioning", describe(metadata.default_spec())},
          {"sort order", describe(order != nullptr ? *order : SortOrder(), metadata.current_schema())},
          {"current snapshot", or_null(metadata.id_text(metadata.current_snapshot_id))},
          {"last updated", format_minute(metadata.last_updated_ms)},
          {"uuid", or_null(metadata.uuid)}};
}

Topic view_topic(std::string title, const TableAt& at, Producer produce, const Shape& shape) {
  return {.title = std::move(title),
          .fetch =
              [=](const FetchContext& context) { return first_page_of(shape, at.records(produce, context)); },
          .depends_on_snapshot = true};
}

/// Its items stand for snapshots, newest first, and lead to their manifests.
Topic snapshots_topic(std::string title, const TableAt& at, Producer produce, const Shape& shape) {
  const TableAt current{at.source, at.table};
  const auto fetch = [=](const FetchContext& context) {
    std::vector<Json> records = current.records(produce, context);
    if (shape.columns.front().show == Show::instant) {
      std::ranges::reverse(records);
      std::ranges::stable_sort(records, std::greater(), [&](const Json& record) {
        return parse_instant(text_at_path(record, shape.columns.front().path)).value_or(Instant()).epoch_ms();
      });
    }
    return first_page_of(shape, std::move(records));
  };
  const auto drill = [current](const ListItem& item) {
    Topic manifests = manifests_topic({current.source, current.table, item.snapshot_id});
    manifests.title = "snapshot " + item.snapshot_id;
    return manifests;
  };
  return {.title = std::move(title), .fetch = fetch, .drill = drill};
}

const Shape snapshots_shape = {{{"committed (UTC)", "/committed_at", Show::instant},
                                {"snapshot", "/snapshot_id"},
                                {"operation", "/operation"},
                                {"+files", "/summary/added-data-files", Show::count},
                                {"-files", "/summary/deleted-data-files", Show::count},
                                {"+records", "/summary/added-records", Show::count},
                                {"+deletes", "/summary/added-delete-files", Show::count},
                                {"records", "/summary/total-records", Show::count},
                                {"size", "/summary/total-files-size", Show::bytes},
                                {"engine", "/summary/engine-name"}},
                               "/snapshot_id",
                               "/snapshot_id"};
const Shape history_shape = {{{"made current (UTC)", "/made_current_at", Show::instant},
                              {"snapshot", "/snapshot_id"},
                              {"parent", "/parent_id"},
                              {"ancestor", "/is_current_ancestor"}},
                             "/made_current_at",
                             "/snapshot_id"};
const Shape references_shape = {{{"name", "/name"},
                                 {"type", "/type"},
                                 {"snapshot", "/snapshot_id"},
                                 {"keeps", "/min_snapshots_to_keep", Show::count},
                                 {"snapshot age (ms)", "/max_snapshot_age_in_ms", Show::count},
                                 {"own age (ms)", "/max_reference_age_in_ms", Show::count}},
                                "/name",
                                "/snapshot_id"};
const Shape partitions_shape = {{{"partition", "/partition"},
                                 {"files", "/file_count", Show::count},
                                 {"size", "/total_data_file_size_in_bytes", Show::bytes},
                                 {"records", "/record_count", Show::count},
                                 {"position deletes", "/position_delete_file_count", Show::count},
                                 {"equality deletes", "/equality_delete_file_count", Show::count},
                                 {"updated (UTC)", "/last_updated_at", Show::instant}},
                                "/partition"};
const Shape schema_shape = {{{"id", "/id"},
                             {"column", "/name"},
                             {"type", "/type"},
                             {"required", "/required"},
                             {"partition", "/partition"},
                             {"sort", "/sort"},
                             {"comment", "/doc"}},
                            "/id"};
const Shape statistics_shape = {{{"column", "/column"},
                                 {"size", "/column_size", Show::bytes},
                                 {"values", "/value_count", Show::count},
                                 {"nulls", "/null_value_count", Show::count},
                                 {"lower bound", "/lower_bound"},
                                 {"upper bound", "/upper_bound"},
                                 {"files that lack these", "/files_without_statistics", Show::count}},
                                "/column"};

std::vector<Topic> table_topics(const TableAt& at) {
  const auto properties = [at](const FetchContext& context) {
    Json record = Json::object();
    for (const Json& row : at.records(table::produce_properties, context))
      record[row["key"].get<std::string>()] = row["value"];
    return fields_of_record(record);
  };
  return {
      {.title = "Health", .fetch = std::bind_front(health_of_table, at), .depends_on_snapshot = true},
      snapshots_topic("Snapshots", at, table::produce_snapshots, snapshots_shape),
      snapshots_topic("History", at, table::produce_history, history_shape),
      manifests_topic(at),
      files_topic(at),
      view_topic("Partitions", at, table::produce_partitions, partitions_shape),
      snapshots_topic("References", at, table::produce_refs, references_shape),
      peek_topic(at),
      view_topic("Schema", at, table::produce_schema, schema_shape),
      {"Storage", [at](const FetchContext&) { return fields_of_record(storage_record(*at.table->get())); }},
      {"Properties", properties},
      view_topic("Statistics", at, table::produce_column_statistics, statistics_shape)};
}

}  // namespace

TabGroup iceberg_tabs(const SourcePtr& source, const catalog::TableId& id, const TableFinder& find) {
  const auto table = std::make_shared<Remembered<table::Table>>(
      [=] { return table::load_table(find(), source->engine.access()); });
  const auto folder = [table] {
    const auto loaded = table->get();
    return StoreFolder{loaded->store, loaded->metadata.location};
  };
  return {
      .title = to_string(id),
      .topics =
          [=](const std::string& snapshot_id) { return table_topics({source, table, snapshot_id, find}); },
      .forget = [table] { table->forget(); },
      .table = TableHandle{id, folder}};
}

terminal::Span health_badge(const Source& source, table::Table table, const FetchContext& context) {
  return terminal::health_of(
      diagnosis::diagnose(analyze_at(source, std::move(table), "", context), source.engine.invocation()));
}

}  // namespace icekeel::console
