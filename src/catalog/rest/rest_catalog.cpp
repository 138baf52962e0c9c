#include "catalog/rest/rest_catalog.h"

#include <algorithm>
#include <chrono>

#include "base/backoff.h"
#include "base/cancellation.h"
#include "base/mutex.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/pointer/pointers.h"
#include "catalog/rest/listing.h"
#include "catalog/rest/table_stores.h"
#include "catalog/versions.h"
#include "format/json/metadata_json.h"
#include "format/table_properties.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view table_path = "namespaces/{namespace}/tables/{table}";
/// A command asks for the namespaces, the tables and what was left out, and one walk answers all three.
constexpr auto listing_lifetime = std::chrono::seconds(5);

bool removes_snapshots(const TableChange& change) {
  return std::ranges::any_of(change.updates, [](const TableUpdate& update) {
    return std::holds_alternative<RemoveSnapshots>(update);
  });
}

/// The REST spec has no requirement for "no new refs", and a server drops a ref whose snapshot is removed.
/// Iceberg's own server also does not check the sequence number of a snapshot without a parent.
bool needs_more_than_requirements(const TableChange& change) {
  return removes_snapshots(change) || std::ranges::any_of(change.updates, [](const TableUpdate& update) {
           const auto* add = std::get_if<AddSnapshot>(&update);
           return add != nullptr && !add->snapshot.parent_id;
         });
}

class RestCatalog final : public Catalog {
 public:
  RestCatalog(std::string name, Properties properties, const Access& access)
      : name_(std::move(name)),
        access_(access),
        client_(std::make_shared<RestClient>(std::move(properties), access)),
        stores_(std::make_shared<TableStores>(client_, access)),
        store_(stores_->store()) {
    traits = {.is_nessie = lowercase(client_->setting("nessie.is-nessie-catalog")) == "true",
              .keeps_metadata_files = true};
  }

  std::string name() const override { return name_; }
  bool is_remote() const override { return true; }
  std::shared_ptr<const io::Store> store() const override { return store_; }

  std::vector<std::string> list_namespaces() const override {
    std::vector<std::string> names;
    const auto listed = listing();
    for (const NamespaceLevels& ns : listed->namespaces) names.push_back(join(ns, "."));
    std::ranges::sort(names);
    return names;
  }

  std::vector<TableId> list_tables() const override { return listing()->tables; }

  Unlisted unlisted() const override {
    const auto listed = listing();
    Unlisted left_out{.denied_namespaces = listed->denied_namespaces};
    for (TableId& view : list_rest_views(*client_, listed->namespaces))
      left_out.foreign_tables.emplace_back(std::move(view), "view");
    return left_out;
  }

  bool has_table(const TableId& id) const override {
    // A server may refuse to say whether a table named "*" exists, and that must not end the search.
    if (id.ns.empty() || id.name.empty() || std::ranges::contains(id.ns, "") || is_glob(to_string(id)))
      return false;
    RestCall call = load_call(*client_, id);
    if (client_->offers("HEAD", table_path)) call.method = "HEAD";
    const RestReply reply = client_->send(call);
    return reply.status != 404 && (reply.status != 400 || reply.is_throttled() || reply.is_too_large() ||
                                   reply.refuses_delegation());
  }

  std::string metadata_location(const TableId& id) const override {
    RestTable table = fetch(id);
    stores_->accept(id, table);
    return std::move(table.metadata_location);
  }

  MetadataFile load_table(const TableId& id) const override { return open(id, fetch(id)); }

  ManagedMaintenance managed_maintenance(const TableId& /*id*/,
                                         const TableMetadata& metadata) const override {
    if (!is_s3_tables() && !(metadata.location + "/").contains("--table-s3/")) return {};
    // Any of these makes S3 Tables' snapshot management fail for the whole table.
    const bool has_own_retention = metadata.refs.size() > (metadata.refs.contains(main_branch) ? 1U : 0U) ||
                                   metadata.properties.contains(table_property::max_snapshot_age_ms.key) ||
                                   metadata.properties.contains(table_property::min_snapshots_to_keep.key);
    return {.manager = "S3 Tables", .compacts = true, .expires = !has_own_retention, .removes_orphans = true};
  }

  void check_can_commit(const std::string& /*location*/, const TableMetadata& metadata) const override {
    check_offers("POST", table_path, "change tables");
    if (metadata.uuid) return;
    throw Error(ErrorKind::unsupported,
                "the table has no UUID, so a commit could land on another table that took its name",
                "Any commit by Spark or PyIceberg gives it one.");
  }

  /// A server checks the caller's rights first, and then rejects a requirement that the table does not meet.
  std::string probe_commit(const TableId& id) const override {
    check_may_change();
    const RestCall call{.action = "commit to " + to_string(id),
                        .method = "POST",
                        .url = client_->table_url(id),
                        .body = commit_body(id, {.requirements = {.table_uuid = random_uuid()}}, nullptr),
                        .headers = stores_->session(id)->headers()};
    const RestReply reply = client_->send(call);
    if (reply.status == 409 || reply.is_success()) return {};
    if (reply.status == 400 || reply.status == 412 || reply.status == 422)
      return fmt::format("the catalog's answer to an empty commit is neither yes nor no ({})",
                         describe(reply));
    throw rest_error(call, reply);
  }

  CommitReply commit(const TableId& id, const TableChange& change) const override {
    check_may_change();
    // Preparing a change can take minutes. Checking again here narrows the race with another writer to one
    // request.
    std::optional<MetadataFile> base;
    if (needs_more_than_requirements(change)) {
      const RestTable now = fetch(id);
      stores_->accept(id, now);
      if (now.metadata_location != change.base_location)
        return {CommitStatus::conflict, std::string(lost_the_race)};
      if (removes_snapshots(change)) base = file_of(now);
    }
    const auto session = stores_->session(id);
    const RestCall call{.action = "commit to " + to_string(id),
                        .method = "POST",
                        .url = client_->table_url(id),
                        .body = commit_body(id, change, base ? &base->metadata : nullptr),
                        .headers = session->headers(),
                        .is_change = true};
    const RestReply reply = client_->send_once(call);
    if (auto settled = reply.status == 409 ? check_for_own_commit(id, change) : std::nullopt) {
      session->unprocessed_commits = 0;
      return *std::move(settled);
    }
    if (reply.is_refusal()) return refused(call, reply, *session);
    session->unprocessed_commits = 0;
    if (!reply.is_success()) return {CommitStatus::unknown, describe(reply)};
    try {
      return {.status = CommitStatus::accepted, .file = file_of(parse_rest_table(reply.body))};
    } catch (const Error& error) {
      return {CommitStatus::unknown, error.what()};
    }
  }

  std::string choose_table_location(const TableId& id, const std::string& wanted,
                                    EmptyFolder empty_folder) const override {
    check_offers("POST", "namespaces/{namespace}/tables", "create tables");
    if (client_->send(load_call(*client_, id)).is_success()) throw_name_taken(*this, id);
    std::string location = !wanted.empty() ? recorded_location(wanted, {})
                           : is_glue()     ? location_in_database(id, empty_folder)
                                           : "";
    // The server chooses the location, and reports it only after creating the table.
    if (location.empty()) return {};
    try {
      check_location_is_free(*store_, location, "", empty_folder);
    } catch (const Error& error) {
      // Credentials are vended only for a table that exists.
      if (error.kind() != ErrorKind::denied) throw;
    }
    return location;
  }

  MetadataFile create_table(const TableId& id, const NewTable& table) const override {
    const RestReply reply = add_name(id, {.action = "create " + to_string(id),
                                          .url = client_->namespace_url(id.ns) + "/tables",
                                          .body = create_table_body(id, table)});
    MetadataFile file = open(id, reply.is_success() ? parse_rest_table(reply.body) : fetch(id));
    if (file.metadata.format_version != table.format_version) {
      access_.events.warn(fmt::format("the catalog gave {} format version {}, not {}", to_string(id),
                                      file.metadata.format_version, table.format_version));
    }
    return file;
  }

  void check_can(NameChange change) const override {
    if (change == NameChange::register_table)
      check_offers("POST", "namespaces/{namespace}/register", "register tables");
    if (change == NameChange::rename) check_offers("POST", "tables/rename", "rename tables");
    if (change != NameChange::drop) return;
    check_offers("DELETE", table_path, "drop tables");
    if (!is_s3_tables()) return;
    throw Error(ErrorKind::unsupported,
                "S3 Tables drops a table only with its files, which icekeel never does",
                "If that is what you want, run `aws s3tables delete-table`.");
  }

  void register_table(const TableId& id, const std::string& location,
                      const std::optional<std::string>& replaced) const override {
    check_can(NameChange::register_table);
    RestCall call{.action = (replaced ? "replace " : "register ") + to_string(id),
                  .method = "POST",
                  .url = client_->namespace_url(id.ns) + "/register",
                  .body = register_body(id, location, replaced.has_value())};
    if (!replaced) {
      add_name(id, std::move(call));
      return;
    }
    if (metadata_location(id) != *replaced) {
      throw Error(ErrorKind::io,
                  fmt::format("another writer changed '{}', so it was not replaced", to_string(id)),
                  "Stop the table's writers, and run this again.");
    }
    const RestReply reply = change_names(call);
    if (reply.is_success() || reply.had_nothing_to_vend()) return;
    Error error = rest_error(call, reply);
    // An older server ignores the request to overwrite, and reports that the table exists.
    if (reply.status == 409) error = {ErrorKind::unsupported, error.what()};
    if (reply.is_refusal() && error.kind() != ErrorKind::denied)
      error.set_next_step("Not every server can replace a table. `icekeel drop` it, then register it again.");
    throw std::move(error);
  }

  void rename_table(const TableId& from, const TableId& to) const override {
    check_can(NameChange::rename);
    add_name(to, {.action = fmt::format("rename {} to {}", to_string(from), to_string(to)),
                  .url = client_->url("tables/rename"),
                  .body = rename_body(from, to)});
  }

  std::string drop_table(const TableId& id) const override {
    check_can(NameChange::drop);
    std::string location = metadata_location(id);
    RestCall call{.action = "drop " + to_string(id),
                  .method = "DELETE",
                  .url = client_->table_url(id) + "?purgeRequested=false"};
    if (const RestReply reply = change_names(call); !reply.is_success()) throw rest_error(call, reply);
    return location;
  }

 private:
  bool is_s3_tables() const {
    const std::string warehouse = client_->setting("warehouse");
    return client_->setting("rest.signing-name") == "s3tables" || warehouse.contains(":s3tables:") ||
           warehouse.contains("s3tablescatalog/");
  }

  /// Whether this is Glue's endpoint, for tables in ordinary buckets.
  bool is_glue() const { return client_->setting("rest.signing-name") == "glue" && !is_s3_tables(); }

  /// Glue's reply may be rebuilt from its own columns, with other ids for nested fields. Rows read by those
  /// ids would have nulls, and a rewrite would store them.
  MetadataFile file_of(const RestTable& table) const {
    if (is_glue()) return read_metadata_file(*store_, table.metadata_location);
    return {table.metadata_location, std::ssize(table.metadata_json),
            in_file("metadata file", table.metadata_location,
                    [&] { return parse_table_metadata(table.metadata_json); })};
  }

  /// Glue chooses no location for a new table. Returns nothing if the database has none either.
  std::string location_in_database(const TableId& id, EmptyFolder empty_folder) const {
    const RestCall call{.action = "load the namespace " + join(id.ns, "."),
                        .url = client_->namespace_url(id.ns)};
    const RestReply reply = client_->send(call);
    if (reply.status == 404) return {};
    if (!reply.is_success()) throw rest_error(call, reply);
    std::string folder = parse_namespace_location(reply.body);
    if (folder.empty()) return {};
    // Glue refuses Hadoop's schemes.
    if (folder.starts_with("s3a://") || folder.starts_with("s3n://")) folder.erase(2, 1);
    std::string location = io::child_of(folder, folder_name(id.name));
    // A table that was dropped or renamed keeps its folder, so one that cannot be listed is not used either.
    try {
      if (empty_folder == EmptyFolder::waived || store_->list(location).empty()) return location;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) throw;
    }
    return location + "-" + random_uuid().substr(0, 8);
  }

  std::shared_ptr<const RestListing> listing() const {
    const MutexLock lock(mutex_);
    if (!listing_ || Clock::now() > listed_at_ + listing_lifetime) {
      listing_ = std::make_shared<RestListing>(list_rest_catalog(*client_));
      listed_at_ = Clock::now();
    }
    return listing_;
  }

  RestTable fetch(const TableId& id) const {
    const RestCall call = load_call(*client_, id);
    const RestReply reply = client_->send(call);
    // Iceberg's own server also answers 404 for a table whose metadata file is lost.
    if (reply.status == 404 && reply.fault.type != "NotFoundException")
      throw_no_such_table(*this, to_string(id));
    if (!reply.is_success()) throw rest_error(call, reply);
    return parse_rest_table(reply.body);
  }

  MetadataFile open(const TableId& id, const RestTable& table) const {
    const std::string own_mode = client_->setting("scan-planning-mode");
    if (lowercase(find_property(table.grant.config, "scan-planning-mode").value_or(own_mode)) == "server") {
      Error error(ErrorKind::unsupported, "the catalog lets no client read this table's manifests",
                  "Its scan-planning-mode is server. Ask the catalog's administrator for client.");
      error.blame_file("metadata file", table.metadata_location);
      throw std::move(error);
    }
    auto store = stores_->accept(id, table);
    MetadataFile file = file_of(table);
    file.store = std::move(store);
    return file;
  }

  void check_is_not_remapped() const {
    if (access_.remaps.empty()) return;
    throw Error(
        ErrorKind::usage,
        fmt::format("catalog '{}' keeps the original tables, so under --remap it changes nothing", name_),
        "To change a copy, `icekeel register` it in a SQLite catalog of its own.");
  }

  void check_offers(std::string_view method, std::string_view path, std::string_view what) const {
    check_is_not_remapped();
    if (client_->lacks(method, path))
      throw Error(ErrorKind::unsupported, fmt::format("the server of catalog '{}' does not {}", name_, what));
  }

  void check_may_change() const {
    check_is_not_remapped();
    if (access_.is_dry_run) throw Error(ErrorKind::usage, "--dry-run: this would change the catalog");
  }

  /// A proxy may send a commit twice, and return only the rejection of the second copy. Returns nothing if
  /// the conflict is really with another writer.
  std::optional<CommitReply> check_for_own_commit(const TableId& id, const TableChange& change) const {
    try {
      MetadataFile now = file_of(fetch(id));
      if (now.metadata.uuid != change.requirements.table_uuid || !took_effect(change.updates, now.metadata))
        return std::nullopt;
      return CommitReply{.status = CommitStatus::accepted, .file = std::move(now)};
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::not_found) return std::nullopt;
      return CommitReply{CommitStatus::unknown,
                         fmt::format("the commit met a conflict, perhaps with itself: {}", error.what())};
    }
  }

  /// A commit is never sent twice. One that the server rejected without processing it counts as a conflict,
  /// so that the commit loop reloads the table, which also refreshes the table's token, and builds a new
  /// commit.
  CommitReply refused(const RestCall& call, const RestReply& reply, TableSession& session) const {
    const int times = ++session.unprocessed_commits;
    const bool may_renew =
        reply.is_renewed || (reply.is_unauthenticated() && call.headers.contains("authorization"));
    const int max_times = reply.is_throttled()           ? client_->http().max_attempts
                          : may_renew || !reply.was_sent ? 3
                                                         : 1;
    if (times >= max_times || reply.status == 409) {
      session.unprocessed_commits = 0;
      if (reply.status != 409) throw rest_error(call, reply);
    } else if (!may_renew) {
      Backoff{.first_ms = 100, .max_ms = 12'800}.wait(times - 1, io::retry_after_ms(reply));
    }
    return {CommitStatus::conflict, describe(reply)};
  }

  RestReply change_names(RestCall& call) const {
    check_may_change();
    call.is_change = true;
    RestReply reply = client_->send(call);
    const MutexLock lock(mutex_);
    listing_.reset();
    return reply;
  }

  void add_namespace(const NamespaceLevels& ns) const {
    if (ns.empty() || client_->send({.url = client_->namespace_url(ns)}).status != 404) return;
    add_namespace({ns.begin(), ns.end() - 1});
    RestCall call{.action = "create the namespace " + join(ns, "."),
                  .method = "POST",
                  .url = client_->url("namespaces"),
                  .body = create_namespace_body(ns)};
    const RestReply reply = change_names(call);
    if (!reply.is_success() && reply.status != 409) throw rest_error(call, reply);
  }

  /// Posts a request that gives a table the name `id`. Throws unless the table then has that name.
  RestReply add_name(const TableId& id, RestCall call) const {
    check_may_change();
    add_namespace(id.ns);
    call.method = "POST";
    RestReply reply = change_names(call);
    if (reply.status == 409 && !reply.fault.type.contains("Commit")) throw_name_taken(*this, id);
    if (reply.is_success() || reply.had_nothing_to_vend()) return reply;
    Error error = rest_error(call, reply);
    if (is_glue() && reply.status == 400 && lowercase(reply.fault.message).contains("location"))
      error.set_next_step("Pass --location s3://BUCKET/FOLDER, or give the Glue database a location.");
    throw std::move(error);
  }

  std::string name_;
  Access access_;
  std::shared_ptr<const RestClient> client_;
  std::shared_ptr<TableStores> stores_;
  std::shared_ptr<const io::Store> store_;
  mutable Mutex mutex_;
  mutable std::shared_ptr<const RestListing> listing_ GUARDED_BY(mutex_);
  mutable Clock::time_point listed_at_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Catalog> open_rest_catalog(std::string name, Properties properties, const Access& access) {
  const std::string subject = fmt::format("catalog '{}'", name);
  return with_context(
      subject, [&] { return std::make_shared<RestCatalog>(std::move(name), std::move(properties), access); });
}

}  // namespace icekeel::catalog
