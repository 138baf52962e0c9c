#include "catalog/other_formats.h"

#include <algorithm>

#include "catalog/table_folder.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

constexpr std::size_t one_page = 999;

/// We often lack permission for the folders above a table. On local disk, any failure there is treated as
/// denied.
template <typename Look>
auto unless_closed(const io::Store& store, std::string_view folder, Look look) -> decltype(look()) {
  try {
    return in_file("folder", folder, look);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied && error.kind() != ErrorKind::unsupported &&
        store.is_remote(folder))
      throw;
    return {};
  }
}

std::vector<FormatFolder> formats_among(const io::Store& store, std::string_view folder,
                                        const auto& has_folder) {
  std::vector<FormatFolder> formats;
  for (const std::string_view name : {"_delta_log", ".hoodie"}) {
    if (has_folder(name)) formats.push_back({*format_of_log(name), io::child_of(folder, name)});
  }
  if (has_folder("snapshot") && has_folder("schema") && store.stat(io::child_of(folder, "schema/schema-0")))
    formats.push_back({"Paimon", io::child_of(folder, "snapshot")});
  return formats;
}

std::vector<FormatFolder> probe_formats(const io::Store& store, std::string_view folder) {
  return formats_among(store, folder, [&](std::string_view name) {
    return !store.list_first(io::child_of(folder, name), 1).empty();
  });
}

/// Whether `folder` is a bucket or a folder, and not what is left of a scheme or a root.
bool is_real_folder(std::string_view folder) {
  return folder.size() > 1 && !folder.ends_with('/') && !folder.ends_with(':');
}

}  // namespace

std::optional<std::string_view> format_of_log(std::string_view name) {
  if (name == "_delta_log") return "Delta Lake";
  if (name == ".hoodie") return "Hudi";
  return std::nullopt;
}

FolderContents examine_folder(const io::Store& store, std::string_view folder) {
  return unless_closed(store, folder, [&] {
    auto all = store.list_names(folder);
    FolderContents contents{.children = all ? *std::move(all) : store.list_first(folder, one_page)};
    const auto is_listed = [&](std::string_view name) {
      return std::ranges::any_of(contents.children, [&](const io::ObjectInfo& child) {
        return child.is_folder && child.name == name;
      });
    };
    const bool is_whole = !store.is_remote(folder) || contents.children.size() <= one_page;
    contents.formats = is_whole ? formats_among(store, folder, is_listed) : probe_formats(store, folder);
    return contents;
  });
}

std::optional<EnclosingTable> find_enclosing_table(const io::Store& store, std::string_view folder,
                                                   std::string_view root) {
  for (; is_real_folder(folder) && (root.empty() || io::strip_folder(folder, root) != "");
       folder = io::parent_of(folder)) {
    const auto formats = unless_closed(store, folder, [&] { return probe_formats(store, folder); });
    if (!formats.empty()) return EnclosingTable{std::string(folder), formats.front().format};
    if (unless_closed(store, folder, [&] { return is_table_folder(store, folder); }))
      return EnclosingTable{std::string(folder), "Iceberg"};
  }
  return std::nullopt;
}

}  // namespace icekeel::catalog
