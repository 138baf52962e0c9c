#include "console/demo/sample_glue.h"

#include <array>

#include "base/hash.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "catalog/glue/glue_client.h"

namespace icekeel::console {
namespace {

struct SampleJob {
  const char* name;
  const char* command;
  int workers;
  int runs;
  int interval_seconds;
  /// The state of its latest run.
  const char* state;
  const char* error;
};

constexpr std::array<SampleJob, 4> sample_jobs = {{
    {"clickstream-ingest", "glueetl", 4, 240, 900, "RUNNING",
     "Commit failed: the table was updated concurrently"},
    {"customers-cdc-merge", "glueetl", 10, 36, 3600, "FAILED",
     "An executor was lost: no space left on device"},
    {"orders-nightly-load", "glueetl", 20, 14, 86'400, "SUCCEEDED",
     "Cannot find column 'discount' in the schema"},
    {"quarterly-export", "pythonshell", 1, 0, 0, "", ""},
}};

std::vector<Json> sample_definitions() {
  std::vector<Json> jobs;
  for (const SampleJob& job : sample_jobs) {
    jobs.push_back(
        {{"Name", job.name},
         {"Role", "arn:aws:iam::123456789012:role/etl"},
         {"Command",
          {{"Name", job.command}, {"ScriptLocation", fmt::format("s3://example-scripts/{}.py", job.name)}}},
         {"DefaultArguments", {{"--datalake-formats", "iceberg"}, {"--db-password", "example"}}},
         {"GlueVersion", "5.0"},
         {"WorkerType", "G.1X"},
         {"NumberOfWorkers", job.workers},
         {"Timeout", 120}});
  }
  return jobs;
}

std::vector<Json> sample_runs(const SampleJob& job, std::int64_t now_seconds) {
  std::vector<Json> runs;
  for (int i = 0; i < job.runs; ++i) {
    const std::string name = fmt::format("{} {}", job.name, i);
    const std::string state = i == 0        ? job.state
                              : i % 11 == 3 ? "FAILED"
                              : i % 29 == 7 ? "TIMEOUT"
                                            : "SUCCEEDED";
    Json run = {{"Id", "jr_" + to_hex(hash128(name))},
                {"JobName", job.name},
                {"StartedOn", now_seconds - 200 - (std::int64_t{i} * job.interval_seconds)},
                {"JobRunState", state},
                {"ExecutionTime", state == "TIMEOUT" ? 7200 : 70 + (hash64(name) % 120)},
                {"NumberOfWorkers", job.workers}};
    if (state == "FAILED") run["ErrorMessage"] = job.error;
    runs.push_back(std::move(run));
  }
  return runs;
}

std::vector<Json> sample_crawlers(std::int64_t now_seconds) {
  const auto crawler = [&](const std::string& name, const char* state, const char* last) {
    return Json{
        {"Name", name},
        {"State", state},
        {"Role", "service-role/crawler"},
        {"DatabaseName", "raw"},
        {"Targets", {{"S3Targets", Json::array({{{"Path", fmt::format("s3://example-raw/{}/", name)}}})}}},
        {"Schedule", {{"ScheduleExpression", "cron(0 * * * ? *)"}, {"State", "SCHEDULED"}}},
        {"SchemaChangePolicy", {{"UpdateBehavior", "UPDATE_IN_DATABASE"}, {"DeleteBehavior", "LOG"}}},
        {"LastCrawl",
         {{"Status", last}, {"StartTime", now_seconds - 3000}, {"LogGroup", "/aws-glue/crawlers"}}}};
  };
  std::vector<Json> crawlers = {crawler("app-logs", "RUNNING", "SUCCEEDED"),
                                crawler("partner-drops", "READY", "FAILED"),
                                crawler("vendor-prices", "READY", "SUCCEEDED")};
  crawlers[0]["CrawlElapsedTime"] = 95'000;
  crawlers[1]["LastCrawl"]["ErrorMessage"] = "Access denied on s3://example-raw/partner-drops/";
  return crawlers;
}

Json page_of(const std::vector<Json>& items, const char* member, const Json& request) {
  const auto first = static_cast<std::size_t>(parse_integer(text_or_empty(request, "NextToken")).value_or(0));
  const std::size_t end = std::min(items.size(), first + request.at("MaxResults").get<std::size_t>());
  Json reply = {{member, std::vector(std::from_range, std::span(items).subspan(first, end - first))}};
  if (end < items.size()) reply["NextToken"] = std::to_string(end);
  return reply;
}

}  // namespace

AwsCall sample_glue(std::int64_t now_ms) {
  return [now = now_ms / second_ms](std::string_view operation, const Json& request) -> Json {
    if (operation == "GetJobs") return page_of(sample_definitions(), "Jobs", request);
    if (operation == "GetCrawlers") return page_of(sample_crawlers(now), "Crawlers", request);
    for (const SampleJob& job : sample_jobs) {
      if (text_or_empty(request, "JobName") == job.name)
        return page_of(sample_runs(job, now), "JobRuns", request);
    }
    const Json metrics = {{"CrawlerName", request.at("CrawlerNameList").at(0)},
                          {"LastRuntimeSeconds", 84.2},
                          {"MedianRuntimeSeconds", 79.5},
                          {"TablesCreated", 0},
                          {"TablesUpdated", 3},
                          {"TablesDeleted", 0}};
    return {{"CrawlerMetricsList", Json::array({metrics})}};
  };
}

Json deny_access(std::string_view operation, const Json& /*request*/) {
  throw Error(ErrorKind::denied,
              fmt::format("Glue's {0}: AccessDeniedException: the role is not authorized to perform glue:{0}",
                          operation),
              fmt::format("Allow the IAM action glue:{}.", operation));
}

}  // namespace icekeel::console
