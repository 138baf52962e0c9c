#include "io/s3/s3_listing.h"

#include "base/calendar.h"
#include "base/text.h"
#include "io/aws/xml.h"
#include "io/http/http.h"

namespace icekeel::io {
namespace {

[[noreturn]] void refuse(std::string_view why) {
  throw Error(ErrorKind::io, fmt::format("the store's listing {}", why),
              "Check that s3.endpoint is an S3 server.");
}

}  // namespace

S3Page parse_s3_page(std::string_view document, std::string_view prefix) {
  const XmlElement xml = parse_xml(document);
  if (xml.name != "ListBucketResult") refuse("is not S3's");
  const bool is_escaped = xml.text_of("EncodingType") == "url";
  S3Page page;
  for (const XmlElement& entry : xml.children) {
    const bool is_folder = entry.name == "CommonPrefixes";
    if (!is_folder && entry.name != "Contents") continue;
    std::string key = entry.text_of(is_folder ? "Prefix" : "Key");
    if (is_escaped) key = url_unescape(replace_all(key, "+", " "));
    if (!key.starts_with(prefix)) refuse(fmt::format("holds {}, which is outside the folder", key));
    page.has_any_key = true;
    ObjectInfo object{.name = key.substr(prefix.size()), .is_folder = is_folder};
    if (is_folder && object.name.ends_with('/')) object.name.pop_back();
    if (object.name.empty() || object.name.ends_with('/')) continue;
    if (!is_folder) {
      // An unknown age must not be read as old, because orphan removal goes by age.
      const auto modified = parse_instant(entry.text_of("LastModified"));
      const auto size = parse_integer(entry.text_of("Size"));
      if (!modified || !size) refuse(fmt::format("has no size or time for {}", key));
      std::tie(object.size_bytes, object.modified_ms) = std::pair(*size, modified->epoch_ms());
    }
    page.objects.push_back(std::move(object));
  }
  if (xml.text_of("IsTruncated") == "true") page.next_token = xml.text_of("NextContinuationToken");
  if (page.next_token == "") refuse("is cut short, and has no token to go on with");
  return page;
}

}  // namespace icekeel::io
