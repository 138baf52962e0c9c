#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <atomic>

#include "base/secrets.h"
#include "base/units.h"
#include "io/object/object_service.h"
#include "io/s3/s3_listing.h"

namespace icekeel::io {
namespace {

char byte_at(std::int64_t offset) {
  return static_cast<char>(offset % 251);
}

/// Every object has the same size, and bytes that tell their own offset.
class Patterns final : public ObjectService {
 public:
  explicit Patterns(std::int64_t size) : size_bytes(size) {}

  FetchedRange get(std::string_view, std::optional<std::int64_t> offset, std::int64_t length) const override {
    static const std::string pattern = [] {
      std::string bytes(251, '\0');
      for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i);
      while (std::ssize(bytes) <= 9 * mib) bytes += bytes;
      return bytes;
    }();
    ++requests;
    const std::int64_t first = offset.value_or(std::max<std::int64_t>(size_bytes - length, 0));
    return {first, pattern.substr(first % 251, std::min(length, size_bytes - first)), size_bytes};
  }
  std::optional<ObjectInfo> head(std::string_view) const override { unused(); }
  bool has_folder(std::string_view) const override { unused(); }
  std::vector<ObjectInfo> list(std::string_view) const override { unused(); }
  std::optional<std::vector<ObjectInfo>> list_few(std::string_view) const override { unused(); }
  std::unique_ptr<OutputFile> create(std::string_view) const override { unused(); }
  void put(std::string_view, std::string_view) const override { unused(); }
  bool put_if_absent(std::string_view, std::string_view) const override { unused(); }
  bool copy(std::string_view, std::string_view) const override { unused(); }
  std::vector<std::optional<Error>> remove(std::span<const std::string>) const override { unused(); }
  std::optional<bool> keeps_versions(std::string_view) const override { unused(); }

  std::atomic<std::int64_t> size_bytes;
  mutable std::atomic<int> requests = 0;

 private:
  [[noreturn]] static void unused() { throw std::logic_error("reading needs only GET"); }
};

bool reads_right(const InputFile& input, ByteRange range) {
  std::string bytes(range.length, '\0');
  bytes.resize(input.read_at(range.offset, bytes));
  if (std::ssize(bytes) != std::clamp<std::int64_t>(input.size() - range.offset, 0, range.length))
    return false;
  for (std::int64_t i = 0; i < std::ssize(bytes); i += 1009) {
    if (bytes[i] != byte_at(range.offset + i)) return false;
  }
  return bytes.empty() || bytes.back() == byte_at(range.offset + std::ssize(bytes) - 1);
}

RC_GTEST_PROP(ObjectStore, ReadsTheRightBytesWhateverWasAnnounced, ()) {
  const auto below = [](std::int64_t limit) {
    return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, limit));
  };
  const auto service = std::make_shared<Patterns>(below(20 * mib));
  const auto input = make_object_store(service)->open_sized("s3://b/k", below(20 * mib));
  RC_ASSERT(input->size() == service->size_bytes.load());
  for (int round = 0; round < 2; ++round) {
    std::vector<ByteRange> ranges(below(5));
    for (ByteRange& range : ranges) range = {below(input->size() + kib), below(below(6 * mib) + 1)};
    input->will_read(ranges);
    ranges.push_back({below(input->size() + kib), below(10 * mib)});
    std::ranges::reverse(ranges);
    for (const ByteRange range : ranges) RC_ASSERT(reads_right(*input, range));
  }
}

TEST(ObjectStore, NeighbouringRangesShareOneRequest) {
  const auto service = std::make_shared<Patterns>(100 * mib);
  const auto input = make_object_store(service)->open("s3://b/k");
  const std::vector<ByteRange> ranges = {{0, mib}, {mib + kib, mib}, {50 * mib, kib}};
  input->will_read(ranges);
  for (const ByteRange range : ranges) EXPECT_TRUE(reads_right(*input, range));
  EXPECT_EQ(service->requests, 3);  // The footer, the first two, and the last.
}

TEST(ObjectStore, AFileThatIsReadAheadIsFetchedOnce) {
  const auto service = std::make_shared<Patterns>(mib);
  const auto store = make_object_store(service);
  std::vector<SizedFile> files;
  for (int i = 0; i < 200; ++i) files.push_back({fmt::format("s3://b/{}", i), mib});
  const ReadAhead ahead = store->read_ahead(files);
  for (const SizedFile& file : files) EXPECT_EQ(store->read(file.location, gib).size(), mib);
  EXPECT_EQ(service->requests, 200);
}

TEST(ObjectStore, AnObjectThatIsReplacedWhileItIsReadIsAnError) {
  const auto service = std::make_shared<Patterns>(100 * mib);
  const auto input = make_object_store(service)->open("s3://b/k");
  service->size_bytes += 1;
  EXPECT_THROW(reads_right(*input, {0, kib}), Error);
}

TEST(S3Listing, AnObjectOfUnknownAgeIsRefusedRatherThanTakenForOld) {
  const auto listing = [](std::string_view time) {
    return fmt::format(
        "<ListBucketResult><Contents><Key>t/a</Key><Size>1</Size>{}</Contents></ListBucketResult>", time);
  };
  EXPECT_EQ(parse_s3_page(listing("<LastModified>1970-01-01T00:00:01.000Z</LastModified>"), "t/")
                .objects.at(0)
                .modified_ms,
            1000);
  EXPECT_THROW(parse_s3_page(listing(""), "t/"), Error);
  EXPECT_THROW(parse_s3_page("<html>Sign in</html>", "t/"), Error);
}

TEST(Secrets, AreHiddenInErrorsAndLeftOutOfUris) {
  register_secrets(
      {{"s3.secret-access-key", "k3y-of-the-test"}, {"uri", "postgresql://me:pa/ss@word1@host/db"}});
  EXPECT_STREQ(Error(ErrorKind::io, "k3y-of-the-test and pa/ss@word1").what(), "*** and ***");
  EXPECT_EQ(public_uri("postgresql://me:pa/ss@word1@host/db?password=x"), "postgresql://host/db");
  EXPECT_EQ(public_uri("sqlite:////data/a@b.db"), "sqlite:////data/a@b.db");
}

}  // namespace
}  // namespace icekeel::io
