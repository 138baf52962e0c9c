#include "engine/shared_folders.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/cancellation.h"
#include "io/location.h"
#include "table/folders.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

std::vector<table::TableSource> with_whole_catalogs(std::span<const table::TableSource> planned) {
  std::vector<table::TableSource> sources;
  std::set<const catalog::Catalog*> listed;
  for (const table::TableSource& source : planned) {
    if (!source.catalog) sources.push_back(source);
    if (!source.catalog || !listed.insert(source.catalog.get()).second) continue;
    for (const catalog::TableId& id : source.catalog->list_tables()) {
      sources.push_back({.name = {.catalog = source.name.catalog,
                                  .id = id,
                                  .text = to_string(id),
                                  .catalog_argument = source.name.catalog_argument},
                         .catalog = source.catalog});
    }
  }
  return sources;
}

std::vector<table::TableFolders> find_neighbours(std::span<const table::TableSource> planned,
                                                 std::span<const table::TableFolders> loaded,
                                                 catalog::Access access, Workers& workers) {
  access.events = {};
  std::map<table::TableName, const table::TableFolders*> known;
  for (const table::TableFolders& home : loaded) known.emplace(home.name, &home);
  const std::vector<table::TableSource> sources = with_whole_catalogs(planned);
  std::vector<table::TableFolders> neighbours;
  Workers(table::tables_at_once(sources, workers.threads()))
      .map_in_order(
          sources.size(),
          [&](std::size_t i) -> table::TableFolders {
            if (const auto found = known.find(sources[i].name); found != known.end()) return *found->second;
            try {
              return table::folders_of(table::load_table(sources[i], access));
            } catch (const Error& error) {
              check_cancelled();
              // The file that could not be read still shows where the table lives.
              return {.name = sources[i].name, .location = error.file()};
            }
          },
          [&](std::size_t, const table::TableFolders& neighbour) {
            neighbours.push_back(neighbour);
            for (const std::string& folder : neighbour.other_folders)
              neighbours.push_back({neighbour.name, neighbour.uuid, folder});
          });
  return neighbours;
}

bool deletes(const plan::Step& step) {
  return step.action >= policy::Action::expire;
}

void drop_unsafe_steps(plan::Plan& plan, std::span<const table::TableFolders> neighbours) {
  for (plan::Step& step : plan.steps) {
    if (!deletes(step)) continue;
    const auto sharer = std::ranges::find_if(neighbours, [&](const table::TableFolders& other) {
      // Two paths may name one table. Two names in a catalog are independent tables, even with the same UUID.
      const bool is_same =
          other.name.text == step.table.text || (!step.table.catalog && other.uuid == step.table_uuid);
      return !is_same && !other.location.empty() &&
             io::strip_folder(other.location, step.location).has_value();
    });
    step.shares_folder = sharer != neighbours.end();
    if (step.shares_folder && step.action == policy::Action::orphans) {
      plan.notes.push_back(
          {step.table, fmt::format("Orphans are not looked for: {} keeps its files in the same folder.",
                                   sharer->name.text)});
    }
  }
  std::erase_if(plan.steps, [](const plan::Step& step) {
    return step.shares_folder && step.action == policy::Action::orphans;
  });
}

}  // namespace

void protect_shared_folders(std::span<plan::Plan> plans, std::span<const table::TableSource> planned,
                            std::span<const table::TableFolders> loaded, const catalog::Access& access,
                            Workers& workers) {
  const auto has_deletes = [](const plan::Plan& plan) { return std::ranges::any_of(plan.steps, deletes); };
  if (std::ranges::none_of(plans, has_deletes)) return;
  const std::vector<table::TableFolders> neighbours = find_neighbours(planned, loaded, access, workers);
  for (plan::Plan& plan : plans) drop_unsafe_steps(plan, neighbours);
}

}  // namespace icekeel::engine
