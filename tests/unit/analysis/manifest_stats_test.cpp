#include <rapidcheck.h>

#include <set>

#include "analysis/digest_codec.h"
#include "analysis/path_set.h"
#include "base/json/json.h"
#include "diagnosis/diagnosis_json.h"
#include "format/json/metadata_json.h"
#include "plan/budget.h"
#include "plan/saved_plan.h"
#include "support/assertions.h"
#include "support/avro_bytes.h"
#include "support/memory_store.h"

namespace icekeel::analysis {
namespace {

constexpr std::string_view entry_schema =
    R"({"type":"record","name":"e","fields":[{"name":"status","type":"int"},
    {"name":"data_file","type":{"type":"record","name":"f","fields":[{"name":"file_path","type":"string"},
    {"name":"file_format","type":"string"},{"name":"partition","type":{"type":"record","name":"p","fields":[{"name":"n","type":"int"}]}},
    {"name":"record_count","type":"long"},{"name":"file_size_in_bytes","type":"long"}]}}]})";
constexpr std::string_view list_schema =
    R"({"type":"record","name":"m","fields":[{"name":"manifest_path","type":"string"},
    {"name":"manifest_length","type":"long"},{"name":"partition_spec_id","type":"int"},{"name":"added_snapshot_id","type":"long"}]})";

/// File n is in partition n % 3 and has 2^n bytes, so a total of bytes says just which files are in it.
using Files = std::set<int>;

std::int64_t bytes_of(const Files& files) {
  std::int64_t bytes = 0;
  for (const int file : files) bytes += std::int64_t{1} << file;
  return bytes;
}

/// A table whose snapshot i + 1 holds `states[i]`. Equal manifests are shared between snapshots.
table::Table table_of(const std::vector<Files>& states) {
  const auto store = std::make_shared<MemoryStore>();
  std::map<std::string, std::int64_t> added_by;
  Json snapshots = Json::array();
  for (std::int64_t id = 1; const Files& files : states) {
    std::map<int, Files> manifests;
    for (const int file : files) manifests[file / 4].insert(file);
    std::string& list = store->files[fmt::format("list-{}", id)] = avro_header(list_schema);
    for (const auto& [group, members] : manifests) {
      const std::string path = fmt::format("manifest-{}", bytes_of(members));
      std::string& manifest = store->files[path] = avro_header(entry_schema);
      for (const int file : members) {
        manifest += avro_block(1, avro_long(1) + avro_text(std::to_string(file)) + avro_text("parquet") +
                                      avro_long(file % 3) + avro_long(10) + avro_long(bytes_of({file})));
      }
      list += avro_block(1, avro_text(path) + avro_long(0) + avro_long(0) +
                                avro_long(added_by.try_emplace(path, id).first->second));
    }
    snapshots.push_back({{"snapshot-id", id},
                         {"parent-snapshot-id", id - 1},
                         {"timestamp-ms", id},
                         {"manifest-list", fmt::format("list-{}", id)}});
    ++id;
  }
  Json metadata = Json::parse(
      R"({"format-version": 1, "table-uuid": "u", "location": "/t", "last-updated-ms": 0, "last-column-id": 1,
      "schema": {"type": "struct", "fields": [{"id": 1, "name": "n", "required": true, "type": "int"}]},
      "partition-spec": [{"name": "n", "transform": "identity", "source-id": 1}]})");
  metadata.update({{"current-snapshot-id", states.size()}, {"snapshots", snapshots}});
  return {.name = {.text = "t"}, .metadata = parse_table_metadata(metadata.dump()), .store = store};
}

TableAnalysis analysis_of(const std::vector<Files>& states, const io::CacheSettings& cache = {},
                          const policy::AnalysisOptions& options = {}) {
  Workers workers(2);
  return analyze_table(table_of(states), options, {{workers}, cache});
}

std::vector<Files> random_states() {
  const auto files =
      rc::gen::container<std::vector<int>>(rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 24)));
  std::vector<Files> states(*rc::gen::inRange(1, 8));
  for (Files& state : states) state.insert_range(*rc::gen::scale(0.3, files));
  return states;
}

TEST(ManifestStats, FreesOnlyFilesThatNoRetainedSnapshotHolds) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Files> states = random_states();
    std::vector<bool> retained(states.size(), true);
    Files freed;
    for (std::size_t i = 0; i + 1 < states.size(); ++i) {
      retained[i] = *rc::gen::arbitrary<bool>();
      freed.insert_range(states[i]);
    }
    for (std::size_t i = 0; i < states.size(); ++i)
      std::erase_if(freed, [&](int file) { return retained[i] && states[i].contains(file); });

    // Whichever snapshot is examined.
    const TableAnalysis analysis = analysis_of(
        states, {}, {.ref = std::to_string(*rc::gen::inRange<std::size_t>(1, states.size() + 1))});
    RC_ASSERT(analysis.stats.data.bytes == bytes_of(states[*analysis.snapshot_id - 1]));
    RC_ASSERT(analysis.stats.history.current_content.bytes == bytes_of(states.back()));
    RC_ASSERT(plan::freed_without(analysis.stats, retained).value().content.bytes == bytes_of(freed));
  }));
}

TEST(ManifestStats, IsTheSameFromTheCacheWithoutReadingAManifest) {
  const ScratchFolder scratch;
  const io::CacheSettings cache{scratch.path(), gib};
  const std::vector<Files> states = {{0, 1, 5}, {1, 5, 9}, {1, 2, 3, 5, 6, 9, 12, 15, 18}};
  const Json fresh = to_json(diagnosis::diagnose(analysis_of(states, cache), {}));

  table::Table table = table_of(states);
  const auto only_the_list = std::make_shared<MemoryStore>();
  only_the_list->files["list-3"] = table.store->read("list-3", gib);
  table.store = only_the_list;
  Workers workers(2);
  EXPECT_EQ(to_json(diagnosis::diagnose(analyze_table(table, {}, {{workers}, cache}), {})), fresh);
}

TEST(ManifestStats, RefusesToExceedItsMemoryBudget) {
  Workers workers(1);
  EXPECT_TRUE(
      fails_with("Raise --memory", [&] { analyze_table(table_of({{1, 2, 3}}), {}, {{workers}, {}, 100}); }));
}

TEST(Digests, ThatAreCutShortOrInconsistentAreNotDecoded) {
  ManifestDigest digest{
      .partitions = {"key"}, .runs = {{.entries = 1}}, .files = {{1, 2, 3}}, .partition_of_file = {0}};
  const std::string bytes = encode(digest);
  const auto decodes = [](const std::string& encoded) {
    ManifestDigest read;
    return decode(encoded, read);
  };
  EXPECT_TRUE(decodes(bytes));
  for (std::size_t length = 0; length < bytes.size(); ++length)
    EXPECT_FALSE(decodes(bytes.substr(0, length)));
  digest.partition_of_file = {1};
  EXPECT_FALSE(decodes(encode(digest)));
}

TEST(PathSet, AgreesWithAnOrderedSet) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& numbers) {
    PathSet set;
    std::set<PathHash> model;
    for (const PathHash number : numbers)
      RC_ASSERT(set.insert((number * 16) + 15) == model.insert((number * 16) + 15).second);
    for (PathHash path = 1; path < 4096; ++path) RC_ASSERT(set.contains(path) == model.contains(path));
  }));
}

TEST(Compaction, ForecastsOutputFilesAsSparkDoes) {
  EXPECT_EQ(plan::expected_output_files(0, 1000), 1);
  EXPECT_EQ(plan::expected_output_files(1000, 1000), 1);
  EXPECT_EQ(plan::expected_output_files(1099, 1000), 1);
  EXPECT_EQ(plan::expected_output_files(1101, 1000), 2);
  EXPECT_EQ(plan::expected_output_files(20'750, 1000), 20);
  EXPECT_EQ(plan::expected_output_files(20'751, 1000), 21);
}

TEST(Budget, IsNeverOverrunAndAnAmpleOneChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    std::vector<TableAnalysis> analyses;
    analyses.push_back(analysis_of(random_states(), {}, {.threshold_overrides = {{"min-input-files", "2"}}}));
    const std::int64_t budget = std::int64_t{1} << *rc::gen::inRange(0, 26);
    RC_ASSERT(plan::plan_within_budget(analyses, {}, budget).bytes_read() <= budget);
    RC_ASSERT(plan::plan_id(plan::plan_within_budget(analyses, {}, gib)) ==
              plan::plan_id(plan::plan_table(analyses[0], {})));
  }));
}

}  // namespace
}  // namespace icekeel::analysis
