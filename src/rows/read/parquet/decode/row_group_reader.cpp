#include "rows/read/parquet/decode/row_group_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "base/error.h"

namespace icekeel::rows {
namespace {

std::vector<DecodedField> wanted_children(DecodedField field) {
  const auto& sources =
      (field.stored->shape == StoredShape::map ? field.source->children.at(0) : *field.source).children;
  std::vector<DecodedField> children;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (field.stored->children[i].is_wanted) children.push_back({&field.stored->children[i], &sources[i]});
  }
  return children;
}

void gather_leaves(DecodedField field, std::vector<DecodedField>& leaves) {
  if (field.source->is_leaf()) return leaves.push_back(field);
  for (const DecodedField child : wanted_children(field)) gather_leaves(child, leaves);
}

bool has_usual_encodings(const parquet::ColumnChunkMetaData& chunk, const parquet::ColumnDescriptor& column) {
  using parquet::Encoding;
  const std::vector<Encoding::type>& listed = chunk.encodings();
  // Java lists BIT_PACKED for levels that a column does not have. Without RLE beside it, the levels really
  // have it.
  const bool has_packed_levels = column.max_definition_level() > 0 &&
                                 std::ranges::contains(listed, Encoding::BIT_PACKED) &&
                                 !std::ranges::contains(listed, Encoding::RLE);
  return !has_packed_levels && !listed.empty() && std::ranges::all_of(listed, [](Encoding::type encoding) {
    return encoding == Encoding::PLAIN || encoding == Encoding::RLE || encoding == Encoding::BIT_PACKED ||
           encoding == Encoding::PLAIN_DICTIONARY || encoding == Encoding::RLE_DICTIONARY;
  });
}

pages::PageStream pages_of(const io::InputFile& input, const ParquetInput& file,
                           const parquet::ColumnChunkMetaData& chunk) {
  const io::ByteRange range = chunk_range(chunk, input.size());
  return file.bytes ? pages::PageStream(std::string_view(*file.bytes)
                                            .substr(std::min(range.offset, file.bytes->size()), range.length))
                    : pages::PageStream(input, range);
}

}  // namespace

bool can_decode(DecodedField field, const parquet::FileMetaData& footer,
                std::span<const std::unique_ptr<parquet::RowGroupMetaData>> groups) {
  if (!field.source->is_leaf()) {
    const std::vector<DecodedField> children = wanted_children(field);
    return !children.empty() &&
           (field.stored->shape == StoredShape::structure ||
            children.size() == field.stored->children.size()) &&
           std::ranges::all_of(children,
                               [&](DecodedField child) { return can_decode(child, footer, groups); });
  }
  const parquet::ColumnDescriptor& column = *footer.schema()->Column(field.stored->column);
  // Before that version, Java gave a chunk with a dictionary too small a size.
  return !footer.is_encryption_algorithm_set() &&
         !footer.writer_version().VersionLt(parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION()) &&
         has_value_builder(column, *field.source->field->type()) &&
         std::ranges::all_of(groups, [&](const auto& group) {
           return has_usual_encodings(*group->ColumnChunk(field.stored->column), column);
         });
}

RowGroupReader::RowGroupReader(const io::InputFile& input, const ParquetInput& file,
                               const parquet::RowGroupMetaData& group, std::span<const DecodedField> fields)
    : fields_(fields) {
  std::vector<DecodedField> leaves;
  for (const DecodedField field : fields) gather_leaves(field, leaves);
  for (const auto [stored, source] : leaves) {
    const auto chunk = group.ColumnChunk(stored->column);
    const parquet::ColumnDescriptor& column = *group.schema()->Column(stored->column);
    if (source->level_info.def_level != column.max_definition_level() ||
        source->level_info.rep_level != column.max_repetition_level())
      fail_invalid("column {} is nested in a way that Parquet does not define", stored->name);
    const pages::ChunkShape shape{chunk->compression(), chunk->num_values(),
                                  static_cast<std::uint32_t>(column.max_definition_level()),
                                  static_cast<std::uint32_t>(column.max_repetition_level()),
                                  stored->keeps_pages && column.max_repetition_level() == 0};
    leaves_.emplace_back(pages_of(input, file, *chunk), shape,
                         make_value_builder(column, source->field->type(), stored->keeps_dictionary));
  }
}

ArrayPtr RowGroupReader::assemble(DecodedField field, std::size_t& next) {
  const LevelInfo& info = field.source->level_info;
  if (field.source->is_leaf()) return leaves_[next++].finish(info);
  const bool is_struct = field.stored->shape == StoredShape::structure;
  const Outline outline =
      is_struct ? outline_of(leaves_[next].levels(), info) : list_outline_of(leaves_[next].levels(), info);
  const std::int64_t child_length =
      is_struct ? outline.length : outline.offsets->data_as<std::int32_t>()[outline.length];
  std::vector<std::string> names;
  std::vector<ArrayPtr> children;
  for (const DecodedField child : wanted_children(field)) {
    names.push_back(child.stored->name);
    children.push_back(assemble(child, next));
    if (children.back()->length() != child_length)
      fail_invalid("the parts of column {} differ in length", field.stored->name);
  }
  return is_struct ? make_struct(names, children, outline.length, outline.validity)
                   : make_repeated(outline.offsets, children, outline.length, outline.validity);
}

Batch RowGroupReader::read(std::int64_t max_rows, std::int64_t max_bytes) {
  Batch batch;
  for (std::int64_t text_bytes = 0; batch.rows < max_rows && text_bytes < max_bytes;) {
    std::int64_t rows = max_rows - batch.rows;
    for (LeafReader& leaf : leaves_)
      rows = std::min(rows, leaf.fitting_rows(max_bytes / std::ssize(leaves_)));
    text_bytes = 0;
    for (LeafReader& leaf : leaves_) {
      leaf.read(rows, max_rows);
      text_bytes += leaf.text_bytes();
    }
    batch.rows += rows;
  }
  std::size_t next = 0;
  for (const DecodedField field : fields_) {
    batch.columns.push_back(assemble(field, next));
    if (batch.columns.back()->length() != batch.rows)
      fail_invalid("column {} has garbled levels", field.stored->name);
  }
  return batch;
}

}  // namespace icekeel::rows
