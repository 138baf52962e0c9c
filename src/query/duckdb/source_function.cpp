#include "query/duckdb/source_function.h"

#include <arrow/array/array_base.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "base/error.h"
#include "query/duckdb/conversions.h"
#include "rows/arrow_status.h"
#include "rows/values.h"

namespace icekeel::query {
namespace {

using duckdb::api;
using duckdb::own;
using duckdb::Owned;

/// Turns batches of some fields into DuckDB's chunks.
class ChunkMaker {
 public:
  ChunkMaker(SourceRegistry& registry, std::vector<Field> fields)
      : registry_(registry), fields_(std::move(fields)) {
    arrow::FieldVector declared;
    for (const Field& field : fields_)
      declared.push_back(field_for_duckdb(fmt::format("c{}", declared.size()), field.type));
    schema_ = arrow::schema(declared);
    ArrowSchema exported{};
    rows::check(arrow::ExportSchema(*schema_, &exported));
    duckdb::ConvertedSchema* converted = nullptr;
    const MutexLock lock(registry.mutex);
    duckdb::ErrorData* const error = api().schema_from_arrow(registry.converter, &exported, &converted);
    ArrowSchemaRelease(&exported);
    duckdb::throw_if(error);
    converted_ = own(converted, api().destroy_arrow_converted_schema);
  }

  /// `batch` is replaced by what the chunk points into, and must outlive it.
  Owned<duckdb::Chunk> make(rows::Batch& batch) const {
    std::vector<std::int32_t> every_row(batch.rows);
    std::ranges::iota(every_row, 0);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      // A slice of a nested array still has all of its children's values, so it is copied first.
      const Type& type = fields_[i].type;
      batch.columns[i] = array_for_duckdb(
          type, type.is_nested() ? rows::take(batch.columns[i], every_row) : batch.columns[i]);
    }
    arrow::FieldVector held;
    for (const rows::ArrayPtr& column : batch.columns) held.push_back(arrow::field("", column->type()));
    ArrowArray exported{};
    rows::check(arrow::ExportRecordBatch(
        *arrow::RecordBatch::Make(arrow::schema(held), batch.rows, batch.columns), &exported));
    duckdb::Chunk* chunk = nullptr;
    duckdb::ErrorData* const error =
        api().data_chunk_from_arrow(registry_.converter, &exported, converted_.get(), &chunk);
    ArrowArrayRelease(&exported);
    duckdb::throw_if(error);
    return own(chunk, api().destroy_data_chunk);
  }

 private:
  SourceRegistry& registry_;
  std::vector<Field> fields_;
  std::shared_ptr<arrow::Schema> schema_;
  Owned<duckdb::ConvertedSchema> converted_;
};

struct Pass {
  SourcePass source;
  ChunkMaker chunks;
};

struct Reading {
  BatchCursor cursor;
  rows::Batch batch;
  std::int64_t next_row = 0;
  /// The batch that DuckDB was last given, which it may use until it asks for the next.
  rows::Batch current_rows;
  Owned<duckdb::Chunk> current_chunk;
};

using Bound = std::shared_ptr<const RowSource>;

template <typename State>
void delete_as(void* state) {
  delete static_cast<State*>(state);
}

/// No exception may pass through DuckDB's C API.
template <typename Info, typename Body>
void guarded(Info* info, void* (*get_registry)(Info*), void (*set_error)(Info*, const char*), Body body) {
  auto& registry = *static_cast<SourceRegistry*>(get_registry(info));
  try {
    body(registry);
  } catch (const std::exception& failure) {
    const MutexLock lock(registry.mutex);
    if (!registry.failure) registry.failure = std::current_exception();
    set_error(info, failure.what());
  }
}

Bound find_source(SourceRegistry& registry, std::int64_t number) {
  const MutexLock lock(registry.mutex);
  const auto found = registry.sources.find(number);
  if (found == registry.sources.end())
    throw Error(ErrorKind::usage, fmt::format("{} is not for queries to call", source_function_name));
  return found->second;
}

void bind(duckdb::BindInfo* info) {
  guarded(info, api().bind_get_extra_info, api().bind_set_error, [&](SourceRegistry& registry) {
    const auto number = own(api().bind_get_parameter(info, 0), api().destroy_value);
    const Bound source = find_source(registry, api().get_int64(number.get()));
    // The only way to learn DuckDB's types for our columns is to convert a sample.
    rows::Batch sample{.rows = 1};
    for (const Field& field : source->columns) sample.columns.push_back(rows::repeated(field.type, {}, 1));
    const ChunkMaker chunks(registry, source->columns);
    const auto chunk = chunks.make(sample);
    for (duckdb::Index i = 0; i < source->columns.size(); ++i) {
      const auto type = own(api().vector_get_column_type(api().data_chunk_get_vector(chunk.get(), i)),
                            api().destroy_logical_type);
      api().bind_add_result_column(info, source->columns[i].name.c_str(), type.get());
    }
    if (source->rows) api().bind_set_cardinality(info, *source->rows, false);
    api().bind_set_bind_data(info, new Bound(source), delete_as<Bound>);
  });
}

void start_pass(duckdb::InitInfo* info) {
  guarded(info, api().init_get_extra_info, api().init_set_error, [&](SourceRegistry& registry) {
    const RowSource& source = **static_cast<const Bound*>(api().init_get_bind_data(info));
    std::vector<std::size_t> indexes;
    std::vector<Field> fields;
    for (duckdb::Index i = 0; i < api().init_get_column_count(info); ++i) {
      indexes.push_back(api().init_get_column_index(info, i));
      fields.push_back(source.columns.at(indexes.back()));
    }
    auto pass = std::make_unique<Pass>(source.start(indexes), ChunkMaker(registry, std::move(fields)));
    api().init_set_max_threads(info, pass->source.max_threads);
    api().init_set_init_data(info, pass.release(), delete_as<Pass>);
  });
}

void start_thread(duckdb::InitInfo* info) {
  api().init_set_init_data(info, new Reading, delete_as<Reading>);
}

void give_rows(duckdb::FunctionInfo* info, duckdb::Chunk* output) {
  guarded(info, api().function_get_extra_info, api().function_set_error, [&](SourceRegistry&) {
    const auto& pass = *static_cast<const Pass*>(api().function_get_init_data(info));
    auto& reading = *static_cast<Reading*>(api().function_get_local_init_data(info));
    if (!reading.cursor) reading.cursor = pass.source.open_cursor();
    while (reading.next_row == reading.batch.rows) {
      auto batch = reading.cursor();
      if (!batch) return api().data_chunk_set_size(output, 0);
      reading.batch = *std::move(batch);
      reading.next_row = 0;
    }
    const auto rows =
        std::min(reading.batch.rows - reading.next_row, static_cast<std::int64_t>(api().vector_size()));
    reading.current_rows =
        rows::slice(reading.batch, std::exchange(reading.next_row, reading.next_row + rows), rows);
    reading.current_chunk = pass.chunks.make(reading.current_rows);
    for (duckdb::Index i = 0; i < reading.current_rows.columns.size(); ++i) {
      api().vector_reference_vector(api().data_chunk_get_vector(output, i),
                                    api().data_chunk_get_vector(reading.current_chunk.get(), i));
    }
    api().data_chunk_set_size(output, rows);
  });
}

}  // namespace

void register_source_function(duckdb::Connection* connection, SourceRegistry& registry) {
  const auto function = own(api().create_table_function(), api().destroy_table_function);
  const auto number = own(api().create_logical_type(duckdb::bigint_type), api().destroy_logical_type);
  api().table_function_set_name(function.get(), source_function_name);
  api().table_function_add_parameter(function.get(), number.get());
  api().table_function_set_extra_info(function.get(), &registry, nullptr);
  api().table_function_set_bind(function.get(), bind);
  api().table_function_set_init(function.get(), start_pass);
  api().table_function_set_local_init(function.get(), start_thread);
  api().table_function_set_function(function.get(), give_rows);
  api().table_function_supports_projection_pushdown(function.get(), true);
  if (api().register_table_function(connection, function.get()) != 0) {
    throw Error(ErrorKind::io, "DuckDB would not take our table function");
  }
}

}  // namespace icekeel::query
