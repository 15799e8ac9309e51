#pragma once

// Folders, child processes, and what this process holds.

#include <sys/types.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "libxipc/transports/descriptor.hh"
#include "libxipc/transports/family.hh"
#include "libxipc/transports/key_file.hh"

namespace xipc::transport_test {

/// A private folder with a short path, removed with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::set<std::string> files() const;
  [[nodiscard]] ListenOptions options(std::string class_name = "test") const {
    return {.class_name = std::move(class_name), .runtime_dir = path_};
  }

 private:
  std::string path_ = "/tmp/xipc.XXXXXX";
};

/// A forked process. It is killed with this object, or with its parent.
class Child {
 public:
  /// Exits with 0 unless `body` throws. SIGPIPE is at its default there.
  explicit Child(const std::function<void(Child&)>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  /// In the child: sends the parent a short text.
  void tell(std::string_view text);
  /// In the child: waits to be killed.
  [[noreturn]] static void linger();

  /// The next text that the child tells.
  std::string hear();
  void stop() const;
  void kill();
  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  Descriptor socket_;
  pid_t pid_ = 0;
};

/// What `body` returns in a child, for tests that change limits, users or namespaces.
std::string in_child(const std::function<std::string()>& body);

/// The error's note, or "no failure".
template <typename T>
std::string failure_of(const Result<T>& result) {
  return result ? "no failure" : result.error().note;
}

/// Unshares these namespaces, in a new user namespace if that is needed.
bool enter_namespaces(int kinds);

std::set<int> open_descriptors();
std::vector<std::string> shared_mappings();

/// Where this test program is.
std::string program_folder();

/// One key, of that hex digit, whose file is gone.
std::shared_ptr<KeyFile> keys_with(char digit);

std::shared_ptr<const Family> family_named(const std::string& name);

}  // namespace xipc::transport_test
