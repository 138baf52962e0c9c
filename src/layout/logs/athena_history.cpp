#include "base/cancellation.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "catalog/describe.h"
#include "io/aws/athena.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

/// Athena lists the newest first.
constexpr int max_executions = 10'000;
constexpr int executions_per_page = 50;

/// A table that is named by its folder needs no catalog.
Properties aws_properties(const catalog::Access& access) {
  try {
    return catalog::describe_catalog(access).properties;
  } catch (const Error&) {
    return access.properties;
  }
}

}  // namespace

void read_athena_history(const catalog::Access& access, const std::string& workgroup, const LogSink& sink) {
  if (workgroup.empty())
    throw Error(ErrorKind::usage, "no workgroup is named", "Write it as athena:primary.");
  const io::AwsService athena = io::find_aws_service("athena", io::athena_properties(aws_properties(access)),
                                                     access.environment, access.events);
  Json request = {{"WorkGroup", workgroup}, {"MaxResults", executions_per_page}};
  for (int listed = 0; listed < max_executions; listed += executions_per_page) {
    check_cancelled();
    const Json page = io::call_aws(athena, io::athena_api, "ListQueryExecutions", request);
    if (const Json& ids = list_or_empty(page, "QueryExecutionIds"); !ids.empty()) {
      const Json batch =
          io::call_aws(athena, io::athena_api, "BatchGetQueryExecution", {{"QueryExecutionIds", ids}});
      for (const Json& execution : list_or_empty(batch, "QueryExecutions")) read_record(execution, sink);
      for (std::size_t i = 0; i < list_or_empty(batch, "UnprocessedQueryExecutionIds").size(); ++i)
        sink.skip("Athena did not return the query");
    }
    if (text_or_empty(page, "NextToken").empty()) return;
    request["NextToken"] = page.at("NextToken");
  }
}

}  // namespace icekeel::layout
