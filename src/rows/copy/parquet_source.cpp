#include "rows/copy/parquet_source.h"

#include <parquet/file_reader.h>
#include <parquet/schema.h>

#include <ranges>

#include "base/cancellation.h"
#include "base/error.h"
#include "rows/read/parquet/parquet_input.h"
#include "rows/write/encode/parquet_schema.h"

namespace icekeel::rows {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::PrimitiveNode;

/// A copy's footer names icekeel as the writer, so readers would no longer know to distrust a faulty writer's
/// statistics.
bool has_sound_statistics(const parquet::ApplicationVersion& writer) {
  if (writer.application_ == "parquet-mr") return !writer.VersionLt({"parquet-mr", 1, 10, 0});
  return writer.application_ == "parquet-cpp-arrow" && writer.version.major >= 4;
}

bool is_plain_integer(const PrimitiveNode& node) {
  const int bits = node.physical_type() == parquet::Type::INT32 ? 32 : 64;
  return node.logical_type()->is_none() ||
         node.logical_type()->Equals(*parquet::LogicalType::Int(bits, true));
}

bool is_alike(const PrimitiveNode& ours, const PrimitiveNode& theirs) {
  if (ours.physical_type() != theirs.physical_type()) return false;
  if (ours.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY &&
      ours.type_length() != theirs.type_length())
    return false;
  return ours.logical_type()->Equals(*theirs.logical_type()) ||
         (is_plain_integer(ours) && is_plain_integer(theirs));
}

bool match_fields(const GroupNode& ours, const GroupNode& theirs, std::vector<const Node*>& leaves,
                  std::size_t wanted);

bool match(const Node& ours, const Node& theirs, std::vector<const Node*>& leaves) {
  if (ours.is_group() != theirs.is_group() || ours.repetition() != theirs.repetition()) return false;
  if (ours.is_primitive()) {
    leaves.push_back(&theirs);
    return is_alike(static_cast<const PrimitiveNode&>(ours), static_cast<const PrimitiveNode&>(theirs));
  }
  const auto& our_group = static_cast<const GroupNode&>(ours);
  const auto& their_group = static_cast<const GroupNode&>(theirs);
  if (!ours.is_repeated() && ours.logical_type()->type() != theirs.logical_type()->type()) return false;
  // A variant's third field would be its shredded part.
  if (ours.logical_type()->is_variant() && their_group.field_count() != our_group.field_count()) return false;
  return match_fields(our_group, their_group, leaves, SIZE_MAX);
}

bool match_fields(const GroupNode& ours, const GroupNode& theirs, std::vector<const Node*>& leaves,
                  std::size_t wanted) {
  for (int i = 0; i < ours.field_count() && leaves.size() < wanted; ++i) {
    const Node& field = *ours.field(i);
    const Node* found = nullptr;
    for (int j = 0; j < theirs.field_count() && found == nullptr; ++j) {
      const Node& other = *theirs.field(j);
      // The middle level of a list, and the parts of a variant, have no ids.
      const bool is_same = field.field_id() >= 0 ? other.field_id() == field.field_id()
                                                 : field.is_repeated() || other.name() == field.name();
      if (is_same) found = &other;
    }
    if (found == nullptr || !match(field, *found, leaves)) return false;
  }
  return true;
}

}  // namespace

ParquetLayout::ParquetLayout(const Schema& table_schema, ParquetSettings table_settings)
    : schema(table_schema),
      settings(std::move(table_settings)),
      columns(std::make_shared<parquet::SchemaDescriptor>()) {
  columns->Init(parquet_schema(table_schema, settings.escapes_names));
}

int ParquetLayout::column_count() const {
  return columns->num_columns();
}

ParquetSource::ParquetSource(std::shared_ptr<const io::InputFile> input)
    : input_(std::move(input)), footer_(open_parquet_input(input_).reader->metadata()) {}

int ParquetSource::columns() const {
  return footer_->num_columns();
}

int ParquetSource::row_groups() const {
  return footer_->num_row_groups();
}

std::int64_t ParquetSource::rows(int row_group) const {
  return footer_->RowGroup(row_group)->num_rows();
}

std::int64_t ParquetSource::bytes(int row_group) const {
  const auto group = footer_->RowGroup(row_group);
  std::int64_t bytes = 0;
  for (int i = 0; i < group->num_columns(); ++i) {
    bytes += std::clamp<std::int64_t>(group->ColumnChunk(i)->total_compressed_size(), 0, input_->size());
  }
  return bytes;
}

std::int64_t ParquetSource::largest_chunk_bytes(int row_group) const {
  const auto group = footer_->RowGroup(row_group);
  std::int64_t bytes = 0;
  for (int i = 0; i < group->num_columns(); ++i)
    bytes = std::max(bytes, group->ColumnChunk(i)->total_compressed_size());
  return bytes;
}

std::optional<std::vector<int>> ParquetSource::columns_for(const ParquetLayout& layout, int count) const {
  std::vector<const Node*> leaves;
  if (footer_->is_encryption_algorithm_set() || !has_sound_statistics(footer_->writer_version()) ||
      !match_fields(*layout.columns->group_node(), *footer_->schema()->group_node(), leaves, count)) {
    return std::nullopt;
  }
  std::vector<int> columns;
  for (const Node* leaf : leaves) {
    columns.push_back(footer_->schema()->ColumnIndex(*leaf));
    if (columns.back() < 0) return std::nullopt;
    if (footer_->schema()->Column(columns.back())->column_order().get_order() !=
        parquet::ColumnOrder::TYPE_DEFINED_ORDER) {
      return std::nullopt;
    }
  }
  return columns;
}

bool ParquetSource::can_copy(int row_group, const std::vector<int>& columns,
                             const ParquetLayout& layout) const {
  const auto group = footer_->RowGroup(row_group);
  return std::ranges::all_of(columns, [&](int column) {
    const auto chunk = group->ColumnChunk(column);
    return chunk->compression() == arrow_codec(layout.settings.codec) && chunk->file_path().empty() &&
           !chunk->has_index_page();
  });
}

void ParquetSource::will_read(int row_group, std::span<const int> columns) const {
  announce_chunks(*input_, *footer_->RowGroup(row_group), columns);
}

std::int64_t ParquetSource::read_chunk(const parquet::ColumnChunkMetaData& chunk, std::string& bytes) const {
  check_cancelled();
  const auto [start, length] = chunk_range(chunk, input_->size());
  bytes.resize_and_overwrite(length, [](char*, std::size_t size) { return size; });
  if (input_->read_at(start, bytes) != length) fail_invalid("the file is cut short");
  return start;
}

std::vector<Hash128> ParquetSource::hash_chunks(int row_group, int count) const {
  const auto group = footer_->RowGroup(row_group);
  will_read(row_group, std::vector<int>(std::from_range, std::views::iota(0, count)));
  std::vector<Hash128> hashes;
  std::string bytes;
  for (int column = 0; column < count; ++column) {
    const auto chunk = group->ColumnChunk(column);
    read_chunk(*chunk, bytes);
    hashes.push_back(hash_chunk(bytes, chunk->num_values()));
  }
  return hashes;
}

Hash128 hash_chunk(std::string_view bytes, std::int64_t values) {
  Hash128 hash = hash128(bytes);
  hash.low += values;
  return hash;
}

}  // namespace icekeel::rows
