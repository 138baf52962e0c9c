#include "replica/copying.h"

#include "base/bytes.h"
#include "base/cancellation.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/next_step.h"
#include "format/deletes/deletion_vector.h"
#include "format/metadata_columns.h"
#include "format/statistics/puffin.h"
#include "input/sources.h"
#include "rows/read/deletes/delete_files.h"
#include "rows/read/stored_file.h"
#include "rows/scratch_file.h"
#include "rows/write/delete_writers.h"

namespace icekeel::replica {
namespace {

constexpr std::string_view copy_role = "replica's file";

[[noreturn]] void refuse_copy() {
  throw Error(ErrorKind::io, "the file that was read back differs from what was written",
              "The replica is unchanged. Run this again.");
}

/// The footer names each vector's data file. The blobs before it stay where they are.
std::string with_new_footer(std::string puffin, const ReplicaPaths& paths) {
  constexpr std::size_t tail_bytes = 12;
  if (puffin.size() < tail_bytes + (2 * puffin_magic.size()) || !puffin.ends_with(puffin_magic))
    fail_invalid("it is not a Puffin file");
  ByteReader tail(std::string_view(puffin).substr(puffin.size() - tail_bytes));
  const std::size_t length = tail.take<std::uint32_t>();
  if (tail.take<std::uint32_t>() != 0)
    throw Error(ErrorKind::unsupported, "its footer is compressed", "Compact the source first.");
  if (length > puffin.size() - tail_bytes) fail_invalid("its footer is longer than the file");
  const std::size_t start = puffin.size() - tail_bytes - length;
  auto parsed = parse_json(puffin.substr(start, length), limits::nesting_depth);
  if (!parsed)
    fail_invalid("{}", parsed.error().is_too_deep ? "its footer is nested too deep" : parsed.error().message);
  Json footer = *std::move(parsed);
  for (Json& blob : footer.at("blobs")) {
    if (!blob.contains("properties") || !blob["properties"].contains("referenced-data-file")) continue;
    Json& target = blob["properties"]["referenced-data-file"];
    target = paths.of(target.get<std::string>());
  }
  const std::string payload = footer.dump();
  puffin.resize(start);
  puffin += payload;
  append(puffin, static_cast<std::uint32_t>(payload.size()));
  append(puffin, std::uint32_t{0});
  return puffin += puffin_magic;
}

}  // namespace

bool copy_verified(const io::Store& from_store, const std::string& from, const io::Store& to_store,
                   const std::string& to) {
  const auto original = in_file("source's file", from, [&] {
    return with_next_step(
        ErrorKind::not_found,
        "If its snapshot has just expired, run this again. If not, `icekeel check` the source.",
        [&] { return from_store.open(from); });
  });
  const auto hash_of_copy = [&] {
    return in_file(copy_role, to, [&] { return input::hash_contents(*to_store.open(to)); });
  };
  if (const auto found = in_file(copy_role, to, [&] { return to_store.stat(to); })) {
    if (to_store.resolve(to) == from_store.resolve(from))
      fail_invalid("{} lies in the replica's own folder", from);
    if (found->size_bytes == original->size() &&
        hash_of_copy() == in_file("file", from, [&] { return input::hash_contents(*original); }))
      return false;
    in_file(copy_role, to, [&] { to_store.remove(to); });
  }
  const auto copy = in_file(copy_role, to, [&] { return to_store.create(to); });
  const Hash128 hash = in_file("file", from, [&] {
    return input::hash_contents(
        *original, [&](std::string_view piece) { in_file(copy_role, to, [&] { copy->append(piece); }); });
  });
  in_file(copy_role, to, [&] { copy->close(); });
  if (hash_of_copy() != hash) in_file(copy_role, to, refuse_copy);
  return true;
}

void put_verified(const io::Store& store, const std::string& location, std::string_view bytes) {
  check_cancelled();
  in_file(copy_role, location, [&] {
    store.put(location, bytes);
    if (store.read(location, limits::file_bytes) != bytes) refuse_copy();
  });
}

RewrittenDeletes rewrite_delete_file(const table::Table& source, const ContentFile& file,
                                     const ReplicaPaths& paths, const table::Table& replica) {
  const std::string location = paths.of(file.path);
  if (file.is_deletion_vector()) {
    const std::string bytes = in_file("delete file", file.path, [&] {
      return with_new_footer(source.store->read(file.path, limits::file_bytes), paths);
    });
    put_verified(*replica.store, location, bytes);
    return {std::ssize(bytes)};
  }
  rows::PositionsByPath deletes;
  for (auto& [path, positions] : rows::read_position_deletes(source, file))
    deletes.emplace(paths.of(path), std::move(positions));
  const auto scratch = std::make_shared<rows::ScratchFile>();
  ContentFile written = rows::encode_position_deletes(source.metadata, rows::output_to(scratch), deletes);
  written.path = location;
  put_verified(*replica.store, location, rows::read_range(*scratch, 0, scratch->size()));
  if (!std::ranges::equal(rows::read_position_deletes(replica, written), deletes))
    in_file(copy_role, location, refuse_copy);
  return {written.size_bytes, written};
}

}  // namespace icekeel::replica
