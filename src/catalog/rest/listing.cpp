#include "catalog/rest/listing.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"

namespace icekeel::catalog {
namespace {

constexpr std::size_t deepest_namespace = 32;
/// A catalog server handles far fewer concurrent requests than an object store.
constexpr int namespaces_at_once = 16;

struct AllPages {
  RestPage items;
  std::optional<Error> denial;
};

/// A first page with one of the statuses `empty` means that there is nothing to list.
AllPages all_pages(const RestClient& client, RestCall call, Properties query,
                   std::initializer_list<int> empty) {
  const std::string url = call.url;
  if (const std::string size = client.setting("rest-page-size"); !size.empty()) {
    if (parse_integer(size).value_or(0) <= 0) {
      throw Error(ErrorKind::usage, fmt::format("rest-page-size is '{}'", size),
                  "Give a positive number, such as 100.");
    }
    query.insert({{"pageSize", size}, {"pageToken", ""}});
  }
  AllPages all;
  for (std::set<std::string> tokens;;) {
    call.url = query.empty() ? url : url + "?" + io::url_query(query);
    const RestReply reply = client.send(call);
    if (reply.status == 403 && !reply.is_unauthenticated()) {
      all.denial = rest_error(call, reply);
      return all;
    }
    if (tokens.empty() && !reply.is_throttled() && std::ranges::contains(empty, reply.status)) return all;
    if (!reply.is_success()) throw rest_error(call, reply);
    RestPage page = parse_rest_page(reply.body);
    all.items.namespaces.append_range(std::move(page.namespaces));
    all.items.tables.append_range(std::move(page.tables));
    if (page.next_token.empty()) return all;
    if (!tokens.insert(page.next_token).second)
      throw Error(ErrorKind::io, "the catalog lists the same page again and again");
    query["pageToken"] = page.next_token;
  }
}

/// The tables and the namespaces directly inside `ns`.
AllPages contents_of(const RestClient& client, const NamespaceLevels& ns) {
  const std::string name = join(ns, ".");
  const std::string url = client.url("namespaces");
  if (ns.empty()) return all_pages(client, {.action = "list its namespaces", .url = url}, {}, {});
  // The namespace may have been dropped since it was listed.
  AllPages tables =
      all_pages(client, {.action = "list the tables of " + name, .url = client.namespace_url(ns) + "/tables"},
                {}, {404});
  if (ns.size() >= deepest_namespace) return tables;
  // A server without nested namespaces rejects the request, or ignores `parent`.
  AllPages children = all_pages(client, {.action = "list the namespaces in " + name, .url = url},
                                {{"parent", client.namespace_text(ns)}}, {400, 404, 406, 501});
  std::erase_if(children.items.namespaces, [&](const NamespaceLevels& child) {
    return child.size() <= ns.size() || !std::equal(ns.begin(), ns.end(), child.begin());
  });
  tables.items.namespaces = std::move(children.items.namespaces);
  if (!tables.denial) tables.denial = std::move(children.denial);
  return tables;
}

}  // namespace

RestListing list_rest_catalog(const RestClient& client) {
  RestListing listing;
  std::set<NamespaceLevels> namespaces;
  std::set<TableId> tables;
  Workers workers(namespaces_at_once);
  for (std::vector<NamespaceLevels> level(1); !level.empty();) {
    std::vector<NamespaceLevels> below;
    workers.map_in_order(
        level.size(), [&](std::size_t i) { return contents_of(client, level[i]); },
        [&](std::size_t i, AllPages found) {
          if (found.denial) {
            listing.denied_namespaces.emplace_back(level[i].empty() ? "*" : join(level[i], "."),
                                                   *std::move(found.denial));
          }
          tables.insert_range(found.items.tables);
          for (NamespaceLevels& ns : found.items.namespaces) {
            if (!ns.empty() && namespaces.insert(ns).second) below.push_back(std::move(ns));
          }
        });
    level = std::move(below);
  }
  listing.namespaces.assign_range(namespaces);
  listing.tables.assign_range(tables);
  return listing;
}

std::vector<TableId> list_rest_views(const RestClient& client,
                                     const std::vector<NamespaceLevels>& namespaces) {
  std::vector<TableId> views;
  if (!client.offers("GET", "namespaces/{namespace}/views")) return views;
  Workers(namespaces_at_once)
      .map_in_order(
          namespaces.size(),
          [&](std::size_t i) {
            const RestCall call{.action = "list the views of " + join(namespaces[i], "."),
                                .url = client.namespace_url(namespaces[i]) + "/views"};
            return all_pages(client, call, {}, {400, 404, 406, 501}).items.tables;
          },
          [&](std::size_t, const std::vector<TableId>& found) { views.append_range(found); });
  std::ranges::sort(views);
  return views;
}

}  // namespace icekeel::catalog
