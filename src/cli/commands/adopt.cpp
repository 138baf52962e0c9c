#include "engine/ingest/adopt.h"

#include "cli/flags/definition_flags.h"
#include "cli/run_change.h"

namespace icekeel::cli {
namespace {

struct AdoptFlags {
  engine::AdoptRequest request;
  DefinitionFlags definition;
  std::vector<std::string> hive_properties;
  std::vector<std::string> partition;
  std::string subfolders;
};

edit::Subfolders parse_subfolders(const std::string& text) {
  if (text.empty()) return edit::Subfolders::refuse;
  if (text == "include") return edit::Subfolders::include;
  if (text == "skip") return edit::Subfolders::skip;
  throw Error(ErrorKind::usage, fmt::format("--subfolders: '{}' is not valid", text),
              "Choose from: include, skip.");
}

Runner declare_adopt(Flags& flags) {
  auto adopt = std::make_shared<AdoptFlags>();
  flags.argument("HIVE_TABLE", adopt->request.hive_table, /*required=*/true,
                 "db.table, in Glue or a Hive Metastore");
  flags.argument("TABLE", adopt->request.table, /*required=*/true,
                 "The Iceberg table, which is created if it is missing");
  flags.text("--from-catalog", "CATALOG", adopt->request.hive_catalog,
             "The catalog of the Hive table. Default: --catalog");
  flags.texts("--from-prop", "KEY=VALUE", adopt->hive_properties, "A property of that catalog; repeatable");
  flags.texts("--partition", "COLUMN=VALUE", adopt->partition,
              "Adopt only the partitions with this value; repeatable");
  flags.text("--subfolders", "CHOICE", adopt->subfolders,
             "For folders inside a partition: include or skip their files");
  flags.toggle("--replace", adopt->request.replaces,
               "Replace all the table's rows with the Hive table's present files");
  flags.toggle("--allow-overlap", adopt->request.allows_overlap,
               "Add files although the table has rows that were not adopted, and could be the same");
  adopt->definition.declare_settings(flags);
  return [adopt](Session& session) {
    engine::AdoptRequest request = adopt->request;
    request.definition = adopt->definition.definition();
    request.hive_properties = parse_assignments(adopt->hive_properties, "--from-prop");
    request.partition = parse_assignments(adopt->partition, "--partition");
    request.subfolders = parse_subfolders(adopt->subfolders);
    report_change(session, engine::adopt_hive_table(session.engine(), request, approver_of(session)));
  };
}

}  // namespace

Command adopt_command() {
  return {"adopt", "Make an Iceberg table of a Hive table's files, without copying them",
          "  icekeel adopt logs.clicks logs.clicks_iceberg -c glue\n"
          "  icekeel adopt logs.clicks db.clicks --from-catalog thrift://metastore:9083 -c prod\n"
          "  icekeel adopt logs.clicks logs.clicks_iceberg -c glue --partition day=2026-01-31",
          declare_adopt};
}

}  // namespace icekeel::cli
