#include "io/s3/s3_removal.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.h"

namespace icekeel::io {
namespace {

constexpr std::string_view action = "s3:DeleteObject";
constexpr std::size_t keys_per_request = 1000;

class Remover {
 public:
  Remover(const S3Client& client, std::span<const std::string> locations)
      : client_(client), locations_(locations), failures_(locations.size()) {}

  std::vector<std::optional<Error>> run() {
    std::map<std::string, std::vector<std::size_t>> by_bucket;
    for (std::size_t i = 0; i < locations_.size(); ++i) {
      try {
        const S3Object object = parse_s3_location(locations_[i]);
        // Without a key, the request would be one to delete the bucket.
        if (object.key.empty()) fail_invalid("the location is a bucket, not a file");
        // XML cannot carry every key.
        printable(object.key) == object.key ? by_bucket[object.bucket].push_back(i) : remove_one(i);
      } catch (const Error& error) {
        failures_[i] = error;
      }
    }
    for (const auto& [bucket, places] : by_bucket) {
      for (const auto some : places | std::views::chunk(keys_per_request))
        remove_some({std::from_range, some});
    }
    return std::move(failures_);
  }

 private:
  void remove_one(std::size_t place) {
    const S3Request request{.action = action, .method = "DELETE", .location = locations_[place]};
    const S3Reply reply = client_.send(request);
    failures_[place] =
        reply.is_done() || reply.is_missing() ? std::nullopt : std::optional(s3_error(request, reply));
  }

  void remove_some(std::vector<std::size_t> places) {
    try {
      if (places.size() == 1) return remove_one(places.front());
      const auto attempt = [&] {
        places = remove_batch(places);
        return HttpReply{};
      };
      with_retries(client_.http(), attempt, [&](const HttpReply&) { return !places.empty(); });
    } catch (const Error& error) {
      for (const std::size_t place : places) failures_[place] = error;
    }
  }

  /// Returns the keys that are worth retrying. A key counts as deleted only if the response lists it as
  /// deleted.
  std::vector<std::size_t> remove_batch(const std::vector<std::size_t>& places) {
    std::string body = "<Delete>";
    for (const std::size_t place : places)
      body +=
          fmt::format("<Object><Key>{}</Key></Object>", xml_escape(parse_s3_location(locations_[place]).key));
    body += "</Delete>";
    const XmlElement result = parse_xml(client_
                                            .call({.action = action,
                                                   .method = "POST",
                                                   .location = locations_[places.front()],
                                                   .is_for_bucket = true,
                                                   .query = {{"delete", ""}},
                                                   .headers = {{"content-type", "application/xml"}},
                                                   .body = body})
                                            .body);
    std::map<std::string, const XmlElement*> verdicts;
    for (const XmlElement& verdict : result.children) verdicts[verdict.text_of("Key")] = &verdict;
    std::vector<std::size_t> again;
    for (const std::size_t place : places) {
      const XmlElement* verdict = verdicts[parse_s3_location(locations_[place]).key];
      S3Reply own{.code = verdict != nullptr ? verdict->text_of("Code") : "InternalError",
                  .message = verdict != nullptr ? verdict->text_of("Message") : "the reply leaves it out"};
      failures_[place].reset();
      if (verdict != nullptr && (verdict->name == "Deleted" || own.code == "NoSuchKey")) continue;
      failures_[place] = s3_error({.action = action, .location = locations_[place]}, own);
      if (own.code == "InternalError" || own.code == "SlowDown" || own.code == "ServiceUnavailable")
        again.push_back(place);
    }
    return again;
  }

  const S3Client& client_;
  std::span<const std::string> locations_;
  std::vector<std::optional<Error>> failures_;
};

}  // namespace

std::vector<std::optional<Error>> remove_s3_objects(const S3Client& client,
                                                    std::span<const std::string> locations) {
  return Remover(client, locations).run();
}

}  // namespace icekeel::io
