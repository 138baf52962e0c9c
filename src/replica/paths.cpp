#include "replica/paths.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::replica {

std::string ReplicaPaths::of(std::string_view path, std::string_view kind) const {
  const std::string prefix = source.ends_with('/') ? source : source + "/";
  if (path.starts_with(prefix)) {
    const std::string_view rest = path.substr(prefix.size());
    const auto is_odd = [](const std::string& part) { return part.empty() || part == "." || part == ".."; };
    if (std::ranges::none_of(split(rest, '/'), is_odd)) return io::child_of(replica, rest);
  }
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  return io::child_of(
      replica, fmt::format("{}/outside/{}/{}", kind, to_hex(hash128(folder)), path.substr(folder.size())));
}

ContentFile ReplicaPaths::of(ContentFile file) const {
  const std::optional<std::string> target(file.content == FileContent::position_deletes ? file.delete_target()
                                                                                        : std::nullopt);
  file.path = of(file.path);
  if (file.referenced_data_file) file.referenced_data_file = of(*file.referenced_data_file);
  for (auto* bounds : {&file.details.lower_bounds, &file.details.upper_bounds}) {
    if (!*bounds) continue;
    // Bounds on file paths do not hold for the mapped paths, unless both bounds are the same path.
    if (std::erase_if(**bounds, [](const auto& bound) { return bound.first == delete_file_path_id; }) > 0 &&
        target)
      (*bounds)->emplace_back(delete_file_path_id, of(*target));
  }
  return file;
}

}  // namespace icekeel::replica
