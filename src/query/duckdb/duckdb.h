#pragma once

// Private to this layer: the part of DuckDB's stable C API that we use. The library is loaded on first need,
// so commands without SQL never pay for it.

#include <array>
#include <cstdint>
#include <memory>

struct ArrowArray;
struct ArrowSchema;

namespace icekeel::query::duckdb {

using Index = std::uint64_t;
/// Zero is success.
using State = int;

// Opaque handle types.
struct ArrowOptions;
struct BindInfo;
struct Chunk;
struct Config;
struct Connection;
struct Constant;
struct ConvertedSchema;
struct Database;
struct ErrorData;
struct FunctionInfo;
struct InitInfo;
struct LogicalType;
struct Statement;
struct TableFunction;
struct Vector;

/// The layout of `duckdb_result`.
struct Result {
  Index unused_column_count = 0;
  Index unused_row_count = 0;
  Index unused_rows_changed = 0;
  void* unused_columns = nullptr;
  char* unused_error_message = nullptr;
  void* internal = nullptr;
};

constexpr int bigint_type = 5;
constexpr int date_type = 13;
constexpr int time_type = 14;
constexpr int varchar_type = 17;
constexpr int uuid_type = 27;
/// The timestamp type with a zone, and then those without a zone in each unit.
constexpr std::array<int, 5> timestamp_types = {31, 12, 20, 21, 22};
/// BIT, TIMETZ, BIGNUM and those that the API has no id for, such as VARIANT. Arrow would get their inner
/// bytes, a part of their value, or nothing.
constexpr std::array<int, 4> unexportable_types = {29, 30, 35, 0};
constexpr int select_statement = 1;
constexpr int explain_statement = 4;

using Deleter = void (*)(void*);

/// A symbol of the DuckDB library, which converts to whichever function pointer it initialises. Throws if
/// DuckDB has no `duckdb_<name>`.
class Symbol {
 public:
  explicit Symbol(const char* name);

  template <typename Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address_);
  }

 private:
  void* address_;
};

/// The DuckDB functions that we call, resolved when the library is loaded.
struct Api {
  State (*create_config)(Config**) = Symbol("create_config");
  State (*set_config)(Config*, const char*, const char*) = Symbol("set_config");
  void (*destroy_config)(Config**) = Symbol("destroy_config");
  State (*open_ext)(const char*, Database**, Config*, char**) = Symbol("open_ext");
  void (*close)(Database**) = Symbol("close");
  State (*connect)(Database*, Connection**) = Symbol("connect");
  void (*disconnect)(Connection**) = Symbol("disconnect");
  void (*interrupt)(Connection*) = Symbol("interrupt");
  void (*free)(void*) = Symbol("free");
  Index (*vector_size)() = Symbol("vector_size");

  State (*prepare)(Connection*, const char*, Statement**) = Symbol("prepare");
  const char* (*prepare_error)(Statement*) = Symbol("prepare_error");
  int (*prepared_statement_type)(Statement*) = Symbol("prepared_statement_type");
  int (*param_type)(Statement*, Index) = Symbol("param_type");
  void (*destroy_prepare)(Statement**) = Symbol("destroy_prepare");
  State (*execute_prepared_streaming)(Statement*, Result*) = Symbol("execute_prepared_streaming");
  State (*query)(Connection*, const char*, Result*) = Symbol("query");
  const char* (*result_error)(Result*) = Symbol("result_error");
  void (*destroy_result)(Result*) = Symbol("destroy_result");
  Index (*column_count)(Result*) = Symbol("column_count");
  const char* (*column_name)(Result*, Index) = Symbol("column_name");
  LogicalType* (*column_logical_type)(Result*, Index) = Symbol("column_logical_type");
  Chunk* (*fetch_chunk)(Result) = Symbol("fetch_chunk");

  LogicalType* (*create_logical_type)(int) = Symbol("create_logical_type");
  int (*get_type_id)(LogicalType*) = Symbol("get_type_id");
  void (*destroy_logical_type)(LogicalType**) = Symbol("destroy_logical_type");
  std::int64_t (*get_int64)(Constant*) = Symbol("get_int64");
  void (*destroy_value)(Constant**) = Symbol("destroy_value");
  Vector* (*data_chunk_get_vector)(Chunk*, Index) = Symbol("data_chunk_get_vector");
  void (*data_chunk_set_size)(Chunk*, Index) = Symbol("data_chunk_set_size");
  void (*destroy_data_chunk)(Chunk**) = Symbol("destroy_data_chunk");
  LogicalType* (*vector_get_column_type)(Vector*) = Symbol("vector_get_column_type");
  void (*vector_reference_vector)(Vector*, Vector*) = Symbol("vector_reference_vector");

  ErrorData* (*schema_from_arrow)(Connection*, ArrowSchema*, ConvertedSchema**) = Symbol("schema_from_arrow");
  void (*destroy_arrow_converted_schema)(ConvertedSchema**) = Symbol("destroy_arrow_converted_schema");
  ErrorData* (*data_chunk_from_arrow)(Connection*, ArrowArray*, ConvertedSchema*,
                                      Chunk**) = Symbol("data_chunk_from_arrow");
  void (*connection_get_arrow_options)(Connection*, ArrowOptions**) = Symbol("connection_get_arrow_options");
  void (*destroy_arrow_options)(ArrowOptions**) = Symbol("destroy_arrow_options");
  ErrorData* (*to_arrow_schema)(ArrowOptions*, LogicalType**, const char**, Index,
                                ArrowSchema*) = Symbol("to_arrow_schema");
  ErrorData* (*data_chunk_to_arrow)(ArrowOptions*, Chunk*, ArrowArray*) = Symbol("data_chunk_to_arrow");
  const char* (*error_data_message)(ErrorData*) = Symbol("error_data_message");
  void (*destroy_error_data)(ErrorData**) = Symbol("destroy_error_data");

  TableFunction* (*create_table_function)() = Symbol("create_table_function");
  void (*destroy_table_function)(TableFunction**) = Symbol("destroy_table_function");
  void (*table_function_set_name)(TableFunction*, const char*) = Symbol("table_function_set_name");
  void (*table_function_add_parameter)(TableFunction*, LogicalType*) = Symbol("table_function_add_parameter");
  void (*table_function_set_extra_info)(TableFunction*, void*,
                                        Deleter) = Symbol("table_function_set_extra_info");
  void (*table_function_set_bind)(TableFunction*, void (*)(BindInfo*)) = Symbol("table_function_set_bind");
  void (*table_function_set_init)(TableFunction*, void (*)(InitInfo*)) = Symbol("table_function_set_init");
  void (*table_function_set_local_init)(TableFunction*,
                                        void (*)(InitInfo*)) = Symbol("table_function_set_local_init");
  void (*table_function_set_function)(TableFunction*,
                                      void (*)(FunctionInfo*,
                                               Chunk*)) = Symbol("table_function_set_function");
  void (*table_function_supports_projection_pushdown)(TableFunction*, bool) =
      Symbol("table_function_supports_projection_pushdown");
  State (*register_table_function)(Connection*, TableFunction*) = Symbol("register_table_function");

  void* (*bind_get_extra_info)(BindInfo*) = Symbol("bind_get_extra_info");
  Constant* (*bind_get_parameter)(BindInfo*, Index) = Symbol("bind_get_parameter");
  void (*bind_add_result_column)(BindInfo*, const char*, LogicalType*) = Symbol("bind_add_result_column");
  void (*bind_set_bind_data)(BindInfo*, void*, Deleter) = Symbol("bind_set_bind_data");
  void (*bind_set_cardinality)(BindInfo*, Index, bool) = Symbol("bind_set_cardinality");
  void (*bind_set_error)(BindInfo*, const char*) = Symbol("bind_set_error");
  void* (*init_get_extra_info)(InitInfo*) = Symbol("init_get_extra_info");
  void* (*init_get_bind_data)(InitInfo*) = Symbol("init_get_bind_data");
  Index (*init_get_column_count)(InitInfo*) = Symbol("init_get_column_count");
  Index (*init_get_column_index)(InitInfo*, Index) = Symbol("init_get_column_index");
  void (*init_set_init_data)(InitInfo*, void*, Deleter) = Symbol("init_set_init_data");
  void (*init_set_max_threads)(InitInfo*, Index) = Symbol("init_set_max_threads");
  void (*init_set_error)(InitInfo*, const char*) = Symbol("init_set_error");
  void* (*function_get_extra_info)(FunctionInfo*) = Symbol("function_get_extra_info");
  void* (*function_get_init_data)(FunctionInfo*) = Symbol("function_get_init_data");
  void* (*function_get_local_init_data)(FunctionInfo*) = Symbol("function_get_local_init_data");
  void (*function_set_error)(FunctionInfo*, const char*) = Symbol("function_set_error");
};

/// Throws if the library cannot be loaded.
const Api& api();

/// A `unique_ptr` deleter for DuckDB handles, whose destroy functions take the address of the handle.
template <typename Handle>
struct Destroy {
  void (*destroy)(Handle**) = nullptr;
  void operator()(Handle* handle) const { destroy(&handle); }
};
template <typename Handle>
using Owned = std::unique_ptr<Handle, Destroy<Handle>>;

template <typename Handle>
Owned<Handle> own(Handle* handle, void (*destroy)(Handle**)) {
  return {handle, {destroy}};
}

/// Throws the error, if there is one, and frees it.
void throw_if(ErrorData* error);

}  // namespace icekeel::query::duckdb
