#include "io/s3/s3_upload.h"

#include <deque>
#include <future>
#include <vector>

#include "base/cancellation.h"
#include "base/text.h"

namespace icekeel::io {
namespace {

constexpr std::string_view put_action = "s3:PutObject";
constexpr std::int64_t first_part_bytes = 8 * mib;
constexpr std::int64_t copied_part_bytes = gib;
constexpr std::size_t parts_at_once = 4;

class Multipart {
 public:
  Multipart(const S3Client& client, std::string_view location, const HttpHeaders& headers)
      : client_(client), location_(location) {
    id_ = parse_xml(client_
                        .call({.action = put_action,
                               .method = "POST",
                               .location = location_,
                               .query = {{"uploads", ""}},
                               .headers = headers})
                        .body)
              .text_of("UploadId");
    if (id_.empty()) throw Error(ErrorKind::io, "S3 began an upload, and gave it no id");
  }
  Multipart(const Multipart&) = delete;
  Multipart& operator=(const Multipart&) = delete;

  /// Aborts an unfinished upload, since its parts are billed even though no listing shows them.
  ~Multipart() {
    sending_.clear();
    if (id_.empty()) return;
    try {
      client_.call({.action = "s3:AbortMultipartUpload",
                    .method = "DELETE",
                    .location = location_,
                    .query = {{"uploadId", id_}}});
    } catch (const std::exception& error) {
      client_.http().events.warn(
          fmt::format("the unfinished upload of {} was not aborted: {}", location_, error.what()));
    }
  }

  std::size_t parts() const { return tags_.size() + sending_.size(); }

  void add(std::string bytes, HttpHeaders headers = {}) {
    if (sending_.size() == parts_at_once) await_oldest();
    const auto upload = [this, number = parts() + 1](const std::string& body, const HttpHeaders& more) {
      const S3Reply reply =
          client_.call({.action = put_action,
                        .method = "PUT",
                        .location = location_,
                        .query = {{"partNumber", std::to_string(number)}, {"uploadId", id_}},
                        .headers = more,
                        .body = body});
      return body.empty() ? parse_xml(reply.body).text_of("ETag")
                          : std::string(find_property(reply.headers, "etag").value_or(""));
    };
    sending_.push_back(std::async(std::launch::async, with_current_stop_token(upload), std::move(bytes),
                                  std::move(headers)));
  }

  void complete(std::int64_t size_bytes) {
    while (!sending_.empty()) await_oldest();
    std::string body = "<CompleteMultipartUpload>";
    for (std::size_t i = 0; i < tags_.size(); ++i)
      body +=
          fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", i + 1, xml_escape(tags_[i]));
    body += "</CompleteMultipartUpload>";
    const S3Request request{.action = put_action,
                            .method = "POST",
                            .location = location_,
                            .query = {{"uploadId", id_}},
                            .headers = {{"content-type", "application/xml"}},
                            .body = body};
    const S3Reply reply = client_.send(request);
    if (!reply.is_done() && reply.code != "NoSuchUpload") throw s3_error(request, reply);
    // An attempt whose response was lost may have completed the upload, and a 200 with no result may not
    // have.
    if (parse_xml(reply.body).name != "CompleteMultipartUploadResult" && stored_bytes() != size_bytes)
      throw Error(ErrorKind::io, "S3 did not finish its upload", "Run this again.");
    id_.clear();
  }

 private:
  void await_oldest() {
    std::future<std::string> oldest = std::move(sending_.front());
    sending_.pop_front();
    tags_.push_back(oldest.get());
  }

  std::optional<std::int64_t> stored_bytes() const {
    const S3Reply reply = client_.send({.action = "s3:GetObject", .method = "HEAD", .location = location_});
    return reply.is_done() ? find_property(reply.headers, "content-length").and_then(parse_integer)
                           : std::nullopt;
  }

  const S3Client& client_;
  std::string location_;
  std::string id_;
  std::vector<std::string> tags_;
  std::deque<std::future<std::string>> sending_;
};

class S3Output final : public OutputFile {
 public:
  S3Output(std::shared_ptr<const S3Client> client, std::string location, HttpHeaders headers)
      : client_(std::move(client)), location_(std::move(location)), headers_(std::move(headers)) {}

  void append(std::string_view bytes) override {
    guarded([&] {
      size_bytes_ += std::ssize(bytes);
      while (!bytes.empty()) {
        if (waiting_.size() == part_bytes()) send_part();
        const std::size_t taken = std::min(bytes.size(), part_bytes() - waiting_.size());
        waiting_ += bytes.substr(0, taken);
        bytes.remove_prefix(taken);
      }
    });
  }

  void close() override {
    guarded([&] {
      if (!upload_) return put_s3_object(*client_, location_, waiting_, headers_);
      upload_->add(std::move(waiting_));
      upload_->complete(size_bytes_);
    });
  }

 private:
  /// After a failure a part is missing, so the object must never be completed.
  template <typename Body>
  void guarded(Body body) {
    if (std::exchange(has_failed_, true)) throw Error(ErrorKind::io, "its upload has already failed");
    body();
    has_failed_ = false;
  }

  /// There may be only 10,000 parts, so they grow.
  std::size_t part_bytes() const { return first_part_bytes << (upload_ ? upload_->parts() / 1000 : 0); }

  void send_part() {
    if (!upload_) upload_.emplace(*client_, location_, headers_);
    upload_->add(std::exchange(waiting_, {}));
    waiting_.reserve(part_bytes());
  }

  std::shared_ptr<const S3Client> client_;
  std::string location_;
  HttpHeaders headers_;
  std::string waiting_;
  std::int64_t size_bytes_ = 0;
  bool has_failed_ = false;
  std::optional<Multipart> upload_;
};

}  // namespace

void put_s3_object(const S3Client& client, std::string_view location, std::string_view bytes,
                   const HttpHeaders& headers) {
  client.call(
      {.action = put_action, .method = "PUT", .location = location, .headers = headers, .body = bytes});
}

std::unique_ptr<OutputFile> start_s3_upload(std::shared_ptr<const S3Client> client, std::string location,
                                            HttpHeaders headers) {
  return std::make_unique<S3Output>(std::move(client), std::move(location), std::move(headers));
}

std::string s3_copy_source(std::string_view location) {
  const S3Object object = parse_s3_location(location);
  return fmt::format("/{}/{}", object.bucket, url_escape(object.key, "/"));
}

void copy_s3_parts(const S3Client& client, std::string_view from, std::string_view to,
                   std::int64_t size_bytes, const HttpHeaders& headers) {
  Multipart upload(client, to, headers);
  for (std::int64_t offset = 0; offset < size_bytes; offset += copied_part_bytes) {
    const std::int64_t last = std::min(offset + copied_part_bytes, size_bytes) - 1;
    upload.add({}, {{"x-amz-copy-source", s3_copy_source(from)},
                    {"x-amz-copy-source-range", fmt::format("bytes={}-{}", offset, last)}});
  }
  upload.complete(size_bytes);
}

}  // namespace icekeel::io
