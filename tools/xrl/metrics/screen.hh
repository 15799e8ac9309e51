#pragma once

#include <termios.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace xipc::tools {

/// Takes over the terminal on standard output, and gives it back as it was.
class Screen {
 public:
  struct Size {
    std::size_t columns = std::string::npos;
    std::size_t rows = std::string::npos;

    friend bool operator==(const Size&, const Size&) = default;
  };

  static bool is_available();

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  [[nodiscard]] static Size size();

  /// Replaces what is shown. What does not fit is cut off.
  static void draw(const std::vector<std::string>& lines);

  /// Does not wait.
  [[nodiscard]] bool was_quit_pressed() const;

 private:
  /// Set if the keyboard is ours.
  std::optional<termios> saved_mode_;
};

}  // namespace xipc::tools
