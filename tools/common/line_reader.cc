#include "tools/common/line_reader.hh"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "libxipc/transports/descriptor.hh"
#include "tools/common/unicode.hh"

namespace xipc::tools {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t block_size = 65536;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr char dos_end_of_file = '\x1A';

[[noreturn]] void throw_errno() { throw InputError(std::generic_category().message(errno)); }

}  // namespace

ByteSource descriptor_source(int descriptor) {
  return [descriptor, block = std::string(block_size, '\0')]() mutable -> std::string_view {
    while (true) {
      const ssize_t count = ::read(descriptor, block.data(), block.size());
      if (count >= 0) return {block.data(), static_cast<std::size_t>(count)};
      if (errno != EINTR && errno != EAGAIN) throw_errno();
      pollfd input{.fd = descriptor, .events = POLLIN, .revents = 0};
      ::poll(&input, 1, -1);
    }
  };
}

ByteSource file_source(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_errno();
  return [owner = std::make_shared<Descriptor>(descriptor), read = descriptor_source(descriptor)] {
    return read();
  };
}

bool LineReader::read(std::string& line) {
  line.clear();
  ++line_number_;
  bool is_ended = false;
  while (!is_ended && (position_ < text_.size() || refill())) {
    if (std::exchange(follows_cr_, false) && text_[position_] == '\n') {
      ++position_;
      continue;
    }
    const std::size_t length = std::strcspn(&text_[position_], "\r\n");
    line.append(text_, position_, length);
    if (line.size() > longest_line) {
      throw InputError(fmt::format("the line is longer than {} MiB", longest_line >> 20U));
    }
    position_ += length;
    if (position_ == text_.size()) continue;
    if (text_[position_] == '\0') throw InputError("this is not text: it holds a NUL byte");
    follows_cr_ = text_[position_++] == '\r';
    is_ended = true;
  }
  // Any line may have a mark, since files get joined.
  if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
  if (!is_ended && line.ends_with(dos_end_of_file)) line.pop_back();
  return is_ended || !line.empty();
}

bool LineReader::refill() {
  text_.clear();
  position_ = 0;
  while (true) {
    if (unit_size_ != 0 || detect_encoding()) {
      if (unit_size_ == 1) {
        text_.swap(undecoded_);
      } else {
        decode_wide();
      }
    }
    if (!text_.empty()) return true;
    if (is_at_end_) break;
    const std::string_view bytes = source_();
    is_at_end_ = bytes.empty();
    undecoded_ += bytes;
  }
  if (!undecoded_.empty()) throw InputError("the text ends in the middle of a character");
  return false;
}

/// With no mark, the zero bytes of the first character tell, since that is ASCII.
bool LineReader::detect_encoding() {
  if (undecoded_.size() < 4 && !is_at_end_) return false;
  const std::string_view start = std::string_view(undecoded_).substr(0, 4);
  is_big_endian_ = start.starts_with('\0') || start.starts_with("\xFE\xFF");
  if (start.starts_with("\0\0"sv) || (start.size() == 4 && start.ends_with("\0\0"sv))) {
    unit_size_ = 4;
  } else if (is_big_endian_ || start.starts_with("\xFF\xFE") || start.find('\0') == 1) {
    unit_size_ = 2;
  } else {
    unit_size_ = 1;
  }
  return true;
}

void LineReader::decode_wide() {
  const auto unit_at = [this](std::size_t offset) {
    char32_t unit = 0;
    for (std::size_t i = 0; i < unit_size_; ++i) {
      const std::size_t index = offset + (is_big_endian_ ? i : unit_size_ - 1 - i);
      unit = unit << 8U | static_cast<unsigned char>(undecoded_[index]);
    }
    return unit;
  };
  std::size_t used = 0;
  while (used + unit_size_ <= undecoded_.size()) {
    char32_t character = unit_at(used);
    std::size_t size = unit_size_;
    if (unit_size_ == 2 && character >= first_high_surrogate && character < first_low_surrogate) {
      size = 4;
      if (used + size > undecoded_.size()) break;
      if (const char32_t low = unit_at(used + 2);
          low >= first_low_surrogate && low <= last_surrogate) {
        character = first_supplementary + ((character - first_high_surrogate) << 10U) +
                    (low - first_low_surrogate);
      }
    }
    if (!is_character(character)) {
      // The lines before the fault are read first, so that the error names the right one.
      if (!text_.empty()) break;
      throw InputError(fmt::format("this is not valid UTF-{}", 8 * unit_size_));
    }
    append_utf8(text_, character);
    used += size;
  }
  undecoded_.erase(0, used);
}

}  // namespace xipc::tools
