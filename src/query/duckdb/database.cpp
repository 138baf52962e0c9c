#include "query/duckdb/database.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "query/duckdb/conversions.h"
#include "query/duckdb/source_function.h"
#include "query/sql/dialect.h"
#include "rows/arrow_status.h"

namespace icekeel::query {
namespace {

using duckdb::api;
using duckdb::own;
using duckdb::Owned;

/// The macros provide Spark functions that people type out of habit.
constexpr const char* preamble = R"(
  SET GLOBAL TimeZone = 'UTC';
  SET GLOBAL Calendar = 'gregorian';
  CREATE MACRO rand() AS random();
  CREATE MACRO pmod(a, b) AS ((a % b) + b) % b;
  CREATE MACRO nvl(a, b) AS coalesce(a, b);
  CREATE MACRO "current_timestamp"() AS now();
  SET enable_external_access = false;
  SET lock_configuration = true;
  BEGIN TRANSACTION;
)";

struct HeldResult : duckdb::Result {
  HeldResult() = default;
  HeldResult(const HeldResult&) = delete;
  HeldResult& operator=(const HeldResult&) = delete;
  ~HeldResult() { functions.destroy_result(this); }

  const duckdb::Api& functions = api();
};

/// DuckDB creates and removes its spill folder, but makes it world-readable, so it goes inside a folder that
/// is private to this user. Returns empty if there can be no such folder.
std::string spill_folder() {
  std::error_code missing;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(missing);
  if (missing) return {};
  const std::filesystem::path own_folder = temporary / fmt::format("icekeel-{}", ::geteuid());
  ::mkdir(own_folder.c_str(), S_IRWXU);
  struct stat status{};
  const bool is_private = ::lstat(own_folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                          status.st_uid == ::geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  return is_private ? (own_folder / random_uuid()).string() : "";
}

Owned<duckdb::Database> open_database(const DatabaseSettings& settings) {
  duckdb::Config* config = nullptr;
  api().create_config(&config);
  const auto owned_config = own(config, api().destroy_config);
  api().set_config(config, "threads", std::to_string(settings.threads).c_str());
  api().set_config(config, "autoinstall_known_extensions", "false");
  api().set_config(config, "autoload_known_extensions", "false");
  api().set_config(config, "temp_directory", settings.may_spill ? spill_folder().c_str() : "");
  if (settings.memory_bytes)
    api().set_config(config, "memory_limit", fmt::format("{}B", *settings.memory_bytes).c_str());
  duckdb::Database* database = nullptr;
  char* message = nullptr;
  if (api().open_ext(nullptr, &database, config, &message) != 0) {
    const std::unique_ptr<char, void (*)(void*)> owned_message(message, api().free);
    throw Error(ErrorKind::io, fmt::format("cannot start DuckDB: {}", message != nullptr ? message : ""));
  }
  return own(database, api().close);
}

Owned<duckdb::Connection> connect(duckdb::Database* database) {
  duckdb::Connection* connection = nullptr;
  if (api().connect(database, &connection) != 0) throw Error(ErrorKind::io, "cannot connect to DuckDB");
  return own(connection, api().disconnect);
}

std::shared_ptr<arrow::Schema> schema_of(duckdb::Result& result, duckdb::ArrowOptions* options) {
  std::vector<Owned<duckdb::LogicalType>> owned;
  std::vector<duckdb::LogicalType*> types;
  std::vector<const char*> names;
  for (duckdb::Index i = 0; i < api().column_count(&result); ++i) {
    owned.push_back(own(api().column_logical_type(&result, i), api().destroy_logical_type));
    types.push_back(owned.back().get());
    names.push_back(api().column_name(&result, i));
    if (std::ranges::contains(duckdb::unexportable_types, api().get_type_id(types.back()))) {
      throw Error(ErrorKind::usage, fmt::format("column {}: Iceberg has no type like its own", names.back()),
                  "Cast it to VARCHAR.");
    }
  }
  ArrowSchema exported{};
  duckdb::throw_if(api().to_arrow_schema(options, types.data(), names.data(), types.size(), &exported));
  return rows::checked(arrow::ImportSchema(&exported));
}

std::vector<Field> columns_of(const arrow::Schema& schema, const std::vector<Type>& types) {
  std::vector<Field> columns;
  int next_id = 1;
  for (const auto& field : schema.fields()) {
    const int id = next_id++;
    try {
      columns.push_back(
          {id, field->name(),
           types.empty() ? type_from_duckdb(*field->type(), next_id) : types.at(columns.size())});
    } catch (const Error& error) {
      throw Error(ErrorKind::usage, fmt::format("column {}: {}", field->name(), error.what()),
                  "Cast it to VARCHAR.");
    }
  }
  return columns;
}

/// DuckDB exports UUIDs to Arrow as text.
void restore_uuids(duckdb::Result& result, std::vector<Field>& columns) {
  for (duckdb::Index i = 0; i < columns.size(); ++i) {
    const auto type = own(api().column_logical_type(&result, i), api().destroy_logical_type);
    if (api().get_type_id(type.get()) == duckdb::uuid_type) columns[i].type = {.kind = TypeKind::uuid};
  }
}

/// All are unknown if the statement cannot be prepared.
std::vector<ConstantUse> parameter_uses(duckdb::Connection* connection, const std::string& sql,
                                        std::size_t count) {
  duckdb::Statement* prepared = nullptr;
  const duckdb::State status = api().prepare(connection, sql.c_str(), &prepared);
  const auto statement = own(prepared, api().destroy_prepare);
  std::vector<ConstantUse> uses(count, ConstantUse::unknown);
  for (std::size_t i = 0; status == 0 && i < count; ++i) {
    const int type = api().param_type(prepared, i + 1);
    if (type == duckdb::varchar_type) uses[i] = ConstantUse::text;
    if (type == duckdb::date_type) uses[i] = ConstantUse::date;
    if (type == duckdb::time_type) uses[i] = ConstantUse::time;
    if (std::ranges::contains(duckdb::timestamp_types, type)) uses[i] = ConstantUse::timestamp;
  }
  return uses;
}

}  // namespace

struct Database::State {
  /// DuckDB's message is a cause, perhaps suggestions, and then an excerpt of SQL that the user did not
  /// write.
  [[noreturn]] void fail(std::string_view message, ErrorKind kind) {
    const MutexLock lock(registry.mutex);
    if (registry.failure) std::rethrow_exception(registry.failure);
    message = trim(message.substr(0, message.find("\nLINE ")));
    const std::size_t end = std::min(message.find('\n'), message.size());
    throw Error(kind, std::string(message.substr(0, end)), replace_all(trim(message.substr(end)), "\n", " "));
  }

  QueryResult run(const std::shared_ptr<duckdb::Statement>& statement, const std::vector<Type>& types);

  SourceRegistry registry;
  Owned<duckdb::Database> database;
  Owned<duckdb::Connection> converter;
  Owned<duckdb::Connection> connection;
  Owned<duckdb::ArrowOptions> arrow_options;
  std::optional<std::stop_callback<std::function<void()>>> interrupter;
};

Database::Database(const DatabaseSettings& settings) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.database = open_database(settings);
  state.converter = connect(state.database.get());
  state.connection = connect(state.database.get());
  state.registry.converter = state.converter.get();
  register_source_function(state.connection.get(), state.registry);
  HeldResult result;
  if (api().query(state.connection.get(), preamble, &result) != 0)
    state.fail(api().result_error(&result), ErrorKind::io);
  duckdb::ArrowOptions* options = nullptr;
  api().connection_get_arrow_options(state.connection.get(), &options);
  state.arrow_options = own(options, api().destroy_arrow_options);
  state.interrupter.emplace(settings.stop, [&state] { api().interrupt(state.connection.get()); });
}

Database::~Database() = default;

std::string Database::set_source(std::int64_t number, RowSource source) {
  const MutexLock lock(state_->registry.mutex);
  state_->registry.sources[number] = std::make_shared<const RowSource>(std::move(source));
  return fmt::format("{}({})", source_function_name, number);
}

QueryResult Database::State::run(const std::shared_ptr<duckdb::Statement>& statement,
                                 const std::vector<Type>& types) {
  const auto result = std::make_shared<HeldResult>();
  if (api().execute_prepared_streaming(statement.get(), result.get()) != 0)
    fail(api().result_error(result.get()), ErrorKind::invalid);

  const auto schema = schema_of(*result, arrow_options.get());
  std::vector<Field> columns = columns_of(*schema, types);
  if (types.empty()) restore_uuids(*result, columns);
  return {columns, [this, statement, result, schema, columns]() -> std::optional<rows::Batch> {
            const auto chunk = own(api().fetch_chunk(*result), api().destroy_data_chunk);
            if (!chunk) {
              if (const char* const message = api().result_error(result.get()))
                fail(message, ErrorKind::invalid);
              return std::nullopt;
            }
            ArrowArray exported{};
            duckdb::throw_if(api().data_chunk_to_arrow(arrow_options.get(), chunk.get(), &exported));
            const auto rows = rows::checked(arrow::ImportRecordBatch(&exported, schema));
            rows::Batch batch{rows->columns(), rows->num_rows()};
            for (std::size_t i = 0; i < columns.size(); ++i)
              batch.columns[i] = array_from_duckdb(columns[i].type, batch.columns[i]);
            return batch;
          }};
}

std::function<QueryResult()> Database::prepare(const std::string& sql, const std::vector<Type>& types) {
  State& state = *state_;
  const auto prepared_from = [&](const std::string& text) {
    duckdb::Statement* handle = nullptr;
    const duckdb::State status = api().prepare(state.connection.get(), text.c_str(), &handle);
    auto owned = own(handle, api().destroy_prepare);
    if (status != 0) state.fail(api().prepare_error(handle), ErrorKind::usage);
    return owned;
  };
  // The SQL is first prepared unchanged, so that DuckDB's own errors come before ours and quote the user's
  // text.
  const std::string rewritten = in_duckdb_dialect(sql);
  std::shared_ptr statement = prepared_from(rewritten);
  const std::string exact =
      with_times_in_utc(rewritten, std::bind_front(parameter_uses, state.connection.get()));
  if (exact != rewritten) statement = prepared_from(exact);
  duckdb::Statement* const prepared = statement.get();
  const int kind = api().prepared_statement_type(prepared);
  if (kind != duckdb::select_statement && kind != duckdb::explain_statement) {
    throw Error(ErrorKind::usage, "only SELECT and EXPLAIN can be run",
                "To change a table, see `icekeel delete`, `icekeel update` and `icekeel alter`.");
  }
  return [&state, statement, types] { return state.run(statement, types); };
}

std::string quote_name(std::string_view name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

}  // namespace icekeel::query
