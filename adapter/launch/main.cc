// xipc_run: runs a command with the selector preloaded. selector.c says what happens next.

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>

#include "adapter/launch/check.hh"
#include "adapter/launch/check_variable.h"
#include "adapter/launch/stock_families.h"
#include "libxipc/base/environment.hh"
#include "libxipc/base/result.hh"
#include "libxipc/version.hh"

namespace {

// The statuses of env(1).
constexpr int own_failure = 125;
constexpr int cannot_run = 126;
constexpr int not_found = 127;

void say(std::string_view text) { fmt::print(stderr, "xipc_run: {}\n", xipc::printable(text)); }

int fail(int status, std::string_view reason) {
  say(reason);
  return status;
}

/// Fails, with nothing changed, if the selector is missing, damaged or in the wrong place.
xipc::Result<void> preload_selector() {
  const auto prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const std::string selector = prefix / "lib/xipc/libxipc_selector.so";
  if (selector.find_first_of(" :$") != std::string::npos) {
    return xipc::bad_args(selector + " cannot be preloaded, as its path has a blank, : or $");
  }
  if (::dlopen(selector.c_str(), RTLD_NOW) == nullptr) return xipc::command_failed(::dlerror());
  const std::string others = xipc::environment_text("LD_PRELOAD").value_or("");
  if (others.find(selector) != std::string::npos) return {};
  ::setenv("LD_PRELOAD", (others.empty() ? selector : others + ":" + selector).c_str(), 1);

  // AddressSanitizer wants to be loaded first, lest another library replace malloc. Ours do not.
  const auto own = xipc::environment_text("ASAN_OPTIONS");
  ::setenv("ASAN_OPTIONS", ("verify_asan_link_order=0" + (own ? ":" + *own : "")).c_str(), 1);
  return {};
}

int run(std::vector<std::string>& command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  ::execvp(words[0], words.data());
  const int error = errno;
  return fail(error == ENOENT ? not_found : cannot_run,
              xipc::system_failure("cannot run " + command[0], error).note);
}

int launch(std::vector<std::string>& command) {
  if (const auto preloaded = preload_selector(); !preloaded) {
    say(fmt::format("{} runs as stock, since {}", command[0], preloaded.error().note));
  }
  make_families_suit_stock();
  return run(command);
}

int check(const std::string& name) {
  const auto program = xipc::launch::find_program(name);
  if (!program) return fail(not_found, "there is no program " + name);
  auto obstacle = xipc::launch::obstacle_to_preloading(*program);
  if (const auto preloaded = preload_selector(); !preloaded) obstacle = preloaded.error().note;
  if (obstacle) {
    fmt::print("{} would not run on libxipc, since {}\n",
               xipc::printable(program->filename().string()), xipc::printable(*obstacle));
    return EXIT_FAILURE;
  }
  ::setenv(XIPC_CHECK_VARIABLE, "1", 1);
  std::vector<std::string> command{*program};
  return run(command);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app(
      "Runs XORP's programs on libxipc. It applies to the command and to all that it starts,\n"
      "and leaves programs that are not XORP's as they are.",
      "xipc_run");
  app.set_version_flag("--version", XIPC_VERSION);
  app.add_option("COMMAND", "The program to run, and its arguments")->expected(0, -1);
  bool is_checking = false;
  app.add_flag("--check", is_checking, "Run nothing, and say whether COMMAND would be adapted");
  app.footer(
      "For example:\n"
      "  xipc_run --check xorp_rtrmgr\n"
      "  xipc_run xorp_rtrmgr -b router.conf\n\n"
      "A program that no adapter fits runs as stock, and says so on standard error.\n"
      "XORP_PF names the families to listen on: x (the default), t, p, s, or several.\n\n"
      "Exit status: the command's own; 125 bad usage; 126 the command cannot be run; 127 there\n"
      "is no such command. With --check, 0 if it would be adapted, and 1 if not.");

  // The command's words must reach it untouched, so the parser sees only those before it.
  int own_words = 1;
  while (own_words < argc && argv[own_words][0] == '-') {
    if (std::string_view(argv[own_words++]) == "--") break;
  }
  try {
    app.parse(own_words, argv);
    std::vector<std::string> command(argv + own_words, argv + argc);
    if (command.empty()) return fail(own_failure, "name a command to run; try --help");
    return is_checking ? check(command[0]) : launch(command);
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const std::exception& error) {
    return fail(own_failure, error.what());
  }
}
