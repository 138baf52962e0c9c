#include "format/deletes/deletion_vector.h"

#include <libdeflate.h>

#include "base/bytes.h"
#include "base/json/json.h"
#include "format/metadata_columns.h"
#include "format/statistics/puffin.h"

namespace icekeel::inline format {
namespace {

constexpr std::string_view vector_magic = "\xd1\xd3\x39\x64";

std::uint32_t checksum(std::string_view bytes) {
  return libdeflate_crc32(0, std::to_address(bytes.begin()), bytes.size());
}

}  // namespace

std::string encode_deletion_vector(const Positions& positions) {
  const std::string body = std::string(vector_magic) + positions.serialize();
  if (!std::in_range<std::int32_t>(body.size())) fail_invalid("a deletion vector would be over 2 GiB");
  std::string blob;
  append(blob, std::byteswap(static_cast<std::uint32_t>(body.size())));
  blob += body;
  append(blob, std::byteswap(checksum(body)));
  return blob;
}

Positions decode_deletion_vector(std::string_view blob) {
  ByteReader reader(blob);
  const std::string_view body = reader.take(std::byteswap(reader.take<std::uint32_t>()));
  if (!body.starts_with(vector_magic))
    fail_invalid("the deletion vector does not start with the expected magic bytes");
  if (std::byteswap(reader.take<std::uint32_t>()) != checksum(body))
    fail_invalid("the deletion vector's checksum is wrong");
  if (!reader.at_end()) fail_invalid("the deletion vector is shorter than its manifest says");
  return Positions::parse(body.substr(vector_magic.size()));
}

std::string vectors_footer(std::span<const ContentFile> vectors) {
  Json blobs = Json::array();
  for (const ContentFile& vector : vectors) {
    // The snapshot and its sequence number are not known until the commit.
    blobs.push_back({{"type", "deletion-vector-v1"},
                     {"fields", {row_position_id}},
                     {"snapshot-id", -1},
                     {"sequence-number", -1},
                     {"offset", vector.content_offset.value()},
                     {"length", vector.content_size_bytes.value()},
                     {"properties",
                      {{"referenced-data-file", vector.referenced_data_file.value()},
                       {"cardinality", std::to_string(vector.record_count)}}}});
  }
  return puffin_footer(blobs);
}

}  // namespace icekeel::inline format
