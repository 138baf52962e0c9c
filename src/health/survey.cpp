#include "health/survey.h"

#include "format/history.h"

namespace icekeel {
namespace {

std::int64_t metadata_log_bytes(const Table& table, const Events& events) {
  std::int64_t bytes = 0;
  for (const MetadataLogEntry& entry : table.metadata.metadata_log) {
    try {
      bytes += table.store->stat(entry.file).value_or(ObjectInfo{}).size_bytes;
    } catch (const Error& error) {
      events.trace(fmt::format("metadata file {}: {}", entry.file, error.what()));
    }
  }
  return bytes;
}

}  // namespace

Survey make_survey(Table table, const Snapshot* snapshot, Census census, const SurveyOptions& options) {
  std::vector<DeleteScope> scopes;
  scopes.reserve(census.delete_files.size());
  for (const CensusDeleteFile& file : census.delete_files) scopes.push_back(file.scope);
  const auto snapshot_id = snapshot != nullptr ? std::optional(snapshot->id) : std::nullopt;
  Survey survey{.table = std::move(table),
                .snapshot_id = snapshot_id,
                .now_ms = options.now_ms,
                .census = std::move(census),
                .deletes = DeleteIndex(std::move(scopes))};
  const Properties& properties = survey.metadata().properties;
  survey.thresholds = resolve_thresholds(properties, options.threshold_overrides, survey.bad_properties);
  survey.retention = resolve_retention(properties, survey.bad_properties);
  return survey;
}

Survey survey_table(Table table, const SurveyOptions& options, const Resources& resources) {
  const Snapshot* snapshot = resolve_ref(table.metadata, options.ref);
  Census census = take_census(table, snapshot, resources);
  Survey survey = make_survey(std::move(table), snapshot, std::move(census), options);
  survey.metadata_log_bytes = metadata_log_bytes(survey.table, resources.events);
  return survey;
}

}  // namespace icekeel
