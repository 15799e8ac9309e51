#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace xipc::tools {

/// A file that cannot be read, or whose content is refused.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bytes that are not text in any encoding that is read.
class NotText : public InputError {
 public:
  using InputError::InputError;
};

/// Returns the next bytes of an input, which stay valid until the next call. Empty at the end.
using ByteSource = std::function<std::string_view()>;

/// Reads from an open descriptor, which it does not own. The source throws InputError.
ByteSource descriptor_source(int descriptor);

/// Throws InputError, with the cause alone, if the file cannot be opened.
ByteSource file_source(const std::string& path);

/// Splits text into lines however it was saved: with LF, CRLF or CR, and as UTF-16 or UTF-32 with
/// a byte-order mark. Those come out as UTF-8, and other bytes come out as they are.
/// It holds one line at a time, and never reads further than the line that it returns.
class LineReader {
 public:
  /// Enough for the largest frame with every byte escaped.
  static constexpr std::size_t longest_line = std::size_t{64} << 20;

  explicit LineReader(ByteSource source) : source_(std::move(source)) {}

  /// False at the end. Throws InputError, with the cause alone, for what is not text.
  bool read(std::string& line);

  /// The line last read or refused, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_number_; }

 private:
  bool refill();
  void read_mark();
  void convert();

  ByteSource source_;
  /// An iconv_t, if the input is in the wide encoding that `encoding_` names.
  std::shared_ptr<void> converter_;
  std::string_view encoding_;
  bool is_encoding_known_ = false;
  bool is_at_end_ = false;
  bool follows_cr_ = false;
  std::string undecoded_;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t line_number_ = 0;
};

}  // namespace xipc::tools
