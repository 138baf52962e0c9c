#include "format/avro/writer.h"

#include <array>
#include <utility>

#include "base/bytes.h"
#include "base/hash.h"
#include "format/avro/encoder.h"

namespace icekeel::inline format::avro {
namespace {

constexpr std::size_t block_bytes = 64'000;
/// In the order of Codec.
constexpr std::array<std::string_view, 4> codec_names = {"null", "deflate", "snappy", "zstandard"};

}  // namespace

Writer::Writer(std::string_view schema_json, Properties metadata, Codec codec)
    : codec_(codec), file_("Obj\x01") {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] = codec_names.at(std::to_underlying(codec));
  put_items(file_, metadata, [](std::string& out, const auto& entry) {
    put_bytes(out, entry.first);
    put_bytes(out, entry.second);
  });
  leave_room_for_marker();
}

void Writer::leave_room_for_marker() {
  marker_offsets_.push_back(file_.size());
  file_.append(sizeof(Hash128), '\0');
}

void Writer::add(std::string_view record) {
  block_ += record;
  ++block_records_;
  if (block_.size() >= block_bytes) end_block();
}

void Writer::end_block() {
  if (block_records_ == 0) return;
  put_long(file_, std::exchange(block_records_, 0));
  put_bytes(file_, compress_block(codec_, block_));
  leave_room_for_marker();
  block_.clear();
}

std::string Writer::finish() {
  end_block();
  // A sync marker only has to be unlikely to occur in its file, which is true of the file's own hash.
  std::string marker;
  append(marker, hash128(file_));
  for (const std::size_t offset : marker_offsets_) file_.replace(offset, marker.size(), marker);
  return std::move(file_);
}

}  // namespace icekeel::inline format::avro
