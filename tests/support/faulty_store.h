#pragma once

// A store whose new Parquet files are not what their writer was given, as if the writer had a bug.

#include <functional>

#include "io/store.h"

namespace icekeel {

/// Passes everything on to a real store, and calls `alter` with the location of each Parquet file once it is
/// closed.
class FaultyStore final : public io::Store {
 public:
  using Alter = std::function<void(const std::string& location)>;

  FaultyStore(std::shared_ptr<const io::Store> real, Alter alter)
      : real_(std::move(real)), alter_(std::move(alter)) {}

  std::unique_ptr<io::OutputFile> create(std::string_view location) const override {
    auto file = real_->create(location);
    if (!location.ends_with(".parquet")) return file;
    return std::make_unique<AlteredFile>(std::move(file), std::bind_front(alter_, std::string(location)));
  }

  std::string read(std::string_view location, std::int64_t max_bytes) const override {
    return real_->read(location, max_bytes);
  }
  std::unique_ptr<io::InputFile> open(std::string_view location) const override {
    return real_->open(location);
  }
  std::optional<io::ObjectInfo> stat(std::string_view location) const override {
    return real_->stat(location);
  }
  std::vector<io::ObjectInfo> list(std::string_view folder) const override { return real_->list(folder); }
  std::string fingerprint(std::string_view location) const override { return real_->fingerprint(location); }
  std::string resolve(std::string_view location) const override { return real_->resolve(location); }
  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    return real_->put_if_absent(location, bytes);
  }
  void put(std::string_view location, std::string_view bytes) const override { real_->put(location, bytes); }
  void remove(std::string_view location) const override { real_->remove(location); }
  io::MoveOutcome move(std::string_view from, std::string_view to) const override {
    return real_->move(from, to);
  }
  void sync(std::string_view folder) const override { real_->sync(folder); }
  void remove_empty_folder(std::string_view folder) const override { real_->remove_empty_folder(folder); }

 private:
  /// An output file that calls `alter` once it is closed.
  class AlteredFile final : public io::OutputFile {
   public:
    AlteredFile(std::unique_ptr<io::OutputFile> real, std::function<void()> alter)
        : real_(std::move(real)), alter_(std::move(alter)) {}
    void append(std::string_view bytes) override { real_->append(bytes); }
    void close() override {
      real_->close();
      alter_();
    }

   private:
    std::unique_ptr<io::OutputFile> real_;
    std::function<void()> alter_;
  };

  std::shared_ptr<const io::Store> real_;
  Alter alter_;
};

}  // namespace icekeel
