#include "rows/read/parquet/decode/levels.h"

#include <arrow/buffer.h>
#include <arrow/util/bitmap_ops.h>

#include <cstring>

#include "base/error.h"
#include "base/vectorised.h"
#include "rows/arrow_status.h"

namespace icekeel::rows {
namespace {

Outline with_validity(std::vector<std::uint8_t> is_valid) {
  Outline outline{.length = std::ssize(is_valid)};
  BufferPtr bits = bitmap_of(std::move(is_valid));
  outline.nulls = outline.length - arrow::internal::CountSetBits(bits->data(), 0, outline.length);
  if (outline.nulls > 0) outline.validity = std::move(bits);
  return outline;
}

}  // namespace

BufferPtr bitmap_of(std::vector<std::uint8_t> flags) {
  const std::size_t bytes = (flags.size() + 63) / 64 * 8;
  flags.resize(8 * bytes);
  BufferPtr bitmap = checked(arrow::AllocateBuffer(static_cast<std::int64_t>(bytes)));
  std::uint8_t* const bits = bitmap->mutable_data();
  const std::uint8_t* const first = flags.data();
  for (std::size_t i = 0; i < bytes; ++i) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, first + (8 * i), sizeof eight);
    // The product has the low bit of each byte in its top byte.
    bits[i] = static_cast<std::uint8_t>((eight * 0x0102040810204080) >> 56);
  }
  return bitmap;
}

Outline outline_of(const ReadLevels& levels, const LevelInfo& field) {
  if (levels.definition.empty()) return {.length = levels.slots};
  std::vector<std::uint8_t> is_valid;
  is_valid.reserve(levels.slots + 64);
  is_valid.resize(levels.slots);
  std::uint8_t* const flags = is_valid.data();
  const std::uint32_t* const definition = levels.definition.data();
  const std::uint32_t* const repetition = levels.repetition.data();
  const std::int64_t slots = levels.slots;
  const std::uint32_t defined = field.def_level;
  if (levels.repetition.empty()) {
    vectorised([=] {
      for (std::int64_t i = 0; i < slots; ++i) flags[i] = definition[i] >= defined ? 1 : 0;
    });
    return with_validity(std::move(is_valid));
  }
  const std::uint32_t in_list = field.repeated_ancestor_def_level;
  const std::uint32_t depth = field.rep_level;
  std::size_t length = 0;
  for (std::int64_t i = 0; i < slots; ++i) {
    flags[length] = definition[i] >= defined ? 1 : 0;
    length +=
        static_cast<std::size_t>(definition[i] >= in_list) & static_cast<std::size_t>(repetition[i] <= depth);
  }
  is_valid.resize(length);
  return with_validity(std::move(is_valid));
}

Outline list_outline_of(const ReadLevels& levels, const LevelInfo& list) {
  const std::int64_t slots = levels.slots;
  if (slots >= INT32_MAX) fail_invalid("the lists of some rows have over {} elements", INT32_MAX);
  std::vector<std::uint8_t> is_valid(slots);
  std::vector<std::int32_t> offsets(slots + 1);
  std::uint8_t* const flags = is_valid.data();
  std::int32_t* const starts = offsets.data();
  const std::uint32_t* const definition = levels.definition.data();
  const std::uint32_t* const repetition = levels.repetition.data();
  const std::uint32_t has_element = list.def_level;
  const std::uint32_t in_outer_list = list.repeated_ancestor_def_level;
  const std::uint32_t depth = list.rep_level;
  std::size_t length = 0;
  std::int32_t elements = 0;
  // A slot can continue a list only if both it and the slot before are elements of that list.
  bool was_element = false;
  int garbled = 0;
  for (std::int64_t i = 0; i < slots; ++i) {
    const std::uint32_t level = definition[i];
    const std::uint32_t repeated_at = repetition[i];
    flags[length] = level + 1 >= has_element ? 1 : 0;
    starts[length] = elements;
    length +=
        static_cast<std::size_t>(level >= in_outer_list) & static_cast<std::size_t>(repeated_at < depth);
    elements += static_cast<int>(level >= has_element) & static_cast<int>(repeated_at <= depth);
    garbled |= static_cast<int>(repeated_at >= depth) &
               (static_cast<int>(level < has_element) | static_cast<int>(!was_element));
    was_element = level >= has_element;
  }
  if (garbled != 0) fail_invalid("a list has garbled levels");
  is_valid.resize(length);
  offsets.resize(length + 1);
  offsets.back() = elements;
  Outline outline = with_validity(std::move(is_valid));
  outline.offsets = arrow::Buffer::FromVector(std::move(offsets));
  return outline;
}

}  // namespace icekeel::rows
