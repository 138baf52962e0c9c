#include "pages/page_header.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/error.h"
#include "pages/varints.h"

namespace icekeel::pages {
namespace {

enum class Wire : std::uint8_t {
  stop,
  yes,
  no,
  byte,
  i16,
  i32,
  i64,
  real,
  binary,
  list,
  set,
  map,
  structure,
  uuid
};

constexpr int max_header_depth = 16;

[[noreturn]] void fail_garbled_header() {
  fail_invalid("a page's header is garbled");
}

/// Past the end of its bytes it reads zeros, which end every struct, and notes that it was cut short.
struct CompactReader {
  std::string_view rest;
  bool is_cut_short = false;

  void skip_bytes(std::uint64_t count) {
    is_cut_short = is_cut_short || count > rest.size();
    rest.remove_prefix(std::min<std::uint64_t>(count, rest.size()));
  }

  unsigned byte() {
    const unsigned first = rest.empty() ? 0 : static_cast<std::uint8_t>(rest.front());
    skip_bytes(1);
    return first;
  }

  std::uint64_t varint() {
    const auto number = take_varint(rest);
    is_cut_short = is_cut_short || !number;
    return number.value_or(0);
  }

  std::int32_t integer(Wire type) {
    if (type != Wire::i32) fail_garbled_header();
    const auto zigzag = static_cast<std::uint32_t>(varint());
    return static_cast<std::int32_t>((zigzag >> 1) ^ (0U - (zigzag & 1)));
  }

  /// Calls `read(id, type)` for each field of a struct, and skips the field if that returns false.
  template <typename Read>
  void fields(int depth, Read read) {
    std::int64_t id = 0;
    for (unsigned head = byte(); head != 0; head = byte()) {
      const auto type = static_cast<Wire>(head & 15);
      id = head >> 4 != 0 ? id + (head >> 4) : integer(Wire::i32);
      if (!read(id, type) && type != Wire::yes && type != Wire::no) skip(type, depth + 1);
    }
  }

  void skip(Wire type, int depth) {
    if (depth > max_header_depth) fail_garbled_header();
    switch (type) {
      case Wire::yes:
      case Wire::no:
      case Wire::byte: return skip_bytes(1);
      case Wire::i16:
      case Wire::i32:
      case Wire::i64: varint(); return;
      case Wire::real: return skip_bytes(8);
      case Wire::uuid: return skip_bytes(16);
      case Wire::binary: return skip_bytes(varint());
      case Wire::structure: return fields(depth, [](std::int64_t, Wire) { return false; });
      case Wire::list:
      case Wire::set: {
        const unsigned head = byte();
        for (std::uint64_t left = head >> 4 == 15 ? varint() : head >> 4; left > 0 && !is_cut_short; --left)
          skip(static_cast<Wire>(head & 15), depth + 1);
        return;
      }
      case Wire::map: {
        std::uint64_t left = varint();
        for (const unsigned types = left > 0 ? byte() : 0; left > 0 && !is_cut_short; --left) {
          skip(static_cast<Wire>(types >> 4), depth + 1);
          skip(static_cast<Wire>(types & 15), depth + 1);
        }
        return;
      }
      default: fail_garbled_header();
    }
  }
};

/// The id of PageHeader's field that holds the struct for this type of page, or else zero.
constexpr int details_id(PageType type) {
  return type == PageType::data ? 5 : type == PageType::dictionary ? 7 : type == PageType::data_v2 ? 8 : 0;
}

/// Calls `visit` with the header's integers that the struct for its type holds, in the order of their ids
/// from 1.
template <typename Header, typename Visit>
void visit_details(Header& header, Visit visit) {
  if (header.type == PageType::dictionary) return visit(header.values, header.encoding);
  if (header.type == PageType::data)
    return visit(header.values, header.encoding, header.definition_encoding, header.repetition_encoding);
  visit(header.values, header.nulls, header.rows, header.encoding, header.definition_bytes,
        header.repetition_bytes);
}

void read_details(CompactReader& reader, PageHeader& header) {
  constexpr int is_compressed_id = 7;
  reader.fields(1, [&](std::int64_t id, Wire type) {
    if (header.type == PageType::data_v2 && id == is_compressed_id) header.is_compressed = type != Wire::no;
    bool is_read = false;
    visit_details(header, [&]<typename... Members>(Members&... members) {
      std::int64_t next = 0;
      is_read = ((++next == id && (members = static_cast<Members>(reader.integer(type)), true)) || ...);
    });
    return is_read;
  });
}

void append_field_head(std::string& bytes, int id_step, Wire type) {
  bytes += static_cast<char>((id_step << 4) | std::to_underlying(type));
}

template <typename Integer>
void append_next_integer(std::string& bytes, Integer integer) {
  const auto number = static_cast<std::int32_t>(integer);
  append_field_head(bytes, 1, Wire::i32);
  append_varint(bytes, (static_cast<std::uint32_t>(number) << 1) ^ static_cast<std::uint32_t>(number >> 31));
}

}  // namespace

std::optional<PageHeader> take_page_header(std::string_view& bytes) {
  CompactReader reader{bytes};
  PageHeader header;
  bool has_details = false;
  reader.fields(0, [&](std::int64_t id, Wire type) {
    switch (id) {
      case 1: header.type = static_cast<PageType>(reader.integer(type)); return true;
      case 2: header.uncompressed_bytes = reader.integer(type); return true;
      case 3: header.compressed_bytes = reader.integer(type); return true;
      case 4: header.crc = static_cast<std::uint32_t>(reader.integer(type)); return true;
      default:
        if (id != details_id(header.type) || type != Wire::structure) return false;
        read_details(reader, header);
        has_details = true;
        return true;
    }
  });
  if (reader.is_cut_short) return std::nullopt;
  const std::int64_t level_bytes = std::int64_t{header.definition_bytes} + header.repetition_bytes;
  if ((!has_details && details_id(header.type) != 0) ||
      std::min({header.values, header.definition_bytes, header.repetition_bytes}) < 0 ||
      level_bytes > std::min(header.compressed_bytes, header.uncompressed_bytes))
    fail_garbled_header();
  bytes = reader.rest;
  return header;
}

void append_page_header(std::string& bytes, const PageHeader& header) {
  append_next_integer(bytes, header.type);
  append_next_integer(bytes, header.uncompressed_bytes);
  append_next_integer(bytes, header.compressed_bytes);
  if (header.crc) append_next_integer(bytes, *header.crc);
  append_field_head(bytes, details_id(header.type) - (header.crc ? 4 : 3), Wire::structure);
  visit_details(header, [&](auto... members) { (append_next_integer(bytes, members), ...); });
  if (header.type == PageType::data_v2)
    append_field_head(bytes, 1, header.is_compressed ? Wire::yes : Wire::no);
  bytes.append(2, '\0');
}

}  // namespace icekeel::pages
