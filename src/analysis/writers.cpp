#include "analysis/writers.h"

#include <algorithm>
#include <array>

#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"
#include "table/history/writer_marks.h"

namespace icekeel::analysis {
namespace {

struct Engine {
  std::string_view id;
  std::string_view title;
  std::string_view job_noun;
  /// The setting that controls the engine's commit interval, if there is one.
  std::string_view interval_setting;
};

constexpr auto engines = std::to_array<Engine>({
    {"flink", "Flink", "job", "execution.checkpointing.interval"},
    {"spark-streaming", "Spark Structured Streaming", "query", "trigger(processingTime)"},
    {"kafka-connect", "Kafka Connect", "connector", "iceberg.control.commit.interval-ms"},
    {"redpanda", "Redpanda", "cluster", "redpanda.iceberg.target.lag.ms"},
    {"spark", "Spark", "application"},
    {"trino", "Trino or Athena", "user"},
    {"iceberg-java", "a program that uses Iceberg's Java library", "job"},
    {"unknown", "an unidentified writer", "job"},
});

Engine engine_of(const Writer& writer) {
  const auto* const known = std::ranges::find(engines, writer.engine, &Engine::id);
  return known != engines.end() ? *known : Engine{writer.engine, writer.engine, "job"};
}

std::string first_of(const Properties& summary, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const auto value = find_property(summary, key)) return std::string(*value);
  }
  return {};
}

/// What follows `prefix` in the first key that has it.
std::optional<std::string_view> key_after(const Properties& summary, std::string_view prefix) {
  const auto found = summary.lower_bound(prefix);
  if (found == summary.end() || !found->first.starts_with(prefix)) return std::nullopt;
  return std::string_view(found->first).substr(prefix.size());
}

std::string interval_value(std::string_view engine, std::int64_t interval_ms) {
  if (engine == "flink") {
    return interval_ms % hour_ms == 0 ? fmt::format("{}h", interval_ms / hour_ms)
                                      : fmt::format("{}min", interval_ms / minute_ms);
  }
  if (engine == "spark-streaming") return fmt::format("'{}'", format_duration(interval_ms));
  return fmt::format("{} ({})", interval_ms, format_duration(interval_ms));
}

}  // namespace

Writer identify_writer(const Snapshot& snapshot) {
  const Properties& summary = snapshot.summary;
  if (table::is_carried_mark(snapshot)) return {"icekeel"};
  if (key_after(summary, "flink.")) return {"flink", first_of(summary, {"flink.job-id"})};
  if (key_after(summary, "spark.sql.streaming.")) {
    return {"spark-streaming", first_of(summary, {"spark.sql.streaming.queryId"})};
  }
  if (key_after(summary, "kafka.connect.")) {
    // The key ends in the control topic and the connector's consumer group.
    const std::string_view topic_and_group = key_after(summary, "kafka.connect.offsets.").value_or("");
    return {"kafka-connect", std::string(topic_and_group.substr(topic_and_group.find('.') + 1))};
  }
  if (key_after(summary, "redpanda.")) return {"redpanda"};
  if (key_after(summary, "trino_")) return {"trino", first_of(summary, {"trino_user"})};

  std::string engine = lowercase(first_of(summary, {"engine-name"}));
  if (engine.empty() && summary.contains("spark.app.id")) engine = "spark";
  if (engine.empty()) {
    engine =
        first_of(summary, {"iceberg-version"}).starts_with("Apache Iceberg") ? "iceberg-java" : "unknown";
  }
  return {engine, first_of(summary, {"app-name", "spark.app.name", "app-id", "spark.app.id"})};
}

Json job_json(const Writer& writer) {
  return writer.job.empty() ? Json() : Json(writer.job);
}

std::string describe(const Writer& writer) {
  const Engine engine = engine_of(writer);
  if (writer.job.empty()) return std::string(engine.title);
  const bool is_nameless = engine.title.starts_with("a ");
  return is_nameless ? "job " + writer.job
                     : fmt::format("{} {} {}", engine.title, engine.job_noun, writer.job);
}

std::optional<std::string> interval_setting(const Writer& writer) {
  const std::string_view setting = engine_of(writer).interval_setting;
  return setting.empty() ? std::nullopt : std::optional<std::string>(setting);
}

std::string interval_advice(const Writer& writer, std::int64_t interval_ms) {
  if (const auto setting = interval_setting(writer)) {
    return fmt::format("raise {} to {}", *setting, interval_value(writer.engine, interval_ms));
  }
  return fmt::format("batch its writes into one commit at an interval of {}", format_duration(interval_ms));
}

}  // namespace icekeel::analysis
