#include "console/content/iceberg_topics.h"

#include <algorithm>

#include "base/calendar.h"
#include "console/content/file_topics.h"
#include "console/content/row_topics.h"
#include "terminal/diagnosis_text.h"
#include "terminal/plan_text.h"
#include "engine/analyze.h"
#include "engine/planner.h"
#include "diagnosis/diagnosis.h"
#include "base/json/access.h"
#include "format/table_properties.h"

namespace icekeel {
namespace {

using Producer = void (*)(const ViewRequest&, const RowSink&);

TableAnalysis analyze_at(const Source& source, Table table, const std::string& snapshot_id, const FetchContext& context) {
  context.check();
  return analyze(source.engine.with_events(context.watching(source.engine.events())), std::move(table), {.ref = snapshot_id});
}

Chunk health_page(const std::shared_ptr<const Diagnosis>& diagnosis, Plan planned, std::int64_t now_ms) {
  return {.prose = [=, plan = std::make_shared<const Plan>(std::move(planned))](Page& page) {
    render_findings(page, *diagnosis);
    if (!plan->steps.empty() || !plan->notes.empty()) {
      page.heading("Playbook", {"`icekeel fix` carries it out", Tone::faint});
      render_plan(page, *plan, /*top=*/3);
    }
    render_figures(page, *diagnosis, {.now_ms = now_ms});
  }};
}

Chunk health_of_table(const TableAt& at, const FetchContext& context) {
  const Engine& engine = at.source->engine;
  const TableAnalysis analysis = analyze_at(*at.source, *at.table->get(), at.snapshot_id, context);
  const auto diagnosis = std::make_shared<const Diagnosis>(diagnose(analysis, engine.invocation()));
  Chunk chunk = health_page(diagnosis, {}, analysis.now_ms);
  if (!analysis.is_current()) return chunk;
  // A plan may have to look at every table of the catalog, so the findings are shown first.
  chunk.remark = "Planning…";
  chunk.next = [at, diagnosis, draft = Planner(engine).draft(analysis), now_ms = analysis.now_ms](const FetchContext& later) {
    const TableSource table = at.find();
    const Engine cancellable = at.source->engine.with_stop_token(later.stop);
    return health_page(diagnosis, finish_plans(cancellable, {draft}, {&table, 1}).front(), now_ms);
  };
  return chunk;
}

Json storage_record(const Table& table) {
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
          .fetch = [=](const FetchContext& context) { return first_page_of(shape, at.records(produce, context)); },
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
    for (const Json& row : at.records(produce_properties, context))
      record[row["key"].get<std::string>()] = row["value"];
    return fields_of_record(record);
  };
  return {{.title = "Health", .fetch = std::bind_front(health_of_table, at), .depends_on_snapshot = true},
          snapshots_topic("Snapshots", at, produce_snapshots, snapshots_shape),
          snapshots_topic("History", at, produce_history, history_shape),
          manifests_topic(at),
          files_topic(at),
          view_topic("Partitions", at, produce_partitions, partitions_shape),
          snapshots_topic("References", at, produce_refs, references_shape),
          peek_topic(at),
          view_topic("Schema", at, produce_schema, schema_shape),
          {"Storage", [at](const FetchContext&) { return fields_of_record(storage_record(*at.table->get())); }},
          {"Properties", properties},
          view_topic("Statistics", at, produce_column_statistics, statistics_shape)};
}

}  // namespace

TabGroup iceberg_subject(const SourcePtr& source, const TableId& id, const TableFinder& find) {
  const auto table = std::make_shared<Remembered<Table>>([=] { return load_table(find(), source->engine.access()); });
  const auto folder = [table] {
    const auto loaded = table->get();
    return StoreFolder{loaded->store, loaded->metadata.location};
  };
  return {
      .title = to_string(id),
      .topics = [=](const std::string& snapshot_id) { return table_topics({source, table, snapshot_id, find}); },
      .forget = [table] { table->forget(); },
      .table = TableHandle{id, folder}};
}

Span health_badge(const Source& source, Table table, const FetchContext& context) {
  return health_of(diagnose(analyze_at(source, std::move(table), "", context), source.engine.invocation()));
}

}  // namespace icekeel
