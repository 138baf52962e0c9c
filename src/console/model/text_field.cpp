#include "console/model/text_field.h"

#include <algorithm>

#include "base/text.h"

namespace icekeel::console {

std::size_t TextField::before(std::size_t at) const {
  return at == 0 ? at : at - final_code_point(std::string_view(text_).substr(0, at)).length;
}

std::size_t TextField::after(std::size_t at) const {
  return at == text_.size() ? at : at + first_code_point(std::string_view(text_).substr(at)).length;
}

std::size_t TextField::line_start(std::size_t at) const {
  return at == 0 ? 0 : text_.rfind('\n', at - 1) + 1;
}

std::size_t TextField::line_end(std::size_t at) const {
  return std::min(text_.find('\n', at), text_.size());
}

void TextField::move_to_line(std::size_t start) {
  std::size_t target = start;
  for (std::size_t at = line_start(cursor_); at < cursor_ && target < line_end(start); at = after(at))
    target = after(target);
  cursor_ = target;
}

void TextField::insert(std::string_view text) {
  text_.insert(cursor_, text);
  cursor_ += text.size();
}

bool TextField::press(Key key) {
  if (key == "Left") {
    cursor_ = before(cursor_);
  } else if (key == "Right") {
    cursor_ = after(cursor_);
  } else if (key == "Home" || key == "Ctrl-A") {
    cursor_ = line_start(cursor_);
  } else if (key == "End" || key == "Ctrl-E") {
    cursor_ = line_end(cursor_);
  } else if (key == "Up") {
    if (line_start(cursor_) > 0) move_to_line(line_start(line_start(cursor_) - 1));
  } else if (key == "Down") {
    if (line_end(cursor_) < text_.size()) move_to_line(line_end(cursor_) + 1);
  } else if (key == "Backspace" || key == "Ctrl-U") {
    const std::size_t start = key == "Backspace" ? before(cursor_) : 0;
    text_.erase(start, cursor_ - start);
    cursor_ = start;
  } else if (key == "Delete") {
    text_.erase(cursor_, after(cursor_) - cursor_);
  } else if (!key.empty() && first_code_point(key).length == key.size()) {
    insert(key);
  } else {
    return false;
  }
  return true;
}

}  // namespace icekeel::console
