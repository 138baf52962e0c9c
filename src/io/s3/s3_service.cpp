#include "io/s3/s3_service.h"

#include <curl/curl.h>

#include <algorithm>
#include <set>

#include "base/mutex.h"
#include "base/random.h"
#include "base/text.h"
#include "io/location.h"
#include "io/s3/s3_keys.h"
#include "io/s3/s3_listing.h"
#include "io/s3/s3_removal.h"
#include "io/s3/s3_upload.h"

namespace icekeel::io {
namespace {

constexpr std::int64_t largest_single_copy_bytes = 5 * gib;
constexpr const char* deletes_are_disabled = "the catalog's settings have s3.delete-enabled=false";

Error refusal_to_delete() {
  return {ErrorKind::unsupported, deletes_are_disabled,
          "Remove that setting, in the catalog if it comes from there."};
}

/// From "bytes 0-99/1234". A server may also ignore the range, and send everything.
FetchedRange range_in(S3Reply reply, std::optional<std::int64_t> offset, std::int64_t length) {
  FetchedRange range{.bytes = std::move(reply.body)};
  range.object_bytes = std::ssize(range.bytes);
  if (reply.status == 206) {
    const std::string text(find_property(reply.headers, "content-range").value_or(""));
    const std::vector<std::string> parts = split(replace_all(replace_all(text, "-", " "), "/", " "), ' ');
    range.offset = parts.size() == 4 ? parse_integer(parts[1]).value_or(-1) : -1;
    range.object_bytes = parts.size() == 4 ? parse_integer(parts[3]).value_or(-1) : -1;
  }
  const std::int64_t first = offset.value_or(std::max<std::int64_t>(range.object_bytes - length, 0));
  const std::int64_t wanted = std::min(length, range.object_bytes - first);
  if (range.offset < 0 || range.offset > first || wanted < 0 ||
      std::ssize(range.bytes) - wanted < first - range.offset)
    throw Error(ErrorKind::io, "the store sent a different byte range than was requested");
  range.bytes.erase(0, first - std::exchange(range.offset, first));
  range.bytes.resize(wanted);
  return range;
}

class S3Service final : public ObjectService {
 public:
  explicit S3Service(const StoreSettings& settings)
      : client_(std::make_shared<S3Client>(settings)),
        is_delete_enabled_(lowercase(find_property(settings.properties, "s3.delete-enabled").value_or("")) !=
                           "false") {}

  FetchedRange get(std::string_view location, std::optional<std::int64_t> offset,
                   std::int64_t length) const override {
    const std::string range =
        offset ? fmt::format("bytes={}-{}", *offset, *offset + length - 1) : fmt::format("bytes=-{}", length);
    const S3Request request{.action = "s3:GetObject",
                            .location = location,
                            .headers = {{"range", range}},
                            .max_reply_bytes = gib};
    S3Reply reply = client_->send(request);
    // An empty object has no valid range.
    if (reply.status == 416 && offset.value_or(0) == 0) return {};
    if (!reply.is_done()) throw s3_error(request, reply);
    seen_keys_.note(location, encryption_in(reply.headers));
    return range_in(std::move(reply), offset, length);
  }

  std::optional<ObjectInfo> head(std::string_view location) const override {
    const S3Request request{.action = "s3:GetObject", .method = "HEAD", .location = location};
    const S3Reply reply = client_->send(request);
    if (reply.is_missing()) return std::nullopt;
    if (reply.status == 403) {
      // Only a response body distinguishes a wrong access key from a missing permission.
      const S3Request again{
          .action = request.action, .location = location, .headers = {{"range", "bytes=0-0"}}};
      if (const S3Reply explained = client_->send(again); explained.status == 403)
        throw s3_error(again, explained);
    }
    if (!reply.is_done()) throw s3_error(request, reply);
    const auto size = find_property(reply.headers, "content-length").and_then(parse_integer);
    const std::time_t modified = curl_getdate(
        std::string(find_property(reply.headers, "last-modified").value_or("")).c_str(), nullptr);
    if (!size || modified < 0) throw Error(ErrorKind::io, "the store gives no size or time for the file");
    return ObjectInfo{
        .name = std::string(base_name(location)), .size_bytes = *size, .modified_ms = modified * second_ms};
  }

  bool has_folder(std::string_view folder) const override {
    const S3Page page = list_page(folder, {{"max-keys", "1"}});
    return page.has_any_key || page.next_token || parse_s3_location(folder).key.empty();
  }

  std::vector<ObjectInfo> list(std::string_view folder) const override {
    return list_first(folder, SIZE_MAX);
  }

  std::vector<ObjectInfo> list_first(std::string_view folder, std::size_t enough) const override {
    std::vector<ObjectInfo> objects;
    for (Properties query = {{"delimiter", "/"}};;) {
      S3Page page = list_page(folder, query);
      objects.append_range(std::move(page.objects));
      if (!page.next_token || objects.size() > enough) return objects;
      if (std::exchange(query["continuation-token"], *page.next_token) == page.next_token)
        throw Error(ErrorKind::io, "the store lists the same page again and again");
    }
  }

  std::optional<std::vector<ObjectInfo>> list_few(std::string_view folder) const override {
    S3Page page = list_page(folder, {});
    return page.next_token ? std::nullopt : std::optional(std::move(page.objects));
  }

  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return start_s3_upload(client_, std::string(location), client_->new_object_headers());
  }

  KmsKey kms_key_of(std::string_view location) const override {
    const auto seen = seen_keys_.find(location);
    const KmsKey key = seen ? *seen : encryption_of(location);
    return key.empty() ? KmsKey() : key;
  }

  std::unique_ptr<OutputFile> create_encrypted(std::string_view location, const KmsKey& key) const override {
    const HttpHeaders& configured = client_->new_object_headers();
    return start_s3_upload(client_, std::string(location),
                           names_kms_key(configured) ? configured : with_encryption(configured, key));
  }
  void put(std::string_view location, std::string_view bytes) const override {
    put_s3_object(*client_, location, bytes, client_->new_object_headers());
  }

  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    check_obeys_conditions(location);
    if (put_conditionally(location, bytes)) return true;
    // The existing object may come from our own earlier attempt, whose response was lost.
    return get(location, 0, std::ssize(bytes) + 1).bytes == bytes;
  }

  bool copy(std::string_view from, std::string_view to) const override {
    // A copy is the first half of a move.
    if (!is_delete_enabled_) throw refusal_to_delete();
    // S3 would give the copy the bucket's default encryption, whatever the original has.
    const HttpHeaders headers = with_encryption(client_->new_object_headers(), encryption_of(from));
    S3Request request{
        .action = "s3:GetObject and s3:PutObject", .method = "PUT", .location = to, .headers = headers};
    request.headers["x-amz-copy-source"] = s3_copy_source(from);
    request.headers.erase("x-amz-tagging");
    S3Reply reply = client_->send(request);
    // Copying an object's tags takes two more permissions, which catalogs do not vend. Tags can control
    // access and lifecycle, so they are given up only for those that the user has configured.
    if (reply.status == 403 && headers.contains("x-amz-tagging")) {
      request.headers.insert_range(headers);
      request.headers["x-amz-tagging-directive"] = "REPLACE";
      reply = client_->send(request);
    } else if (reply.code == "AccessDenied") {
      Error error = s3_error(request, reply);
      error.set_next_step(error.next_step() +
                          " A file with tags also needs s3:GetObjectTagging and s3:PutObjectTagging; or set "
                          "s3.write.tags.KEY to replace its tags.");
      throw std::move(error);
    }
    if (reply.is_done() && parse_xml(reply.body).name == "CopyObjectResult") return true;
    if (reply.is_missing()) return false;
    const auto source = reply.status == 400 ? head(from) : std::nullopt;
    if (!source || source->size_bytes <= largest_single_copy_bytes) throw s3_error(request, reply);
    copy_s3_parts(*client_, from, to, source->size_bytes, headers);
    return true;
  }

  std::vector<std::optional<Error>> remove(std::span<const std::string> locations) const override {
    if (!is_delete_enabled_) return {locations.size(), refusal_to_delete()};
    return remove_s3_objects(*client_, locations);
  }

  std::optional<bool> keeps_versions(std::string_view location) const override {
    const S3Reply reply = client_->send({.action = "s3:GetBucketVersioning",
                                         .location = location,
                                         .is_for_bucket = true,
                                         .query = {{"versioning", ""}}});
    return reply.is_done() ? std::optional(parse_xml(reply.body).text_of("Status") == "Enabled")
                           : std::nullopt;
  }

  Restrictions restrictions(std::string_view folder) const override {
    if (parse_s3_location(folder).bucket.ends_with("--table-s3")) {
      const std::string reason =
          "the table is in S3 Tables, where only the service lists, copies and deletes files";
      return {reason, reason, reason};
    }
    const auto unless_signed = [&](const S3Request& request, std::string_view what) {
      return client_->is_refused_by_signer(request)
                 ? fmt::format("the catalog's remote signer refuses to {}", what)
                 : "";
    };
    const std::string file = child_of(folder, fmt::format("data/{}.parquet", random_uuid()));
    const std::string copy = child_of(folder, fmt::format("_quarantine/{}", base_name(file)));
    return {.listing = unless_signed(list_request(folder, {}), "list the table's files"),
            .copying = unless_signed(
                {.method = "PUT", .location = copy, .headers = {{"x-amz-copy-source", s3_copy_source(file)}}},
                "copy files"),
            .deleting = is_delete_enabled_
                            ? unless_signed({.method = "DELETE", .location = file}, "delete files")
                            : deletes_are_disabled};
  }

 private:
  KmsKey encryption_of(std::string_view location) const {
    const S3Request request{.action = "s3:GetObject", .method = "HEAD", .location = location};
    const S3Reply reply = client_->send(request);
    if (reply.is_missing()) return {};
    if (!reply.is_done()) throw s3_error(request, reply);
    return encryption_in(reply.headers);
  }

  static S3Request list_request(std::string_view folder, Properties query) {
    std::string prefix = parse_s3_location(folder).key;
    if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
    query.insert({{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}});
    return {.action = "s3:ListBucket", .location = folder, .is_for_bucket = true, .query = std::move(query)};
  }

  S3Page list_page(std::string_view folder, Properties query) const {
    const S3Request request = list_request(folder, std::move(query));
    return parse_s3_page(client_->call(request).body, request.query.at("prefix"));
  }

  bool put_conditionally(std::string_view location, std::string_view bytes) const {
    S3Request request{.action = "s3:PutObject",
                      .method = "PUT",
                      .location = location,
                      .headers = client_->new_object_headers(),
                      .body = bytes};
    request.headers["if-none-match"] = "*";
    const S3Reply reply = client_->send(request);
    if (!reply.is_done() && reply.status != 412) throw s3_error(request, reply);
    return reply.is_done();
  }

  /// Some stores accept `If-None-Match` and ignore it, which would let two writers win.
  void check_obeys_conditions(std::string_view location) const {
    const std::string bucket = parse_s3_location(location).bucket;
    const MutexLock lock(mutex_);
    if (obedient_buckets_.contains(bucket)) return;
    // A probe that cannot be deleted has a fixed name, so that a folder never gains more than one.
    const std::string id = is_delete_enabled_ ? random_uuid() : "00000000-0000-4000-8000-000000000000";
    const std::string probe = child_of(parent_of(location), fmt::format(".{}.tmp", id));
    put(probe, "1");
    const bool overwrote = put_conditionally(probe, "2");
    remove(std::array{probe});
    if (overwrote) {
      throw Error(ErrorKind::unsupported,
                  "this store ignores conditional writes, so two writers could overwrite each other",
                  "Keep the table in a catalog: see `icekeel register --help`.");
    }
    obedient_buckets_.insert(bucket);
  }

  std::shared_ptr<const S3Client> client_;
  bool is_delete_enabled_;
  mutable SeenKeys seen_keys_;
  mutable Mutex mutex_;
  mutable std::set<std::string> obedient_buckets_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<const ObjectService> make_s3_service(const StoreSettings& settings) {
  return std::make_shared<S3Service>(settings);
}

}  // namespace icekeel::io
