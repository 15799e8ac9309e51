#include "libxipc/tests/transports/surroundings.hh"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "libxipc/tests/transports/endpoint.hh"
#include "libxipc/transports/families.hh"

namespace xipc::transport_test {

namespace fs = std::filesystem;

Folder::Folder() {
  if (::mkdtemp(path_.data()) == nullptr) throw Failure(system_failure("mkdtemp", errno));
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::set<std::string> Folder::files() const {
  std::set<std::string> paths;
  for (const auto& entry : fs::directory_iterator(path_)) paths.insert(entry.path());
  return paths;
}

Child::Child(const std::function<void(Child&)>& body) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure(system_failure("socketpair", errno));
  }
  socket_ = Descriptor(ends[0]);
  Descriptor childs_end(ends[1]);
  // Or a child could print the parent's buffered output again.
  std::ignore = std::fflush(nullptr);
  pid_ = ::fork();
  if (pid_ < 0) throw Failure(system_failure("fork", errno));
  if (pid_ > 0) return;

  socket_ = std::move(childs_end);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  try {
    body(*this);
  } catch (const std::exception& error) {
    tell(std::string("the child threw: ") + error.what());
    ::_exit(1);
  }
  ::_exit(0);
}

void Child::tell(std::string_view text) {
  ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

void Child::linger() {
  for (;;) ::pause();
}

std::string Child::hear() {
  pollfd wait{.fd = socket_.get(), .events = POLLIN, .revents = 0};
  if (::poll(&wait, 1, static_cast<int>(3 * patience.count())) != 1) return "the child is silent";
  std::array<char, 4096> text{};
  const ssize_t size = ::recv(socket_.get(), text.data(), text.size(), 0);
  return size > 0 ? std::string(text.data(), static_cast<std::size_t>(size)) : "the child is dead";
}

void Child::stop() const {
  ::kill(pid_, SIGSTOP);
  ::waitpid(pid_, nullptr, WUNTRACED);
}

void Child::kill() {
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(std::exchange(pid_, 0), nullptr, 0);
}

std::string in_child(const std::function<std::string()>& body) {
  return Child([&](Child& self) { self.tell(body()); }).hear();
}

bool enter_namespaces(int kinds) {
  if (::unshare(kinds) == 0) return true;
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  return ::unshare(kinds | CLONE_NEWUSER) == 0 &&
         std::ofstream("/proc/self/setgroups") << "deny" << std::flush &&
         std::ofstream("/proc/self/uid_map") << "0 " << user << " 1" << std::flush &&
         std::ofstream("/proc/self/gid_map") << "0 " << group << " 1" << std::flush;
}

std::set<int> open_descriptors() {
  std::set<int> numbers;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    numbers.insert(std::stoi(entry.path().filename()));
  }
  // The listing's own is closed by now.
  std::erase_if(numbers, [](int number) { return ::fcntl(number, F_GETFD) < 0; });
  return numbers;
}

std::vector<std::string> shared_mappings() {
  std::vector<std::string> mappings;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-s ") != std::string::npos) mappings.push_back(line);
  }
  return mappings;
}

std::string program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::shared_ptr<KeyFile> keys_with(char digit) {
  const auto context = std::make_shared<SessionContext>(
      Limits{}, Logger("test", [](LogLevel, std::string_view) {}), nullptr);
  return std::make_shared<KeyFile>("/nonexistent", parse_keys(std::string(64, digit)).value(),
                                   context);
}

std::shared_ptr<const Family> family_named(const std::string& name) {
  const char* path = ::secure_getenv("XIPC_PLUGIN_PATH");
  return Families::select(name, {}, path != nullptr ? path : "", keys_with('a'))->find(name);
}

}  // namespace xipc::transport_test
