#include "format/statistics/puffin.h"

#include "base/bytes.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/units.h"
#include "format/compression.h"

namespace icekeel::inline format {

std::string PuffinBlob::contents() const {
  constexpr std::size_t max_blob_bytes = 64 * mib;
  const auto codec = optional_text_at(*description, "compression-codec");
  if (!codec) return bytes;
  if (codec != "zstd")
    throw Error(ErrorKind::unsupported, fmt::format("a blob is compressed with {}", *codec));
  return std::string(Inflater().inflate(Codec::zstd, bytes, max_blob_bytes));
}

std::string puffin_footer(const Json& blobs) {
  const std::string payload = to_text({{"blobs", blobs}, {"properties", {{"created-by", "icekeel"}}}});
  std::string footer = std::string(puffin_magic) + payload;
  append(footer, static_cast<std::int32_t>(payload.size()));
  append(footer, std::uint32_t{0});  // No flags: the payload is not compressed.
  return footer += puffin_magic;
}

std::vector<PuffinBlob> parse_puffin(std::string_view file) {
  constexpr std::size_t tail_bytes = 12;
  const std::size_t fixed_bytes = (2 * puffin_magic.size()) + tail_bytes;
  if (file.size() < fixed_bytes || !file.starts_with(puffin_magic) || !file.ends_with(puffin_magic))
    fail_invalid("it is not a Puffin file");
  ByteReader tail(file.substr(file.size() - tail_bytes));
  const std::size_t payload_bytes = tail.take<std::uint32_t>();
  if (tail.take<std::uint32_t>() != 0) throw Error(ErrorKind::unsupported, "its footer is compressed");
  if (payload_bytes > file.size() - fixed_bytes) fail_invalid("its footer is longer than the file");
  const Json footer =
      parse_bounded_json(file.substr(file.size() - tail_bytes - payload_bytes, payload_bytes));

  std::vector<PuffinBlob> blobs;
  std::int64_t unclaimed = std::ssize(file);
  for (Json description : list_at(footer, "blobs")) {
    const std::int64_t offset = number_at(description, "offset");
    const std::int64_t length = number_at(description, "length");
    unclaimed -= length;
    if (offset + length > std::ssize(file) || unclaimed < 0)
      fail_invalid("a blob runs past the end of the file");
    description.erase("offset");
    description.erase("length");
    blobs.push_back({std::move(description), std::string(file.substr(offset, length))});
  }
  return blobs;
}

EncodedStatistics encode_statistics(const std::vector<PuffinBlob>& blobs, std::int64_t snapshot_id,
                                    const std::string& path) {
  std::string bytes(puffin_magic);
  Json in_footer = Json::array();
  Json in_metadata = Json::array();
  for (const PuffinBlob& blob : blobs) {
    in_metadata.emplace_back(*blob.description).erase("compression-codec");
    in_footer.emplace_back(*blob.description)
        .update({{"offset", bytes.size()}, {"length", blob.bytes.size()}});
    bytes += blob.bytes;
  }
  const std::string footer = puffin_footer(in_footer);
  bytes += footer;
  const Json entry = {{"snapshot-id", snapshot_id},
                      {"statistics-path", path},
                      {"file-size-in-bytes", bytes.size()},
                      {"file-footer-size-in-bytes", footer.size()},
                      {"blob-metadata", std::move(in_metadata)}};
  const std::int64_t size_bytes = std::ssize(bytes);
  return {std::move(bytes), {snapshot_id, path, size_bytes, entry.dump()}};
}

}  // namespace icekeel::inline format
