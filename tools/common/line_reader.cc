#include "tools/common/line_reader.hh"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "libxipc/io/descriptor.hh"

namespace xipc::tools {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t block_size = 65536;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr char dos_end_of_file = '\x1A';

struct WideEncoding {
  std::string_view mark;
  const char* name;
};

/// The mark of UTF-16LE is the start of UTF-32LE's, and so comes after it.
constexpr std::array<WideEncoding, 4> wide_encodings{{{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                      {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                      {"\xFF\xFE", "UTF-16LE"},
                                                      {"\xFE\xFF", "UTF-16BE"}}};
constexpr std::size_t longest_mark = 4;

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
    if (text_[position_] == '\0') {
      throw NotText("this is not text: it holds a NUL byte, or is UTF-16 with no byte-order mark");
    }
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
    if (!is_encoding_known_ && (undecoded_.size() >= longest_mark || is_at_end_)) read_mark();
    if (converter_) {
      convert();
    } else if (is_encoding_known_) {
      text_.swap(undecoded_);
    }
    if (!text_.empty()) return true;
    if (is_at_end_) break;
    const std::string_view bytes = source_();
    is_at_end_ = bytes.empty();
    undecoded_ += bytes;
  }
  if (!undecoded_.empty()) throw NotText("the text ends in the middle of a character");
  return false;
}

void LineReader::read_mark() {
  is_encoding_known_ = true;
  for (const auto& [mark, name] : wide_encodings) {
    if (!undecoded_.starts_with(mark)) continue;
    iconv_t converter = ::iconv_open("UTF-8", name);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw InputError(fmt::format("this system's iconv cannot read {}", name));
    }
    converter_.reset(converter, ::iconv_close);
    encoding_ = name;
    return;
  }
}

void LineReader::convert() {
  // Two bytes of UTF-16 make at most three of UTF-8.
  text_.resize(2 * undecoded_.size());
  char* input = undecoded_.data();
  char* output = text_.data();
  std::size_t unread = undecoded_.size();
  std::size_t room = text_.size();
  const bool is_invalid =
      ::iconv(converter_.get(), &input, &unread, &output, &room) == SIZE_MAX && errno == EILSEQ;
  text_.resize(text_.size() - room);
  undecoded_.erase(0, undecoded_.size() - unread);
  // The lines before a fault are read first, so that the error names the right one.
  if (is_invalid && text_.empty()) throw NotText(fmt::format("this is not valid {}", encoding_));
}

}  // namespace xipc::tools
