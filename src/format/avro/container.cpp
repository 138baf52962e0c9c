#include "format/avro/container.h"

#include <algorithm>

#include "base/limits.h"

namespace icekeel::inline format::avro {
namespace {

constexpr std::string_view magic = "Obj\x01";
constexpr std::size_t sync_marker_bytes = 16;

Codec parse_codec(std::string_view name) {
  if (name == "null" || name == "uncompressed") return Codec::none;
  if (name == "deflate") return Codec::deflate;
  if (name == "snappy") return Codec::snappy;
  if (name == "zstandard" || name == "zstd") return Codec::zstd;
  throw Error(ErrorKind::unsupported, fmt::format("the Avro codec '{}' is not supported", name.substr(0, 40)),
              "icekeel reads the codecs that Iceberg writes: deflate, zstandard, snappy and none.");
}

}  // namespace

Container::Container(std::string_view file)
    : cursor_(file),
      allowance_bytes_(
          std::max(limits::ordinary_inflated_bytes, file.size() * limits::avro_inflation_ratio)) {
  if (file.empty()) fail_invalid("the file is empty");
  if (file.starts_with("AGS1")) {
    throw Error(ErrorKind::unsupported, "the file is encrypted", "icekeel does not read encrypted tables.");
  }
  if (!file.starts_with(magic)) fail_invalid("not an Avro file: it does not start with Avro's magic bytes");
  cursor_.read_fixed(magic.size());
  with_context("the file's Avro header", [&] {
    for (ItemBlock block = read_item_block(cursor_); block.count > 0; block = read_item_block(cursor_)) {
      for (std::size_t i = 0; i < block.count; ++i) {
        std::string key(cursor_.read_bytes());
        metadata_.insert_or_assign(std::move(key), std::string(cursor_.read_bytes()));
      }
    }
    sync_marker_ = cursor_.read_fixed(sync_marker_bytes);
  });
  codec_ = parse_codec(find_property(metadata_, "avro.codec").value_or("null"));
}

std::string_view Container::schema_json() const {
  if (const auto schema = find_property(metadata_, "avro.schema")) return *schema;
  fail_invalid("the file's Avro header has no schema");
}

void Container::continue_with(std::string_view blocks) {
  cursor_ = Cursor(blocks);
  allowance_bytes_ = limits::avro_block_bytes;
}

std::optional<Container::Block> Container::next_block() {
  if (cursor_.remaining() == 0) return std::nullopt;
  const std::int64_t records = cursor_.read_long();
  const std::int64_t length = cursor_.read_long();
  if (records < 0 || length < 0) fail_invalid("a block is garbled: its count or length is negative");
  if (static_cast<std::size_t>(length) + sync_marker_bytes > cursor_.remaining()) {
    fail_invalid(
        "a block claims a length of {} bytes and only {} remain; the file is cut short or the length is "
        "wrong",
        length, cursor_.remaining() - std::min(cursor_.remaining(), sync_marker_bytes));
  }
  const std::string_view stored = cursor_.read_fixed(static_cast<std::size_t>(length));
  if (cursor_.read_fixed(sync_marker_bytes) != sync_marker_) {
    fail_invalid("a block is garbled: it does not end with the file's sync marker");
  }
  if (records == 0 && stored.empty()) return Block{};
  const std::string_view bytes =
      inflater_.inflate(codec_, stored, std::min(allowance_bytes_, limits::avro_block_bytes));
  allowance_bytes_ -= bytes.size();
  return Block{static_cast<std::size_t>(records), bytes};
}

}  // namespace icekeel::inline format::avro
