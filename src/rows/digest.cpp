#include "rows/digest.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>

#include <bit>

#include "base/hash.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

__extension__ using Wide = unsigned __int128;
using Hashes = std::vector<Hash128>;

/// One-to-one in the state for any value, and in the value for any state, so no single change goes unseen.
inline void mix(Hash128& state, std::uint64_t high, std::uint64_t low) {
  const std::uint64_t a = (state.low ^ low) * 0x9e3779b97f4a7c15;
  const std::uint64_t b = ((state.high ^ high) + std::rotl(a, 29)) * 0xc2b2ae3d27d4eb4f;
  state = {b ^ (b >> 31), a + std::rotl(b, 37)};
}

template <typename Plain>
void mix_value(Hash128& state, std::uint64_t id, Plain value) {
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    mix_value(state, id, hash128(value));
  } else if constexpr (std::is_same_v<Plain, Hash128>) {
    mix(state, value.high ^ id, value.low);
  } else if constexpr (std::is_same_v<Plain, Int128>) {
    mix(state, id, static_cast<std::uint64_t>(value >> 64));
    mix(state, id, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<Plain, double>) {
    // A Parquet dictionary collapses all NaNs into one.
    mix(state, id, std::isnan(value) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(value));
  } else {
    mix(state, id, static_cast<std::uint64_t>(value));
  }
}

template <typename Get>
void mix_values(std::uint64_t id, const arrow::Array& array, Get get, std::span<Hash128> hashes) {
  const std::int64_t rows = array.length();
  if (array.null_count() == 0) {
    for (std::int64_t row = 0; row < rows; ++row) mix_value(hashes[row], id, get(row));
    return;
  }
  // Nulls and values are taken in turn, 64 rows at a time, since a branch on each row would often be
  // mispredicted.
  visit_validity_words(array, [&](std::int64_t first, std::uint64_t valid, std::uint64_t null) {
    for (; null != 0; null &= null - 1) mix(hashes[first + std::countr_zero(null)], ~id, 0);
    for (; valid != 0; valid &= valid - 1) {
      const std::int64_t row = first + std::countr_zero(valid);
      mix_value(hashes[row], id, get(row));
    }
  });
}

void mix_column(int field_id, const Type& type, const arrow::Array& array, Hashes& hashes);

void mix_repeated(std::uint64_t id, const Type& type, const arrow::Array& array, Hashes& hashes) {
  const auto& lists = static_cast<const arrow::ListArray&>(array);
  const std::int64_t first = lists.value_offset(0);
  Hashes items(lists.value_offset(lists.length()) - first);
  const std::vector<ArrayPtr> children = repeated_children(array);
  for (std::size_t i = 0; i < children.size(); ++i) {
    mix_column(type.fields[i].id, type.fields[i].type, *children[i]->Slice(first, std::ssize(items)), items);
  }
  for (std::int64_t row = 0; row < lists.length(); ++row) {
    const bool is_null = lists.IsNull(row);
    mix(hashes[row], is_null ? ~id : id, is_null ? 0 : lists.value_length(row));
    for (std::int64_t i = lists.value_offset(row); !is_null && i < lists.value_offset(row + 1); ++i) {
      mix(hashes[row], items[i - first].high, items[i - first].low);
    }
  }
}

void mix_column(int field_id, const Type& type, const arrow::Array& array, Hashes& hashes) {
  const auto id = static_cast<std::uint64_t>(field_id);
  const std::int64_t rows = array.length();
  if (type.kind == TypeKind::unknown || rows == 0) return;
  if (type.kind == TypeKind::list || type.kind == TypeKind::map) return mix_repeated(id, type, array, hashes);
  if (type.kind == TypeKind::structure || type.kind == TypeKind::variant) {
    for (std::int64_t row = 0; row < rows; ++row) mix(hashes[row], array.IsNull(row) ? ~id : id, 0);
    // Flattened, so that whatever lies under a null struct counts as null.
    const std::vector<ArrayPtr> children = checked(static_cast<const arrow::StructArray&>(array).Flatten());
    const Field part{field_id, "", {.kind = TypeKind::binary}};
    for (std::size_t i = 0; i < children.size(); ++i) {
      const Field& child = type.kind == TypeKind::variant ? part : type.fields[i];
      mix_column(child.id, child.type, *children[i], hashes);
    }
    return;
  }
  if (array.type_id() != arrow::Type::DICTIONARY)
    return visit_values(array, [&](auto get) { mix_values(id, array, get, hashes); });
  const arrow::BinaryArray entries(array.data()->dictionary);
  Hashes of_entry(entries.length());
  for (std::int64_t i = 0; i < entries.length(); ++i) of_entry[i] = hash128(entries.GetView(i));
  mix_values(
      id, array,
      [all = of_entry.data(), indices = array.data()->GetValues<std::int32_t>(1)](std::int64_t row) {
        return all[indices[row]];
      },
      hashes);
}

}  // namespace

std::vector<Hash128> hash_rows(const std::vector<Field>& fields, const Batch& batch) {
  Hashes hashes(batch.rows);
  for (std::size_t i = 0; i < fields.size(); ++i)
    mix_column(fields[i].id, fields[i].type, *batch.columns[i], hashes);
  for (Hash128& hash : hashes) {
    // Two more rounds, or the last column would enter a sum almost linearly.
    mix(hash, 1, 0);
    mix(hash, 2, 0);
  }
  return hashes;
}

RowDigest digest_rows(const std::vector<Field>& fields, const Batch& batch) {
  const Hashes hashes = hash_rows(fields, batch);
  RowDigest digest{.rows = batch.rows};
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const Hash128& hash = hashes[row];
    const Wide whole = (Wide{hash.high} << 64) | hash.low;
    digest.sum += whole;
    digest.by_place += whole * static_cast<std::uint64_t>(row);
  }
  return digest;
}

std::string to_hex(const RowDigest& digest) {
  return to_hex(
      Hash128{static_cast<std::uint64_t>(digest.sum >> 64), static_cast<std::uint64_t>(digest.sum)});
}

}  // namespace icekeel::rows
