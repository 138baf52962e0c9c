#include "console/content/glue_topics.h"

#include <set>

#include "base/json/access.h"
#include "base/secret_text.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/glue/glue_client.h"
#include "terminal/rows_text.h"

namespace icekeel::console {
namespace {

/// People put passwords in the arguments of jobs, and in the addresses of their databases.
void hide_secrets(Json& json) {
  for (auto member = json.begin(); json.is_structured() && member != json.end(); ++member) {
    hide_secrets(*member);
    if (member->is_string())
      *member = shown_value(json.is_object() ? member.key() : "", member->get<std::string>());
  }
}

Chunk glue_page(const std::shared_ptr<const GlueList>& list, std::string token, std::size_t earlier,
                const FetchContext& context) {
  std::vector<Json> records;
  const std::size_t wanted = std::min(page_items, max_glue_items - earlier);
  // A short page is not the end: Glue leaves out what the caller may not see.
  for (std::set<std::string> tokens; records.size() < wanted;) {
    context.check();
    Json request = list->request;
    request["MaxResults"] = wanted - records.size();
    if (!token.empty()) request["NextToken"] = token;
    const Json reply = list->call(list->operation, request);
    records.append_range(list_or_empty(reply, list->member));
    token = text_or_empty(reply, "NextToken");
    if (token.empty()) break;
    if (!tokens.insert(token).second)
      throw Error(ErrorKind::io, fmt::format("Glue's {}: its pages go round in a circle", list->operation));
  }
  const bool is_cut = earlier + records.size() + (token.empty() ? 0 : 1) > max_glue_items;
  records.resize(std::min(records.size(), max_glue_items - earlier));
  std::ranges::for_each(records, hide_secrets);
  const std::size_t loaded = earlier + records.size();
  Chunk chunk = chunk_of(list->shape, std::move(records));
  if (is_cut) {
    chunk.remark = fmt::format("Glue lists stop at {}", format_count(max_glue_items));
  } else if (!token.empty()) {
    chunk.next = [=](const FetchContext& later) { return glue_page(list, token, loaded, later); };
  }
  return chunk;
}

TabGroup needs_glue(const Source& source, const std::string& title) {
  return tab_group_of(
      notice_topic(title, fmt::format("{} are Glue's, and {} is a {} catalog. S goes to the next source.",
                                      title, source.name, source.kind)));
}

TabGroup item_tabs(std::string title, std::vector<Topic> topics) {
  return {.title = std::move(title),
          .topics = [topics = std::move(topics)](const std::string&) { return topics; },
          .shows_its_item = true};
}

TabGroup job_tabs(const SourcePtr& source, const ListItem& job) {
  const Shape runs = {{{"started (UTC)", "/StartedOn", Show::instant},
                       {"state", "/JobRunState", Show::state},
                       {"took", "/ExecutionTime", Show::seconds},
                       {"workers", "/NumberOfWorkers", Show::count},
                       {"error", "/ErrorMessage"},
                       {"run", "/Id"}},
                      "/Id"};
  return item_tabs(
      job.key,
      {{"Runs", glue_pages({source->glue_etl, "GetJobRuns", {{"JobName", job.key}}, "JobRuns", runs})},
       record_topic("Definition", job.record)});
}

void describe_crawler(terminal::Page& page, const Json& crawler) {
  const auto fact = [&](const char* label, const char* path, Show show = Show::text) {
    if (const Json& value = value_at_path(crawler, path);
        !value.is_null() && !terminal::cell_text(value).empty())
      page.fact(label,
                show == Show::text ? terminal::Span(terminal::cell_text(value)) : show_value(value, show));
  };
  fact("State", "/State", Show::state);
  if (const Json& elapsed_ms = member_or_null(crawler, "CrawlElapsedTime");
      elapsed_ms.is_number() && elapsed_ms > 0)
    page.fact("Running for", show_value(elapsed_ms.get<double>() / second_ms, Show::seconds));
  fact("Database", "/DatabaseName");
  fact("Schedule", "/Schedule/ScheduleExpression");
  const Json& targets = member_or_null(crawler, "Targets");
  for (auto kind = targets.begin(); targets.is_object() && kind != targets.end(); ++kind) {
    for (const Json& target : list_or_empty(targets, kind.key()))
      page.fact("Target",
                target.contains("Path") ? text_or_empty(target, "Path") : terminal::cell_text(target));
  }
  page.heading("Latest crawl", crawler.contains("LastCrawl")
                                   ? terminal::Span()
                                   : terminal::Span("none yet", terminal::Tone::faint));
  fact("Status", "/LastCrawl/Status", Show::state);
  fact("Started (UTC)", "/LastCrawl/StartTime", Show::instant);
  fact("Error", "/LastCrawl/ErrorMessage");
  fact("Log group", "/LastCrawl/LogGroup");
  fact("Log stream", "/LastCrawl/LogStream");
}

TabGroup crawler_tabs(const SourcePtr& source, const ListItem& crawler) {
  const auto overview = [record = crawler.record](const FetchContext&) {
    return Chunk{.prose = [record](terminal::Page& page) { describe_crawler(page, record); }};
  };
  const auto metrics = [source, name = crawler.key](const FetchContext&) {
    const Json reply = source->glue_etl("GetCrawlerMetrics", {{"CrawlerNameList", Json::array({name})}});
    return fields_of_record(value_at_path(reply, "/CrawlerMetricsList/0"));
  };
  return item_tabs(
      crawler.key,
      {{"Overview", overview}, {"Metrics", metrics, "field"}, record_topic("Configuration", crawler.record)});
}

std::vector<Json> glue_columns(const Json& definition) {
  std::vector<Json> columns(std::from_range,
                            list_or_empty(member_or_null(definition, "StorageDescriptor"), "Columns"));
  for (Json key : list_or_empty(definition, "PartitionKeys")) {
    if (key.is_object()) key["PartitionKey"] = "yes";
    columns.push_back(std::move(key));
  }
  return columns;
}

/// Glue keeps each type's figures under a name of its own.
Json statistics_record(const Json& column) {
  Json record = {{"column", text_or_empty(column, "ColumnName")},
                 {"type", text_or_empty(column, "ColumnType")},
                 {"analyzed", member_or_null(column, "AnalyzedTime")}};
  for (const Json& figures : member_or_null(column, "StatisticsData")) {
    if (figures.is_object()) record.update(figures);
  }
  return record;
}

Chunk statistics_page(const SourcePtr& source, const catalog::TableId& id, std::vector<std::string> names) {
  const std::size_t count = std::min(names.size(), page_items);
  std::vector<Json> records;
  if (count > 0) {
    const Json reply =
        source->glue_catalog("GetColumnStatisticsForTable",
                             {{"DatabaseName", id.ns.front()},
                              {"TableName", id.name},
                              {"ColumnNames", std::vector(std::from_range, std::span(names).first(count))}});
    for (const Json& column : list_or_empty(reply, "ColumnStatisticsList"))
      records.push_back(statistics_record(column));
    for (const Json& failure : list_or_empty(reply, "Errors")) {
      const bool has_none = text_at_path(failure, "/Error/ErrorCode").contains("NotFound");
      records.push_back({{"column", text_or_empty(failure, "ColumnName")},
                         {"note", has_none ? "not computed" : text_at_path(failure, "/Error/ErrorMessage")}});
    }
  }
  Chunk chunk = chunk_of({{{"column", "/column"},
                           {"type", "/type"},
                           {"nulls", "/NumberOfNulls", Show::count},
                           {"distinct", "/NumberOfDistinctValues", Show::count},
                           {"least", "/MinimumValue"},
                           {"greatest", "/MaximumValue"},
                           {"analyzed (UTC)", "/analyzed", Show::instant},
                           {"note", "/note"}},
                          "/column"},
                         std::move(records));
  names.erase(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(count));
  if (!names.empty()) chunk.next = [=](const FetchContext&) { return statistics_page(source, id, names); };
  return chunk;
}

}  // namespace

Fetch glue_pages(GlueList list) {
  return [shared = std::make_shared<const GlueList>(std::move(list))](const FetchContext& context) {
    return glue_page(shared, "", 0, context);
  };
}

TabGroup jobs_tabs(const SourcePtr& source) {
  if (!source->glue_etl) return needs_glue(*source, "Jobs");
  const Shape shape = {{{"job", "/Name"},
                        {"type", "/Command/Name"},
                        {"Glue", "/GlueVersion"},
                        {"workers", "/NumberOfWorkers", Show::count},
                        {"of", "/WorkerType"},
                        {"last run", "/none"}},
                       "/Name"};
  const auto last_run = [source](const Json& job, const FetchContext&) {
    const Json reply =
        source->glue_etl("GetJobRuns", {{"JobName", text_or_empty(job, "Name")}, {"MaxResults", 1}});
    return show_value(value_at_path(reply, "/JobRuns/0/JobRunState"), Show::state);
  };
  return tab_group_of({.title = "Jobs",
                       .fetch = glue_pages({source->glue_etl, "GetJobs", Json::object(), "Jobs", shape}),
                       .follow = [source](const ListItem& job) { return job_tabs(source, job); },
                       .badge = last_run});
}

TabGroup crawlers_tabs(const SourcePtr& source) {
  if (!source->glue_etl) return needs_glue(*source, "Crawlers");
  const Shape shape = {{{"crawler", "/Name"},
                        {"state", "/State", Show::state},
                        {"latest crawl", "/LastCrawl/Status", Show::state},
                        {"started (UTC)", "/LastCrawl/StartTime", Show::instant},
                        {"database", "/DatabaseName"}},
                       "/Name"};
  return tab_group_of(
      {.title = "Crawlers",
       .fetch = glue_pages({source->glue_etl, "GetCrawlers", Json::object(), "Crawlers", shape}),
       .follow = [source](const ListItem& crawler) { return crawler_tabs(source, crawler); }});
}

TabGroup glue_table_tabs(const SourcePtr& source, const catalog::TableId& id, const Json& definition) {
  const std::vector<Json> columns = glue_columns(definition);
  std::vector<std::string> names;
  for (const Json& column : columns) {
    if (!column.contains("PartitionKey")) names.push_back(text_or_empty(column, "Name"));
  }
  Json storage = member_or_null(definition, "StorageDescriptor");
  if (storage.is_object()) storage.erase("Columns");
  Json about = definition;
  for (const char* key : {"StorageDescriptor", "PartitionKeys", "Parameters"}) about.erase(key);
  for (const char* key : {"CreateTime", "UpdateTime", "LastAccessTime"}) {
    if (about.contains(key)) about[key] = show_value(about[key], Show::instant).text() + " UTC";
  }
  const Shape schema = {
      {{"column", "/Name"}, {"type", "/Type"}, {"partition", "/PartitionKey"}, {"comment", "/Comment"}},
      "/Name"};
  const Shape partitions = {{{"values", "/Values"},
                             {"created (UTC)", "/CreationTime", Show::instant},
                             {"location", "/StorageDescriptor/Location"}},
                            "/Values"};
  const Json name = {{"DatabaseName", id.ns.front()}, {"TableName", id.name}, {"ExcludeColumnSchema", true}};
  TabGroup subject = item_tabs(
      to_string(id),
      {{"Schema", [=](const FetchContext&) { return chunk_of(schema, columns); }, "column"},
       record_topic("Storage", storage),
       record_topic("Properties", member_or_null(definition, "Parameters")),
       {"Partitions", glue_pages({source->glue_catalog, "GetPartitions", name, "Partitions", partitions})},
       {"Statistics", [=](const FetchContext&) { return statistics_page(source, id, names); }, "column"},
       record_topic("Definition", about)});
  subject.table = {id, [source, location = text_or_empty(storage, "Location")] {
                     if (location.empty())
                       throw Error(ErrorKind::not_found, "Glue has no location for this table");
                     return StoreFolder{catalog::recorded_files_store(source->engine.access()), location};
                   }};
  return subject;
}

}  // namespace icekeel::console
