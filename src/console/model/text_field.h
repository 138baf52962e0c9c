#pragma once

#include <string>
#include <string_view>

namespace icekeel::console {

/// One character as it was typed, or the name of a key: "Enter", "Esc", "Tab", "BackTab", "Backspace",
/// "Delete", "Up", "Down", "Left", "Right", "Home", "End", "PageUp", "PageDown", or such as "Ctrl-R".
using Key = std::string_view;

/// Text that is being typed.
class TextField {
 public:
  explicit TextField(std::string text = {}) : text_(std::move(text)), cursor_(text_.size()) {}

  const std::string& text() const { return text_; }
  /// The cursor's offset, in bytes.
  std::size_t cursor() const { return cursor_; }

  /// False if the key means nothing here. Enter is the owner's to handle.
  bool press(Key key);
  void insert(std::string_view text);

 private:
  std::size_t before(std::size_t at) const;
  std::size_t after(std::size_t at) const;
  std::size_t line_start(std::size_t at) const;
  std::size_t line_end(std::size_t at) const;
  /// To the same column of the line that starts there.
  void move_to_line(std::size_t start);

  std::string text_;
  std::size_t cursor_;
};

}  // namespace icekeel::console
