#include "catalog/config.h"

#include <fstream>

#include "support/assertions.h"

namespace icekeel::catalog {
namespace {

TEST(Config, KeepsScalarsAsTextAndLowersKeys) {
  const Config config =
      parse_config(
          "Default-Catalog: Prod\ncatalog:\n  PROD:\n    glue.id: 001234\n    s3:\n      Region: eu\n")
          .value();
  EXPECT_EQ(config.default_catalog, "Prod");
  EXPECT_EQ(config.catalogs.at("prod"), (Properties{{"glue.id", "001234"}, {"s3.region", "eu"}}));
}

TEST(Config, ReportsAMistakeByLine) {
  EXPECT_TRUE(
      fails_with("line 2: a catalog must be a map", [] { parse_config("catalog:\n  prod: sqlite\n"); }));
  EXPECT_TRUE(fails_with("not valid YAML", [] { parse_config("catalog: [unclosed"); }));
  EXPECT_TRUE(fails_with("too many or too deep", [] { parse_config("catalog:\n  a: &x\n    b: *x\n"); }));
}

TEST(Config, LetsVariablesOverrideTheFirstFileThatIsNotEmpty) {
  const ScratchFolder first;
  const ScratchFolder second;
  std::ofstream(first.path() / ".pyiceberg.yaml") << "# nothing\n";
  std::ofstream(second.path() / ".pyiceberg.yaml") << "catalog:\n  prod:\n    uri: a\n    warehouse: b\n";
  const Config config = load_config({{"PYICEBERG_HOME", first.path()},
                                     {"HOME", second.path()},
                                     {"PYICEBERG_CATALOG__PROD__URI", "c"},
                                     {"PYICEBERG_CATALOG__PROD__S3__ACCESS_KEY_ID", "d"}});
  EXPECT_EQ(config.catalogs.at("prod"),
            (Properties{{"uri", "c"}, {"warehouse", "b"}, {"s3.access-key-id", "d"}}));
}

}  // namespace
}  // namespace icekeel::catalog
