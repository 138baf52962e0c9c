#include "table/history/writer_marks.h"

#include <fmt/format.h>

#include <set>
#include <tuple>

#include "base/text.h"
#include "format/history.h"

namespace icekeel::table {
namespace {

constexpr std::string_view flink_checkpoint_key = "flink.max-committed-checkpoint-id";
constexpr std::string_view connect_prefix = "kafka.connect.offsets.";
/// How long the writer had been idle when its mark was carried.
constexpr std::string_view idle_key = "icekeel.carried-mark.idle-ms";

std::vector<WriterMark> marks_in(const Properties& summary) {
  const auto text = [&](std::string_view key) {
    return std::string(find_property(summary, key).value_or(""));
  };
  const auto keys = [&](std::initializer_list<std::string_view> names) {
    Properties found;
    for (const std::string_view name : names) {
      if (summary.contains(name)) found.emplace(name, text(name));
    }
    return found;
  };
  std::vector<WriterMark> marks;
  if (summary.contains(flink_checkpoint_key)) {
    marks.push_back({StreamEngine::flink, text("flink.job-id"), text("flink.operator-id"),
                     keys({"flink.job-id", "flink.operator-id", flink_checkpoint_key})});
  }
  if (constexpr std::string_view query = "spark.sql.streaming.queryId"; summary.contains(query))
    marks.push_back({StreamEngine::spark, text(query), "", keys({query, "spark.sql.streaming.epochId"})});
  for (auto key = summary.lower_bound(connect_prefix);
       key != summary.end() && key->first.starts_with(connect_prefix); ++key)
    marks.push_back({StreamEngine::kafka_connect, key->first.substr(connect_prefix.size()), "", {*key}});
  return marks;
}

}  // namespace

std::vector<WriterMark> marks_of(const Snapshot& snapshot) {
  std::vector<WriterMark> marks = marks_in(snapshot.summary);
  for (WriterMark& mark : marks) {
    mark.snapshot_id = snapshot.id;
    mark.committed_ms = snapshot.timestamp_ms - snapshot.summary_count(idle_key).value_or(0);
  }
  return marks;
}

std::vector<WriterMark> latest_marks(const TableMetadata& table, const Snapshot* head) {
  std::vector<WriterMark> latest;
  std::set<std::tuple<StreamEngine, std::string, std::string>> writers;
  std::set<std::pair<StreamEngine, std::string>> jobs;
  for (std::size_t depth = 0; const Snapshot* snapshot : ancestors(table, head)) {
    for (WriterMark& mark : marks_of(*snapshot)) {
      // A Flink mark without an operator id matches every operator of its job. So it hides their older marks,
      // and must never be carried in front of a newer mark.
      const bool is_first_of_job = jobs.emplace(mark.engine, mark.job).second;
      const bool is_hidden = writers.contains({mark.engine, mark.job, ""});
      const bool is_first = writers.emplace(mark.engine, mark.job, mark.operator_id).second;
      if (!is_first || is_hidden || (mark.operator_id.empty() && !is_first_of_job)) continue;
      mark.depth = depth;
      latest.push_back(std::move(mark));
    }
    ++depth;
  }
  return latest;
}

std::string describe(const WriterMark& mark) {
  if (mark.engine == StreamEngine::spark) return "Spark streaming query " + mark.job;
  if (mark.engine == StreamEngine::kafka_connect) return "Kafka connector " + mark.job;
  return fmt::format("Flink job {}{}{}", mark.job, mark.operator_id.empty() ? "" : " operator ",
                     mark.operator_id);
}

std::optional<std::int64_t> flink_checkpoint(const WriterMark& mark) {
  return find_property(mark.keys, flink_checkpoint_key).and_then(parse_integer);
}

Properties carrying_summary(const WriterMark& mark, std::int64_t now_ms) {
  Properties summary = mark.keys;
  summary.emplace(idle_key, std::to_string(std::max<std::int64_t>(now_ms - mark.committed_ms, 0)));
  return summary;
}

bool is_carried_mark(const Snapshot& snapshot) {
  return snapshot.summary.contains(idle_key);
}

}  // namespace icekeel::table
