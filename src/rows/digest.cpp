#include "rows/digest.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>

#include <bit>
#include <map>

#include "base/hash.h"
#include "rows/arrow_status.h"
#include "rows/mixing.h"
#include "rows/nested.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

__extension__ using Wide = unsigned __int128;
using Hashes = std::vector<Hash128>;

template <typename Plain>
Hash128 bits_to_mix(Plain value) {
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    return hash128(value);
  } else if constexpr (std::is_same_v<Plain, Hash128>) {
    return value;
  } else if constexpr (std::is_same_v<Plain, Int128>) {
    return {static_cast<std::uint64_t>(value >> 64), static_cast<std::uint64_t>(value)};
  } else if constexpr (std::is_same_v<Plain, double>) {
    // Other writers collapse all NaNs into one.
    return {0, std::isnan(value) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(value)};
  } else {
    return {0, static_cast<std::uint64_t>(value)};
  }
}

/// The batches of a column chunk share its dictionary, so each thread keeps the hashes of those that are
/// still in use.
const Hashes& hashes_of_entries(const std::shared_ptr<arrow::ArrayData>& dictionary) {
  thread_local std::map<std::weak_ptr<arrow::ArrayData>, Hashes, std::owner_less<>> known;
  if (const auto found = known.find(dictionary); found != known.end()) return found->second;
  std::erase_if(known, [](const auto& old) { return old.first.expired(); });
  const auto entries = std::static_pointer_cast<arrow::BinaryArray>(arrow::MakeArray(dictionary));
  Hashes hashes(entries->length());
  for (std::int64_t i = 0; i < entries->length(); ++i) hashes[i] = hash128(entries->GetView(i));
  return known[dictionary] = std::move(hashes);
}

template <typename Get>
void mix_values(std::uint64_t id, const arrow::Array& array, Get get, std::span<Hash128> hashes) {
  with_mix([=, &array](auto mix) {
    visit_valid_rows(array, [=](std::int64_t row) { mix(hashes[row], id, bits_to_mix(get(row))); });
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
  with_mix([id, first, &array, rows = hashes.data(), of_item = items.data(),
            offsets = lists.raw_value_offsets()](auto mix) {
    visit_valid_rows(array, [=](std::int64_t row) {
      mix(rows[row], id, bits_to_mix(offsets[row + 1] - offsets[row]));
      for (std::int64_t i = offsets[row] - first; i < offsets[row + 1] - first; ++i)
        mix(rows[row], id, of_item[i]);
    });
  });
}

void mix_column(int field_id, const Type& type, const arrow::Array& array, Hashes& hashes) {
  // A null mixes nothing in. The id is made odd, since a field id may be zero.
  const std::uint64_t id = (static_cast<std::uint64_t>(field_id) << 1) | 1;
  const std::int64_t rows = array.length();
  if (type.kind == TypeKind::unknown || rows == 0) return;
  if (type.kind == TypeKind::list || type.kind == TypeKind::map) return mix_repeated(id, type, array, hashes);
  if (type.kind == TypeKind::structure || type.kind == TypeKind::variant) {
    mix_values(id, array, [](std::int64_t) { return 0; }, hashes);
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
  const Hashes& of_entry = hashes_of_entries(array.data()->dictionary);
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
  with_mix([all = std::span(hashes)](auto mix) {
    // Two more steps, or the last column would enter a sum almost linearly.
    for (Hash128& hash : all) {
      mix(hash, 2, {});
      mix(hash, 4, {});
    }
  });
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
