#include "rows/read/avro/avro_rows.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/buffer_builder.h>

#include <ranges>

#include "base/text.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::rows {

using avro::Kind;
using avro::Node;

/// Reads one field, and keeps its values if it is wanted.
struct AvroRows::Decoder {
  /// As declared, perhaps a union with null; and the type within.
  const Node* declared = nullptr;
  const Node* node = nullptr;
  const StoredField* field = nullptr;
  std::vector<Decoder> children;
  /// Set for a wanted primitive.
  std::unique_ptr<arrow::ArrayBuilder> values;
  /// Used for a wanted struct, list or map.
  arrow::TypedBufferBuilder<bool> validity;
  std::vector<std::int32_t> offsets = {0};
};

namespace {

using Decoder = AvroRows::Decoder;

const Node& without_null(const avro::Member& member) {
  const Node& node = *member.type;
  if (node.kind != Kind::choice) return node;
  const Node* found = nullptr;
  for (const avro::Member& branch : node.members) {
    if (branch.type->kind == Kind::null) continue;
    if (found != nullptr || branch.type->kind == Kind::choice) {
      throw Error(ErrorKind::unsupported,
                  "the file has an Avro union of several types, which Iceberg does not allow");
    }
    found = branch.type.get();
  }
  if (node.members.empty()) fail_invalid("the file has an empty Avro union");
  return found != nullptr ? *found : *node.members[0].type;
}

const Node& item_of(const Node& node) {
  return *node.members.at(0).type;
}

bool is_array_of_pairs(const Node& node) {
  return node.kind == Kind::array && node.logical_type == "map" && item_of(node).kind == Kind::record &&
         item_of(node).members.size() == 2;
}

std::vector<avro::Member> children_of(const Node& node) {
  static const auto string_key = std::make_shared<const Node>(Node{.kind = Kind::string});
  if (node.kind == Kind::map) return {{.type = string_key}, node.members.at(0)};
  return is_array_of_pairs(node) ? item_of(node).members : node.members;
}

StoredField describe_field(const avro::Member& member) {
  const Node& node = without_null(member);
  StoredField field{.name = member.name, .id = member.id};
  if (node.kind == Kind::record) field.shape = StoredShape::structure;
  if (node.kind == Kind::array) field.shape = StoredShape::list;
  if (node.kind == Kind::map || is_array_of_pairs(node)) field.shape = StoredShape::map;
  for (const avro::Member& child : children_of(node)) field.children.push_back(describe_field(child));
  return field;
}

TypeKind kind_of(const Node& node, std::string_view name) {
  const std::string& logical = node.logical_type;
  if (logical == "decimal") return TypeKind::decimal;
  if (logical == "date") return TypeKind::date;
  if (logical == "timestamp-millis" || logical == "timestamp-micros") return TypeKind::timestamptz;
  if (logical.contains("time"))
    fail_invalid("column '{}' is an Avro {}, which other engines refuse or misread", name, logical);
  switch (node.kind) {
    case Kind::boolean: return TypeKind::boolean;
    case Kind::int32: return TypeKind::int32;
    case Kind::int64: return TypeKind::int64;
    case Kind::float32: return TypeKind::float32;
    case Kind::float64: return TypeKind::float64;
    case Kind::bytes: return TypeKind::binary;
    case Kind::string: return TypeKind::string;
    case Kind::record: return TypeKind::structure;
    case Kind::array: return is_array_of_pairs(node) ? TypeKind::map : TypeKind::list;
    case Kind::map: return TypeKind::map;
    default:
      fail_invalid("column '{}' is an Avro enum, fixed or null, which other engines refuse or misread", name);
  }
}

Field column_of(const avro::Member& member) {
  const Node& node = without_null(member);
  Field field{.id = member.id.value_or(-1),
              .name = member.name,
              .type = {.kind = kind_of(node, member.name), .precision = node.precision, .scale = node.scale}};
  for (const avro::Member& child : children_of(node)) field.type.fields.push_back(column_of(child));
  name_children(field.type);
  return field;
}

bool is_wanted_as(const StoredField& field, TypeKind kind) {
  return field.wanted_as != nullptr && field.wanted_as->kind == kind;
}

std::shared_ptr<arrow::DataType> stored_type(const Node& node, const StoredField& field) {
  const std::string& logical = node.logical_type;
  const auto unit = logical.ends_with("-millis")   ? arrow::TimeUnit::MILLI
                    : logical.ends_with("-micros") ? arrow::TimeUnit::MICRO
                                                   : arrow::TimeUnit::NANO;
  switch (node.kind) {
    case Kind::null: return arrow::null();
    case Kind::boolean: return arrow::boolean();
    case Kind::int32:
      return logical == "date"          ? arrow::date32()
             : logical == "time-millis" ? arrow::time32(unit)
                                        : arrow::int32();
    case Kind::int64:
      if (logical.contains("timestamp-")) return arrow::timestamp(unit);
      return logical == "time-micros" ? arrow::time64(unit) : arrow::int64();
    case Kind::float32: return arrow::float32();
    case Kind::float64: return arrow::float64();
    case Kind::enumeration:
      throw Error(ErrorKind::unsupported, fmt::format("column {} is an Avro enum", field.name));
    default:
      return is_wanted_as(field, TypeKind::decimal) ? arrow::decimal128(38, field.wanted_as->scale)
                                                    : arrow::binary();
  }
}

std::vector<Decoder> make_decoders(const Node& parent, const std::vector<StoredField>& fields) {
  const std::vector<avro::Member> members = children_of(parent);
  std::vector<Decoder> decoders(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Decoder& decoder = decoders[i];
    decoder.declared = members[i].type.get();
    decoder.node = &without_null(members[i]);
    decoder.field = &fields[i];
    decoder.children = make_decoders(*decoder.node, fields[i].children);
    if (fields[i].is_wanted && fields[i].shape == StoredShape::primitive) {
      decoder.values = checked(arrow::MakeBuilder(stored_type(*decoder.node, fields[i])));
    }
  }
  return decoders;
}

void keep_null(Decoder& decoder) {
  if (!decoder.field->is_wanted) return;
  if (decoder.values) return check(decoder.values->AppendNull());
  check(decoder.validity.Append(false));
  if (decoder.field->shape == StoredShape::structure) {
    for (Decoder& child : decoder.children) keep_null(child);
  } else {
    decoder.offsets.push_back(decoder.offsets.back());
  }
}

void keep(Decoder& decoder, const Value& value) {
  if (decoder.values) append_value(*decoder.values, value);
}

void keep_bytes(Decoder& decoder, std::string_view bytes) {
  if (!decoder.values) return;
  if (is_wanted_as(*decoder.field, TypeKind::decimal)) {
    const auto unscaled = decode_value(*decoder.field->wanted_as, bytes);
    if (!unscaled) fail_invalid("column {} has a decimal of {} bytes", decoder.field->name, bytes.size());
    return keep(decoder, *unscaled);
  }
  auto& builder = static_cast<arrow::BinaryBuilder&>(*decoder.values);
  const bool is_spelled_uuid =
      decoder.node->kind == Kind::string && is_wanted_as(*decoder.field, TypeKind::uuid);
  check(is_spelled_uuid ? builder.Append(parse_uuid(bytes).value_or("")) : builder.Append(bytes));
}

void read_value(Decoder& decoder, avro::Cursor& cursor);

void read_items(Decoder& decoder, avro::Cursor& cursor) {
  // An item of nulls alone takes no bytes, so the end of the data is no limit on a count.
  constexpr std::size_t max_empty_items = 1 << 20;
  const std::size_t most =
      std::min<std::size_t>(cursor.remaining() + max_empty_items, INT32_MAX - decoder.offsets.back());
  std::size_t count = 0;
  for (auto block = avro::read_item_block(cursor); block.count > 0; block = avro::read_item_block(cursor)) {
    if (block.count > most - count) fail_invalid("a list or map claims {} items", block.count);
    count += block.count;
    for (std::size_t i = 0; i < block.count; ++i) {
      for (Decoder& child : decoder.children) read_value(child, cursor);
    }
  }
  if (decoder.field->is_wanted)
    decoder.offsets.push_back(decoder.offsets.back() + static_cast<std::int32_t>(count));
}

void read_value(Decoder& decoder, avro::Cursor& cursor) {
  if (decoder.declared->kind == Kind::choice) {
    const auto branch = static_cast<std::size_t>(cursor.read_long());
    if (branch >= decoder.declared->members.size()) fail_invalid("a union has no branch {}", branch);
    if (decoder.declared->members[branch].type->kind == Kind::null) return keep_null(decoder);
  }
  switch (decoder.node->kind) {
    case Kind::null: return keep_null(decoder);
    case Kind::boolean: return keep(decoder, cursor.read_fixed(1)[0] != 0);
    case Kind::int32:
    case Kind::int64:
    case Kind::enumeration: return keep(decoder, cursor.read_long());
    case Kind::float32: return keep(decoder, double{load<float>(cursor.read_fixed(sizeof(float)))});
    case Kind::float64: return keep(decoder, load<double>(cursor.read_fixed(sizeof(double))));
    case Kind::bytes:
    case Kind::string: return keep_bytes(decoder, cursor.read_bytes());
    case Kind::fixed: return keep_bytes(decoder, cursor.read_fixed(decoder.node->size));
    case Kind::record:
      for (Decoder& child : decoder.children) read_value(child, cursor);
      break;
    default: read_items(decoder, cursor);
  }
  if (decoder.field->is_wanted) check(decoder.validity.Append(true));
}

std::vector<ArrayPtr> finish_all(std::vector<Decoder>& decoders);

ArrayPtr finish(Decoder& decoder) {
  if (decoder.values) return checked(decoder.values->Finish());
  const std::int64_t rows = decoder.validity.length();
  BufferPtr validity = checked(decoder.validity.Finish());
  if (decoder.field->shape != StoredShape::structure) {
    return make_repeated(arrow::Buffer::FromVector(std::exchange(decoder.offsets, {0})),
                         finish_all(decoder.children), rows, std::move(validity));
  }
  std::vector<std::string> names;
  for (const StoredField& child : decoder.field->children) {
    if (child.is_wanted) names.push_back(child.name);
  }
  return make_struct(names, finish_all(decoder.children), rows, std::move(validity));
}

std::vector<ArrayPtr> finish_all(std::vector<Decoder>& decoders) {
  std::vector<ArrayPtr> arrays;
  for (Decoder& decoder : decoders) {
    if (decoder.field->is_wanted) arrays.push_back(finish(decoder));
  }
  return arrays;
}

}  // namespace

std::vector<Field> describe_avro_columns(const Node& record) {
  return {std::from_range, record.members | std::views::transform(column_of)};
}

std::vector<StoredField> describe_avro_fields(const Node& record) {
  if (record.kind != Kind::record) fail_invalid("the file's rows are not Avro records");
  std::vector<StoredField> fields;
  for (const avro::Member& member : record.members) fields.push_back(describe_field(member));
  return fields;
}

AvroRows::AvroRows(const Node& record, const std::vector<StoredField>& fields)
    : decoders_(make_decoders(record, fields)) {}

AvroRows::~AvroRows() = default;

void AvroRows::read_record(avro::Cursor& cursor) {
  for (Decoder& decoder : decoders_) read_value(decoder, cursor);
  ++rows_;
}

Batch AvroRows::take() {
  return {finish_all(decoders_), std::exchange(rows_, 0)};
}

}  // namespace icekeel::rows
