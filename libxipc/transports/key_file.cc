#include "libxipc/transports/key_file.hh"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <filesystem>

#include "libxipc/base/split.hh"
#include "libxipc/io/descriptor.hh"
#include "libxipc/transports/random.hh"

namespace xipc {
namespace {

constexpr std::size_t fewest_digits = 64;
/// OpenSSL's own programs take no longer key.
constexpr std::size_t most_digits = 96;
constexpr std::size_t longest_key_name = 128;
constexpr off_t largest_key_file = 64 << 10;

Result<SharedKey> parse_key(std::string_view line) {
  const bool has_name = line.find(':') != std::string_view::npos;
  SharedKey key{.name = std::string(has_name ? trimmed(take_until(line, ':')) : "key"),
                .secret = {}};
  const std::string_view digits = trimmed(line);
  if (key.name.empty() || key.name.size() > longest_key_name || printable(key.name) != key.name ||
      digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    return bad_args("is not a name, a colon and hex digits, in ASCII, as xrl keygen writes");
  }
  if (digits.size() < fewest_digits) {
    return bad_args(fmt::format("is too short: a key has {} hex digits", fewest_digits));
  }
  if (digits.size() > most_digits || digits.size() % 2 != 0) {
    return bad_args(fmt::format("needs an even number of hex digits, up to {}", most_digits));
  }
  boost::algorithm::unhex(digits.begin(), digits.end(), std::back_inserter(key.secret));
  return key;
}

/// It looks at the file that it has opened, so that no other can be put in its place.
Result<std::string> read_private_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return system_failure("cannot be read", errno);
  if (!S_ISREG(status.st_mode)) return bad_args("is not a regular file");
  if ((status.st_mode & S_IRWXO) != 0) {
    return bad_args(fmt::format("is open to other users, with mode {:04o}; chmod o= it",
                                status.st_mode & ALLPERMS));
  }
  if (status.st_size > largest_key_file) {
    return bad_args(fmt::format("is over the limit of {} bytes", largest_key_file));
  }
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  const ssize_t size = ::read(file.get(), text.data(), text.size());
  if (size < 0) return system_failure("cannot be read", errno);
  text.resize(static_cast<std::size_t>(size));
  return text;
}

Result<std::vector<SharedKey>> read_keys(const std::string& path) {
  const auto text = read_private_file(path);
  auto keys = text ? parse_keys(*text) : text.error();
  if (keys) return keys;
  return bad_args(fmt::format("the key file {} {}", path, keys.error().note));
}

}  // namespace

Result<std::vector<SharedKey>> parse_keys(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::vector<SharedKey> keys;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    line = trimmed(take_until(line, '#'));
    if (line.empty()) continue;

    auto key = parse_key(line);
    const auto namesake = key ? std::ranges::find(keys, key->name, &SharedKey::name) : keys.end();
    if (namesake != keys.end() && *namesake != *key) key = bad_args("has the name of another key");
    if (!key) return bad_args(fmt::format("cannot be used: line {} {}", number, key.error().note));
    keys.push_back(std::move(*key));
  }
  if (keys.empty()) return bad_args("holds no key; xrl keygen makes one");
  return keys;
}

Result<void> create_key_file(const std::string& path) {
  constexpr mode_t owner_only = S_IRUSR | S_IWUSR;
  constexpr std::size_t name_digits = 8;
  const std::string line =
      fmt::format("xipc-{}:{}\n", random_hex(name_digits), random_hex(fewest_digits));
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, owner_only));
  if (!file && errno == EEXIST) return command_failed(path + " exists, and is left as it is");
  if (!file) return system_failure("cannot make " + path, errno);
  // A short write sets no errno.
  errno = ENOSPC;
  if (::fchmod(file.get(), owner_only) == 0 &&
      ::write(file.get(), line.data(), line.size()) == std::ssize(line) &&
      ::fsync(file.get()) == 0) {
    return {};
  }
  const Error failure = system_failure("cannot write " + path, errno);
  ::unlink(path.c_str());
  return failure;
}

std::shared_ptr<KeyFile> KeyFile::open(const std::string& path,
                                       std::shared_ptr<SessionContext> context) {
  if (path.empty()) return nullptr;
  auto keys = read_keys(path);
  if (!keys) throw SetupError(printable(keys.error().note));
  return std::make_shared<KeyFile>(std::filesystem::absolute(path), std::move(*keys),
                                   std::move(context));
}

const std::vector<SharedKey>& KeyFile::current_keys() {
  if (auto keys = read_keys(path_)) {
    keys_ = std::move(*keys);
  } else {
    context_->logger.warn("key files",
                          keys.error().note + "; going on with the keys that it last held");
  }
  return keys_;
}

}  // namespace xipc
