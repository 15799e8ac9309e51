#include "libxipc/testbed/testbed.hh"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <cstdlib>
#include <filesystem>

#include "libxipc/finder/server.hh"
#include "libxipc/transports/key_file.hh"

namespace xipc {

Testbed::Testbed(const Limits& finder_limits)
    : runtime_dir_("/tmp/xipc-XXXXXX"),
      finder_limits_(finder_limits),
      io_(std::make_unique<boost::asio::io_context>()) {
  if (::mkdtemp(runtime_dir_.data()) == nullptr) throw std::runtime_error("cannot make a folder");
  key_file_ = runtime_dir_ + ".key";
  create_key_file(key_file_).value();
  start_finder();
}

Testbed::~Testbed() {
  finder_.reset();
  io_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(runtime_dir_, ignored);
  std::filesystem::remove(key_file_, ignored);
}

RouterOptions Testbed::options(std::string families) {
  return {.families = std::move(families),
          .runtime_dir = runtime_dir_,
          .listen_address = "127.0.0.1",
          .finder = finder_address_,
          .log_sink = log_sink(),
          .key_file = key_file_};
}

void Testbed::stop_finder() { finder_.reset(); }

void Testbed::start_finder() {
  stop_finder();
  finder_ = std::make_unique<finder::Server>(
      *io_, finder::ServerOptions{
                .addresses = {finder_address_}, .limits = finder_limits_, .log_sink = log_sink()});
  finder_address_ = finder_->addresses().front();
}

bool Testbed::run_until(const std::function<bool()>& done, Duration patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    io_->restart();
    io_->run_one_for(std::chrono::milliseconds(5));
  }
  return true;
}

void Testbed::await_ready(Router& router) {
  await([&router](auto done) { router.wait_until_ready(done); }).value();
}

std::size_t Testbed::logged(std::string_view text) const {
  return std::ranges::count_if(
      log_, [text](const std::string& line) { return line.find(text) != std::string::npos; });
}

LogSink Testbed::log_sink() {
  return [this](LogLevel /*level*/, std::string_view line) { log_.emplace_back(line); };
}

}  // namespace xipc
