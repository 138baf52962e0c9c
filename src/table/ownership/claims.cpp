#include "table/ownership/claims.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/hash.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/units.h"
#include "io/location.h"

namespace icekeel::table {
namespace {

constexpr int claim_version = 1;
constexpr std::string_view catalog_prefix = "catalog-";
/// The claim of the catalog that had the table before any `register`, whose name nobody knows.
constexpr std::string_view original_claim = "original.json";
constexpr std::string_view original_dropped = "original-dropped.json";
constexpr std::string_view dismissed_signs = "dismissed.json";

/// One table's claims. A later table at the same location has its own claims.
class ClaimsFolder {
 public:
  explicit ClaimsFolder(const Table& table)
      : table_(table),
        folder_(io::child_of(table.metadata.location, fmt::format("_icekeel/claims/{:016x}",
                                                                  hash64(table.metadata.uuid.value_or(""))))),
        own_(fmt::format("{}{:016x}.json", catalog_prefix,
                         hash64(table.operations ? table.operations->traits.identity : ""))) {
    for (io::ObjectInfo& file : in_file("folder", folder_, [&] { return table.store->list(folder_); }))
      names_.insert(std::move(file.name));
  }

  const std::string& own() const { return own_; }
  bool has(std::string_view name) const { return names_.contains(name); }
  std::string location(std::string_view name) const { return io::child_of(folder_, name); }

  std::vector<std::string> of_other_catalogs() const {
    std::vector<std::string> names;
    std::ranges::copy_if(names_, std::back_inserter(names), [&](const std::string& name) {
      return name.starts_with(catalog_prefix) && name != own_;
    });
    return names;
  }

  /// Returns an empty object if the file is damaged or has a later version. A claim counts by its file name
  /// alone.
  Json read(std::string_view name) const {
    const Json json = parse_bounded_json(
        in_file("claim", location(name), [&] { return table_.store->read(location(name), 64 * mib); }));
    return json.is_object() && json.value("format_version", Json()) == claim_version ? json : Json::object();
  }

  std::string write(std::string_view name, const Json& members = Json::object()) const {
    Json json = {{"format", "icekeel-claim"},
                 {"format_version", claim_version},
                 {"made_at", instant_json(current_time_ms())}};
    json.update(members);
    in_file("claim", location(name), [&] { table_.store->put(location(name), to_text(json) + "\n"); });
    return location(name);
  }

  std::string write_own() const {
    return write(own_, {{"catalog", or_null(table_.name.catalog)}, {"table", to_string(table_.name.id)}});
  }

  void remove(std::string_view name) const {
    if (has(name)) in_file("claim", location(name), [&] { table_.store->remove(location(name)); });
  }

 private:
  const Table& table_;
  std::string folder_;
  std::string own_;
  std::set<std::string, std::less<>> names_;
};

std::set<std::string> read_dismissed(const ClaimsFolder& folder) {
  std::set<std::string> signs;
  if (!folder.has(dismissed_signs)) return signs;
  for (const Json& sign : folder.read(dismissed_signs).value("signs", Json::array())) {
    if (sign.is_string()) signs.insert(sign.get<std::string>());
  }
  return signs;
}

std::string describe_claim(const Json& claim) {
  const auto text = [&](const char* key) {
    return claim.value(key, Json()).is_string() ? claim.at(key).get<std::string>() : "?";
  };
  return fmt::format("another catalog, '{}', has registered the same files as {}", text("catalog"),
                     text("table"));
}

}  // namespace

Claims read_claims(const Table& table) {
  const ClaimsFolder folder(table);
  Claims claims{.dismissed = read_dismissed(folder)};
  for (const std::string& name : folder.of_other_catalogs())
    claims.others.push_back(describe_claim(folder.read(name)));
  // The original is the one catalog that has no claim of its own.
  if (folder.has(folder.own()) && folder.has(original_claim))
    claims.others.emplace_back("it was registered from another catalog, which may still use its files");
  return claims;
}

std::vector<std::string> leave_claim(const Table& table, bool had_catalog) {
  const ClaimsFolder folder(table);
  if (folder.has(folder.own())) return {};
  std::vector<std::string> written;
  if (had_catalog && !folder.has(original_dropped) && !folder.has(original_claim))
    written.push_back(folder.write(original_claim));
  written.push_back(folder.write_own());
  return written;
}

void withdraw_claim(const Table& table) {
  const ClaimsFolder folder(table);
  if (folder.has(folder.own())) return folder.remove(folder.own());
  folder.write(original_dropped);
  folder.remove(original_claim);
}

void become_sole_claimant(const Table& table) {
  const ClaimsFolder folder(table);
  folder.write_own();
  folder.write(original_dropped);
  folder.remove(original_claim);
  for (const std::string& name : folder.of_other_catalogs()) folder.remove(name);
}

void dismiss_signs(const Table& table, const std::vector<std::string>& signs) {
  if (signs.empty()) return;
  const ClaimsFolder folder(table);
  std::set<std::string> all = read_dismissed(folder);
  all.insert_range(signs);
  folder.write(dismissed_signs, {{"signs", all}});
}

}  // namespace icekeel::table
