#include "engine/shared_folders.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "io/location.h"
#include "table/folders.h"
#include "table/select.h"
#include "base/cancellation.h"

namespace icekeel {
namespace {

std::vector<TableSource> with_whole_catalogs(std::span<const TableSource> planned) {
  std::vector<TableSource> sources;
  std::set<const Catalog*> listed;
  for (const TableSource& source : planned) {
    if (!source.catalog) sources.push_back(source);
    if (!source.catalog || !listed.insert(source.catalog.get()).second) continue;
    for (const TableId& id : source.catalog->list_tables()) {
      sources.push_back({.name = {.catalog = source.name.catalog,
                                  .id = id,
                                  .text = to_string(id),
                                  .catalog_argument = source.name.catalog_argument},
                         .catalog = source.catalog});
    }
  }
  return sources;
}

std::vector<TableFolders> find_neighbours(std::span<const TableSource> planned,
                                       std::span<const TableFolders> loaded, Access access, Workers& workers) {
  access.events = {};
  std::map<TableName, const TableFolders*> known;
  for (const TableFolders& home : loaded) known.emplace(home.name, &home);
  const std::vector<TableSource> sources = with_whole_catalogs(planned);
  std::vector<TableFolders> neighbours;
  Workers(tables_at_once(sources, workers.threads()))
      .map_in_order(
          sources.size(),
          [&](std::size_t i) -> TableFolders {
            if (const auto found = known.find(sources[i].name); found != known.end())
              return *found->second;
            try {
              return folders_of(load_table(sources[i], access));
            } catch (const Error& error) {
              check_cancelled();
              // The file that could not be read still shows where the table lives.
              return {.name = sources[i].name, .location = error.file()};
            }
          },
          [&](std::size_t, const TableFolders& neighbour) {
            neighbours.push_back(neighbour);
            for (const std::string& folder : neighbour.other_folders)
              neighbours.push_back({neighbour.name, neighbour.uuid, folder});
          });
  return neighbours;
}

bool deletes(const Step& step) {
  return step.action >= Action::expire;
}

void spare(Plan& plan, std::span<const TableFolders> neighbours) {
  for (Step& step : plan.steps) {
    if (!deletes(step)) continue;
    const auto sharer = std::ranges::find_if(neighbours, [&](const TableFolders& other) {
      // Two paths may name one table. Two names in a catalog go their own ways, whatever their UUIDs.
      const bool is_same =
          other.name.text == step.table.text || (!step.table.catalog && other.uuid == step.table_uuid);
      return !is_same && !other.location.empty() && strip_folder(other.location, step.location).has_value();
    });
    step.shares_folder = sharer != neighbours.end();
    if (step.shares_folder && step.action == Action::orphans) {
      plan.notes.push_back(
          {step.table, fmt::format("Orphans are not looked for: {} keeps its files in the same folder.",
                                   sharer->name.text)});
    }
  }
  std::erase_if(plan.steps,
                [](const Step& step) { return step.shares_folder && step.action == Action::orphans; });
}

}  // namespace

void spare_shared_folders(std::span<Plan> plans, std::span<const TableSource> planned,
                          std::span<const TableFolders> loaded, const Access& access, Workers& workers) {
  const auto has_deletes = [](const Plan& plan) { return std::ranges::any_of(plan.steps, deletes); };
  if (std::ranges::none_of(plans, has_deletes)) return;
  const std::vector<TableFolders> neighbours = find_neighbours(planned, loaded, access, workers);
  for (Plan& plan : plans) spare(plan, neighbours);
}

}  // namespace icekeel
