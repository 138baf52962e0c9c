#include "health/shared_folders.h"

#include <algorithm>
#include <set>

#include "io/location.h"

namespace icekeel {
namespace {

struct Neighbour {
  std::string name;
  std::optional<std::string> uuid;
  std::string location;
};

std::vector<TableSource> with_whole_catalogs(std::span<const TableSource> planned) {
  std::vector<TableSource> sources;
  std::set<const Catalog*> listed;
  for (const TableSource& source : planned) {
    if (!source.catalog) sources.push_back(source);
    if (!source.catalog || !listed.insert(source.catalog.get()).second) continue;
    for (const TableId& id : source.catalog->list_tables()) {
      sources.push_back({.name = {.catalog = source.name.catalog, .id = id, .text = to_string(id)},
                         .catalog = source.catalog});
    }
  }
  return sources;
}

std::vector<Neighbour> find_neighbours(std::span<const TableSource> planned, Access access,
                                       Workers& workers) {
  access.events = {};
  const std::vector<TableSource> sources = with_whole_catalogs(planned);
  std::vector<Neighbour> neighbours;
  workers.map_in_order(
      sources.size(),
      [&](std::size_t i) -> Neighbour {
        try {
          const Table table = load_table(sources[i], access);
          return {table.name.text, table.metadata.uuid, table.metadata.location};
        } catch (const Error& error) {
          // The file that could not be read still shows where the table lives.
          return {.name = sources[i].name.text, .location = error.file()};
        }
      },
      [&](std::size_t, Neighbour neighbour) { neighbours.push_back(std::move(neighbour)); });
  return neighbours;
}

}  // namespace

void spare_shared_folders(Plan& plan, std::span<const TableSource> planned, const Access& access,
                          Workers& workers) {
  const auto deletes = [](const Step& step) { return step.action >= Action::expire; };
  if (std::ranges::none_of(plan.steps, deletes)) return;
  const std::vector<Neighbour> neighbours = find_neighbours(planned, access, workers);
  for (Step& step : plan.steps) {
    if (!deletes(step)) continue;
    const auto sharer = std::ranges::find_if(neighbours, [&](const Neighbour& other) {
      // Two paths may name one table. Two names in a catalog go their own ways, whatever their UUIDs.
      const bool is_same =
          other.name == step.table.text || (!step.table.catalog && other.uuid == step.table_uuid);
      return !is_same && !other.location.empty() && strip_folder(other.location, step.location).has_value();
    });
    step.shares_folder = sharer != neighbours.end();
    if (step.shares_folder && step.action == Action::orphans) {
      plan.notes.push_back(
          {step.table,
           fmt::format("Orphans are not looked for: {} keeps its files in the same folder.", sharer->name)});
    }
  }
  std::erase_if(plan.steps,
                [](const Step& step) { return step.shares_folder && step.action == Action::orphans; });
}

}  // namespace icekeel
