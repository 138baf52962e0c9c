#include "io/disk_cache.h"

#include <fstream>
#include <ranges>

#include "io/local_store.h"
#include "support/assertions.h"

namespace icekeel::io {
namespace {
namespace fs = std::filesystem;

class DiskCache : public testing::Test {
 protected:
  void put(std::string_view table_cache, std::string_view key, std::string_view value) {
    TableCache(settings, table_cache).put(hash128(key), value);
  }
  std::optional<std::string> get(std::string_view table_cache, std::string_view key) {
    return TableCache(settings, table_cache).get(hash128(key));
  }

  std::vector<fs::path> segments() const {
    std::vector<fs::path> found;
    for (const auto& file : fs::recursive_directory_iterator(scratch.path())) {
      if (file.path().extension() == ".segment") found.push_back(file.path());
    }
    return found;
  }

  ScratchFolder scratch;
  CacheSettings settings{scratch.path(), 10'000};
};

TEST_F(DiskCache, KeepsValuesByTableBetweenRuns) {
  put("one", "key", "value");
  EXPECT_EQ(get("one", "key"), "value");
  EXPECT_EQ(get("two", "key"), std::nullopt);
  put("", "key", "value");
  EXPECT_EQ(get("", "key"), std::nullopt);
}

TEST_F(DiskCache, MissesWhicheverByteIsDamagedAndThenHeals) {
  put("table", "key", "value");
  const fs::path segment = segments().at(0);
  const std::string whole = make_local_store()->read(segment.string(), 1000);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string damaged = whole;
    damaged[i] ^= 0x10;
    std::ofstream(segment) << damaged;
    EXPECT_EQ(get("table", "key"), std::nullopt) << i;
    EXPECT_TRUE(segments().empty()) << i;
  }
}

TEST_F(DiskCache, MergesItsSegmentsAndKeepsWhatIsInUse) {
  for (int run = 0; run < 50; ++run) {
    TableCache table_cache(settings, "table");
    for (int earlier = 0; earlier < run; ++earlier)
      ASSERT_EQ(table_cache.get(hash128(std::to_string(earlier))), "value");
    table_cache.put(hash128(std::to_string(run)), "value");
  }
  EXPECT_LE(segments().size(), 16);
}

TEST_F(DiskCache, EvictsTheLeastRecentlyUsedTables) {
  const std::string value(4000, 'x');
  put("oldest", "key", value);
  fs::last_write_time(segments().at(0).parent_path(),
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  put("newer", "key", value);
  put("newest", "key", value);
  trim_cache(settings);
  EXPECT_EQ(get("oldest", "key"), std::nullopt);
  EXPECT_EQ(get("newer", "key"), value);
  EXPECT_EQ(get("newest", "key"), value);
}

}  // namespace
}  // namespace icekeel::io
