// The input is an Avro data file, a deletion vector, a name mapping, JSON for a variant, or a variant's
// object.

#include "base/json/json.h"
#include "format/deletes/deletion_vector.h"
#include "format/values/variant_writer.h"
#include "fuzz/fuzz.h"
#include "rows/read/mapping.h"
#include "rows/read/projection.h"
#include "support/memory_store.h"

namespace icekeel {
namespace {

/// A type that the field may well have, so that its values are decoded and converted.
Field guess_field(const rows::StoredField& stored, std::size_t& choice) {
  Field field{stored.id.value_or(0), stored.name};
  for (const rows::StoredField& child : stored.children)
    field.type.fields.push_back(guess_field(child, choice));
  constexpr std::array nested = {TypeKind::unknown, TypeKind::structure, TypeKind::list, TypeKind::map};
  constexpr std::array leaves = {TypeKind::int64, TypeKind::string, TypeKind::timestamp, TypeKind::decimal,
                                 TypeKind::uuid};
  field.type.kind = stored.shape == rows::StoredShape::primitive
                        ? leaves.at(choice++ % leaves.size())
                        : nested.at(std::to_underlying(stored.shape));
  field.type.precision = 38;
  return field;
}

void read_avro_rows(std::string_view input) {
  MemoryStore store;
  store.files["f"] = input;
  const auto file = rows::open_avro(store.open("f"));
  std::vector<Field> fields;
  std::size_t choice = input.size();
  for (const rows::StoredField& stored : file->fields()) fields.push_back(guess_field(stored, choice));
  const auto sources = rows::find_sources(fields, file->fields(), {});
  file->start({}, {});
  for (int batch = 0; batch < 4; ++batch) {
    if (const auto rows = file->next()) rows::project(sources, file->fields(), rows->batch);
  }
}

}  // namespace

void fuzz(std::string_view input) {
  try_reading([&] { read_avro_rows(input); });
  try_reading([&] { decode_deletion_vector(input); });
  try_reading([&] { Positions::parse(input).between(0, 100'000); });
  try_reading(
      [&] { rows::name_rules({.properties = {{"schema.name-mapping.default", std::string(input)}}}); });
  try_reading([&] { variant_members(input); });
  const EncodedVariant variant = variant_from_json(input);
  variant_to_json(variant.metadata, variant.value);
}

}  // namespace icekeel
