#include "edit/load/new_inputs.h"

#include <algorithm>
#include <list>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"
#include "input/text/byte_stream.h"
#include "rows/scratch_file.h"

namespace icekeel::edit {
namespace {

/// The inputs that a bookmark has recorded, and those that this run loads.
class KnownInputs {
 public:
  struct Known : LoadedInput {
    /// The index of the bookmark entry. For this run's inputs, it is one past the last entry.
    std::size_t entry = 0;
  };

  void add(LoadedInput input, std::size_t entry) {
    Known& known = all_.emplace_back(std::move(input), entry);
    by_location_.emplace(known.location, &known);
    by_hash_.emplace(known.hash, &known);
  }

  void rename(Known& known, const std::string& location) {
    const auto [first, end] = by_location_.equal_range(known.location);
    by_location_.erase(std::ranges::find(first, end, &known, &Index::value_type::second));
    known.location = location;
    by_location_.emplace(location, &known);
  }

  std::vector<Known*> at(const std::string& location) const { return found(by_location_, location); }
  std::vector<Known*> with(const std::string& hash) const { return found(by_hash_, hash); }
  /// Returns the known inputs that this file may be a rotated or compressed form of.
  std::vector<Known*> named_like(const std::string& location) const {
    // The names that a.1.csv.gz may have had are a.1.csv.gz, a.1.csv, a.1, a, a.gz and a.csv.gz.
    const std::size_t first_point = location.find('.', location.rfind('/') + 1);
    std::set<std::string> names = {location};
    for (std::size_t point = first_point; point != std::string::npos; point = location.find('.', point + 1)) {
      names.insert(location.substr(0, point));
      names.insert(location.substr(0, first_point) + location.substr(point));
    }
    std::vector<Known*> alike;
    for (const std::string& name : names) alike.append_range(at(name));
    return alike;
  }
  bool has(const std::string& hash) const { return by_hash_.contains(hash); }

  std::map<std::size_t, std::vector<LoadedInput>> by_entry() const {
    std::map<std::size_t, std::vector<LoadedInput>> entries;
    for (const Known& known : all_) entries[known.entry].push_back(known);
    return entries;
  }

 private:
  using Index = std::multimap<std::string, Known*>;

  static std::vector<Known*> found(const Index& index, const std::string& key) {
    const auto [first, end] = index.equal_range(key);
    return {std::from_range, std::ranges::subrange(first, end) | std::views::values};
  }

  std::list<Known> all_;
  Index by_location_;
  Index by_hash_;
};

/// An object store gives milliseconds in a listing, but only seconds for a HEAD request.
bool has_size_and_time(const LoadedInput& input, std::int64_t size_bytes, std::int64_t modified_ms) {
  const bool is_coarse = modified_ms % second_ms == 0 || input.modified_ms % second_ms == 0;
  const std::int64_t tick_ms = is_coarse ? second_ms : 1;
  return input.size_bytes == size_bytes && input.modified_ms / tick_ms == modified_ms / tick_ms;
}

/// If the file is compressed, returns the `hash_contents` of the decompressed bytes.
std::optional<std::string> hash_inflated(const input::InputSource& source) {
  input::ByteStream bytes(source.open());
  if (!bytes.is_compressed()) return std::nullopt;
  rows::ScratchFile plain;
  for (std::string piece; !(piece = bytes.read(mib)).empty();) plain.append(piece);
  return to_hex(input::hash_contents(plain));
}

class InputChooser {
 public:
  InputChooser(const Bookmark& bookmark, const InputChoice& choice, KnownInputs& known)
      : bookmark_(bookmark), choice_(choice), known_(known) {}

  /// Whether the file is one that the bookmark has under another name, which is gone.
  bool follow_rename(const input::InputSource& source, const LoadedInput& record) {
    if (!source.store) return false;
    for (KnownInputs::Known* old : known_.with(record.hash)) {
      if (old->location == "-" || !has_size_and_time(*old, record.size_bytes, record.modified_ms)) continue;
      const auto there = choice_.look_at(old->location);
      if (there && there->size_bytes == old->size_bytes &&
          (has_size_and_time(*old, there->size_bytes, there->modified_ms) || !reused.contains(old->location)))
        continue;
      known_.rename(*old, record.location);
      return true;
    }
    return false;
  }

  /// Whether the file is a copy that should be skipped.
  bool skip_copy(const input::InputSource& source, const LoadedInput& record) {
    if (choice_.copies == Copies::take) return false;
    std::string hash = record.hash;
    if (!known_.has(hash) && !known_.named_like(source.location).empty())
      hash = input::in_input(source.name, [&] { return hash_inflated(source); }).value_or(hash);
    if (!known_.has(hash) || !choice_.has_rows(source)) return false;
    const KnownInputs::Known& original = *known_.with(hash).front();
    if (choice_.copies == Copies::refuse && !choice_.names_its_commits(source)) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("input {}: it has the contents of {}, which the bookmark '{}' {}", source.name,
                      original.location == "-" ? "standard input" : original.location, bookmark_.name,
                      original.entry < bookmark_.journal.entries.size() ? "has loaded" : "also loads"),
          "To skip such files, pass --skip-copies. For rows that are new and only look the same, "
          "see this command's help.");
    }
    known_.add(record, original.entry);
    return true;
  }

  void check_is_unchanged(const input::InputSource& source) const {
    if (!source.store || choice_.loads_changed) return;
    const auto refuse = [&](std::string_view how, const std::string& next_step) {
      throw Error(ErrorKind::invalid,
                  fmt::format("input {}: it has {} since the bookmark '{}' loaded it", source.name, how,
                              bookmark_.name),
                  next_step);
    };
    // The file may have grown and then been rotated to a longer name.
    for (const KnownInputs::Known* old : known_.named_like(source.location)) {
      const bool may_be_it = old->size_bytes < source.size_bytes &&
                             old->entry < bookmark_.journal.entries.size() &&
                             (old->location == source.location ||
                              (old->location.size() < source.location.size() &&
                               (reused.contains(old->location) || !choice_.look_at(old->location))));
      if (may_be_it && to_hex(input::hash_start(*source.open(), old->size_bytes)) == old->hash)
        refuse("grown",
               fmt::format("Move what follows its first {} bytes to a file of its own.", old->size_bytes));
    }
    if (known_.at(source.location).empty()) return;
    refuse("changed",
           "Put its new rows in a file of their own, and leave this one out. Only if the table has none "
           "of its rows, pass --take-changed.");
  }

  /// The locations that this run has found other contents at.
  std::set<std::string> reused;

 private:
  const Bookmark& bookmark_;
  const InputChoice& choice_;
  KnownInputs& known_;
};

}  // namespace

LoadedInput record_of(const input::InputSource& source) {
  return {source.location, source.size_bytes, source.modified_ms,
          input::in_input(source.name, [&] { return to_hex(input::hash_contents(*source.open())); })};
}

NewInputs choose_new_inputs(Bookmark& bookmark, const std::vector<bool>& counts,
                            std::vector<input::InputSource> sources, const InputChoice& choice,
                            Workers& workers) {
  std::vector<JournalEntry>& entries = bookmark.journal.entries;
  KnownInputs known;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!counts[i]) continue;
    for (LoadedInput& input : parse_inputs(entries[i].contents)) known.add(std::move(input), i);
  }
  const auto record_if_unknown = [&](std::size_t i) -> std::optional<LoadedInput> {
    const input::InputSource& source = sources[i];
    const std::vector<KnownInputs::Known*> earlier = known.at(source.location);
    const auto is_untouched = [&](const LoadedInput* input) {
      return source.store && input->size_bytes == source.size_bytes &&
             input->modified_ms == source.modified_ms;
    };
    // An empty file may be one that its writer has only begun.
    if (source.size_bytes == 0 || std::ranges::any_of(earlier, is_untouched)) return std::nullopt;
    LoadedInput record = record_of(source);
    if (std::ranges::contains(earlier, record.hash, &LoadedInput::hash)) return std::nullopt;
    return record;
  };
  InputChooser chooser(bookmark, choice, known);
  std::vector<std::pair<std::size_t, LoadedInput>> unknown;
  workers.map_in_order(sources.size(), record_if_unknown,
                       [&](std::size_t i, std::optional<LoadedInput> record) {
                         if (record)
                           chooser.reused.insert(unknown.emplace_back(i, *std::move(record)).second.location);
                       });

  // Renames come first, since a rotated file leaves its name to a new one.
  NewInputs chosen;
  chosen.has_new_names = std::erase_if(unknown, [&](const auto& file) {
                           return chooser.follow_rename(sources[file.first], file.second);
                         }) > 0;
  for (auto& [i, record] : unknown) {
    if (chooser.skip_copy(sources[i], record)) {
      chosen.has_new_names = true;
      continue;
    }
    chooser.check_is_unchanged(sources[i]);
    known.add(std::move(record), entries.size());
    chosen.sources.push_back(std::move(sources[i]));
  }
  chosen.skipped = std::ssize(sources) - std::ssize(chosen.sources);
  for (auto& [entry, inputs] : known.by_entry()) {
    if (entry == entries.size()) {
      chosen.records = std::move(inputs);
    } else if (chosen.has_new_names) {
      entries[entry].contents = write_inputs(inputs);
    }
  }
  return chosen;
}

}  // namespace icekeel::edit
