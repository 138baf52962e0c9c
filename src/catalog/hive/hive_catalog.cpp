#include "catalog/hive/hive_catalog.h"

#include <chrono>
#include <ranges>

#include "base/backoff.h"
#include "base/cancellation.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/hive/hive_client.h"
#include "catalog/hive/hive_definition.h"
#include "catalog/pointer/metastore.h"
#include "format/table_properties.h"

namespace icekeel::catalog {
namespace {

constexpr int objects_per_request = 100;

bool is_on(const Properties& properties, std::string_view key, bool otherwise) {
  const auto value = find_property(properties, key);
  return value ? lowercase(*value) == "true" : otherwise;
}

std::int64_t lock_timeout_ms(const Properties& properties) {
  constexpr std::string_view key = "iceberg.hive.lock-timeout-ms";
  const auto text = find_property(properties, key);
  const std::int64_t timeout_ms = text ? parse_integer(*text).value_or(-1) : 3 * minute_ms;
  if (timeout_ms >= 0) return timeout_ms;
  throw Error(ErrorKind::usage, fmt::format("{} is '{}'", key, *text), "Give a number of milliseconds.");
}

/// Hive 3 fails a whole request that includes an insert-only table, unless the client declares that
/// capability.
ThriftValue capabilities() {
  constexpr int insert_only_tables = 2;
  return thrift_struct(
      {{1, thrift_list(ThriftType::int32, {thrift_number(ThriftType::int32, insert_only_tables)})}});
}

class HivePointers final : public Pointers {
 public:
  HivePointers(const Properties& properties, const Access& access)
      : hive_(properties, access.environment, access.events),
        dialect_{hive_.user(), is_on(properties, "hive.hive2-compatible", false)},
        locks_by_default_(is_on(properties, "iceberg.engine.hive.lock-enabled", true)),
        compares_under_lock_(is_on(properties, "hive.compare-under-lock", true)),
        lock_timeout_ms_(lock_timeout_ms(properties)) {}

  std::vector<std::string> list_namespaces() const override {
    const ThriftValue names = hive_.get("get_all_databases", thrift_struct({}));
    return {std::from_range, names.items | std::views::transform(&ThriftValue::text)};
  }

  CatalogContents list() const override {
    return list_databases(list_namespaces(), [&](const std::string& name) { return list_database(name); });
  }

  std::optional<CatalogEntry> find(const TableId& id) const override {
    const ThriftValue table = get_table(id);
    return table.is_absent() ? std::nullopt : std::optional(hive_entry(id.ns.front(), table));
  }

  void check_name(const TableId& id) const override { check_metastore_name(id, "a Hive Metastore"); }

  std::string namespace_location(const TableId& id, const std::string& warehouse) const override {
    if (const auto own = location_of_database(id)) return database_location(id, *own, warehouse);
    if (!warehouse.empty()) return database_location(id, "", warehouse);
    // The metastore's own warehouse is the folder of its database "default".
    return database_location(id, "", location_of_database({{"default"}}).value_or(""));
  }

  bool repoint(const TableId& id, const PointerSwap& change) const override {
    // All writers must agree on whether to lock, so the base version that they share decides.
    std::optional<HiveLock> lock;
    take_lock(lock, id, change.base != nullptr ? change.base->properties : hive_parameters(get_table(id)));
    const ThriftValue table = get_iceberg_table(id);
    if (table.is_absent() || pointer_of(table) != change.from) return false;
    return alter(id, swapped_hive_table(table, change, dialect_), change.from, lock);
  }

  std::string probe_commit(const TableId& id) const override {
    std::optional<HiveLock> lock;
    take_lock(lock, id, hive_parameters(get_table(id)));
    return fmt::format("{}a metastore shows the right to alter a table only by altering it",
                       lock ? "the lock was granted, but " : "");
  }

  std::optional<HiveTable> hive_table(const TableId& id) const override {
    HiveTable table = describe_hive_table(get_table(id));
    if (table.partition_columns.empty()) return table;
    ThriftValue arguments = name_of(id);
    arguments.set(3, thrift_number(ThriftType::int16, -1));  // max_parts
    const ThriftValue names = hive_.get("get_partition_names", arguments);
    for (const auto& some : names.items | std::views::chunk(objects_per_request)) {
      arguments.set(3, thrift_list(ThriftType::string, {some.begin(), some.end()}));
      for (const ThriftValue& partition : hive_.get("get_partitions_by_names", arguments).items)
        table.partitions.push_back(describe_hive_partition(partition));
    }
    return table;
  }

  bool insert(const TableId& id, const MetadataFile& file) const override {
    constexpr int already_exists = 1;
    constexpr int invalid_object = 2;
    make_database(id);
    const HiveReply reply =
        hive_.change("create_table", thrift_struct({{1, new_hive_table(id, file, dialect_)}}));
    if (reply.fault == 0 || reply.fault == already_exists) return reply.fault == 0;
    fail("create_table", reply, /*is_refusal=*/reply.fault == invalid_object);
  }

  bool rename(const TableId& from, const TableId& to) const override {
    // A rename writes the whole definition back, so it could undo a commit just as another commit could.
    std::optional<HiveLock> lock;
    take_lock(lock, from, hive_parameters(get_table(from)));
    const ThriftValue table = get_iceberg_table(from);
    if (table.is_absent() || find(to)) return false;
    const ThriftValue renamed = renamed_hive_table(table, to);
    make_database(to);
    if (alter(from, renamed, pointer_of(table), lock)) return true;
    throw Error(ErrorKind::io,
                fmt::format("another writer changed '{}', so it was not renamed", to_string(from)),
                "Stop the table's writers, and run this again.");
  }

  std::optional<std::string> remove(const TableId& id) const override {
    constexpr int no_such_object = 1;
    std::optional<HiveLock> lock;
    take_lock(lock, id, hive_parameters(get_table(id)));
    const ThriftValue table = get_iceberg_table(id);
    if (table.is_absent()) return std::nullopt;
    ThriftValue arguments = name_of(id);
    arguments.set(3, thrift_number(ThriftType::boolean, 0));  // deleteData
    const HiveReply reply = hive_.change("drop_table", arguments);
    if (reply.fault == no_such_object) return std::nullopt;
    if (reply.fault != 0) fail("drop_table", reply, /*is_refusal=*/false);
    return pointer_of(table);
  }

 private:
  static ThriftValue name_of(const TableId& id) {
    return thrift_struct({{1, thrift_string(id.ns.front())}, {2, thrift_string(id.name)}});
  }
  static std::string pointer_of(const ThriftValue& table) {
    return hive_parameters(table)[pointer_parameter];
  }

  /// Calls `method`, in its newer form if the server supports that. Hive 4 has only the newer form, and Hive
  /// 2.2 only the older. The newer form wraps the same arguments and the same result in structs.
  HiveReply read_either(const std::string& method, const ThriftValue& arguments) const {
    ThriftValue request = arguments;
    request.set(3, capabilities());
    HiveReply reply = hive_.read(method + "_req", thrift_struct({{1, request}}));
    if (reply.fault == HiveReply::unknown_method) return hive_.read(method, arguments);
    reply.value = ThriftValue(reply.value.field(1));
    return reply;
  }

  /// Returns an absent value if there is no such table.
  ThriftValue get_table(const TableId& id) const {
    constexpr int no_such_object = 2;
    if (!is_metastore_name(id) || is_glob(to_string(id))) return {};
    HiveReply reply = read_either("get_table", name_of(id));
    if (reply.fault != 0 && reply.fault != no_such_object) throw hive_.error_of("get_table", reply);
    return std::move(reply.value);
  }

  ThriftValue get_iceberg_table(const TableId& id) const {
    ThriftValue table = get_table(id);
    return !table.is_absent() && hive_entry(id.ns.front(), table).foreign_kind.empty() ? std::move(table)
                                                                                       : ThriftValue();
  }

  CatalogContents list_database(const std::string& database) const {
    CatalogContents part;
    try {
      const ThriftValue names = hive_.get("get_all_tables", thrift_struct({{1, thrift_string(database)}}));
      for (const auto& some : names.items | std::views::chunk(objects_per_request)) {
        const ThriftValue wanted = thrift_list(ThriftType::string, {some.begin(), some.end()});
        const HiveReply reply = read_either("get_table_objects_by_name",
                                            thrift_struct({{1, thrift_string(database)}, {2, wanted}}));
        if (reply.fault != 0) throw hive_.error_of("get_table_objects_by_name", reply);
        for (const ThriftValue& table : reply.value.items)
          part.entries.push_back(hive_entry(database, table));
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) throw;
      part.denied_namespaces.emplace_back(database, error);
    }
    return part;
  }

  std::optional<std::string> location_of_database(const TableId& id) const {
    constexpr int no_such_object = 1;
    const HiveReply reply = hive_.read("get_database", thrift_struct({{1, thrift_string(id.ns.front())}}));
    if (reply.fault == no_such_object) return std::nullopt;
    if (reply.fault != 0) throw hive_.error_of("get_database", reply);
    return reply.value.field(3).text;
  }

  void make_database(const TableId& id) const {
    constexpr int already_exists = 1;
    if (location_of_database(id)) return;
    const ThriftValue database = thrift_struct({{1, thrift_string(id.ns.front())}, {4, thrift_map({})}});
    // Creating the database twice is harmless.
    const HiveReply reply = hive_.read("create_database", thrift_struct({{1, database}}));
    if (reply.fault != 0 && reply.fault != already_exists) throw hive_.error_of("create_database", reply);
  }

  void take_lock(std::optional<HiveLock>& lock, const TableId& id, const Properties& table_properties) const {
    if (is_metastore_name(id) &&
        table_property::hive_lock_enabled.find(table_properties).value_or(locks_by_default_))
      lock.emplace(hive_, id, lock_timeout_ms_);
  }

  /// Replaces the definition. False if the lock has expired, or the pointer is not `expected`.
  bool alter(const TableId& id, const ThriftValue& table, const std::string& expected,
             std::optional<HiveLock>& lock) const {
    constexpr std::string_view method = "alter_table_with_environment_context";
    constexpr int invalid_operation = 1;
    // Otherwise the metastore lists the table's folder, and counts every file there as data.
    Properties context = {{"DO_NOT_UPDATE_STATS", "true"}};
    // Another writer may have locks off in its own configuration. An older server ignores these keys. The
    // server cannot compare a parameter that the table lacks.
    if (!lock || (compares_under_lock_ && !expected.empty()))
      context.insert({{"expected_parameter_key", pointer_parameter}, {"expected_parameter_value", expected}});
    ThriftValue arguments = name_of(id);
    arguments.set(3, table);
    arguments.set(4, thrift_struct({{1, thrift_map(context)}}));
    if (lock && !lock->heartbeat()) return false;
    HiveReply reply;
    try {
      reply = hive_.change(method, arguments);
    } catch (const LostReplyError& error) {
      if (is_seen_soon(table)) return true;
      if (!lock) throw;
      // The call may still complete, and would then overwrite whatever the next holder of the lock commits.
      throw UncertainError(fmt::format("{}; lock {} is left to expire", error.what(), lock->abandon()));
    }
    if (reply.fault == 0) return true;
    if (reply.message.contains("The table has been modified")) return false;
    fail(method, reply, /*is_refusal=*/reply.fault == invalid_operation);
  }

  /// Whether the metastore soon shows `table`'s metadata pointer under `table`'s name.
  bool is_seen_soon(const ThriftValue& table) const {
    const TableId id{{table.field(2).text}, table.field(1).text};
    constexpr Backoff backoff{.first_ms = 200, .max_ms = 2000, .growth = 4};
    const Uncancellable until_it_is_known;
    for (int look = 0; look < 4; ++look) {
      if (look > 0) backoff.wait(look - 1);
      try {
        if (pointer_of(get_table(id)) == pointer_of(table)) return true;
      } catch (const Error& error) {
        hive_.events().trace(error.what());
      }
    }
    return false;
  }

  /// A MetaException can come from a listener that runs after the change is made, so it proves nothing.
  [[noreturn]] void fail(std::string_view method, const HiveReply& reply, bool is_refusal) const {
    Error error = hive_.error_of(method, reply);
    if (is_refusal || reply.is_denial() || reply.fault == HiveReply::unknown_method) throw std::move(error);
    throw UncertainError(error.what());
  }

  HiveClient hive_;
  HiveDialect dialect_;
  bool locks_by_default_;
  bool compares_under_lock_;
  std::int64_t lock_timeout_ms_;
};

}  // namespace

std::shared_ptr<Catalog> open_hive_catalog(std::string name, Properties properties, const Access& access) {
  auto pointers = std::make_unique<HivePointers>(properties, access);
  return open_metastore_catalog(std::move(pointers), std::move(name), std::move(properties), access);
}

}  // namespace icekeel::catalog
