#pragma once

// Peers that are a bare channel and no router, so that a test can make them misbehave.

#include <memory>
#include <string>
#include <vector>

#include "libxipc/tests/support/raw_messages.hh"
#include "libxipc/tests/support/world.hh"

namespace xipc::test {

/// One end of a connection. Its bytes move only inside its own functions, which throw if what they
/// wait for never comes.
class RawPeer {
 public:
  RawPeer(World& world, std::unique_ptr<Channel> channel);

  /// Dials the listener that a resolved XRL names.
  RawPeer(World& world, const Xrl& resolved);

  /// Dials the world's finder.
  explicit RawPeer(World& world);

  /// Writes what the channel takes now, and says how much that was.
  std::size_t offer(std::string_view bytes);
  void send(std::string_view bytes);

  std::vector<Frame> await_frames(std::size_t count);
  std::vector<Message> await_messages(std::size_t count);

  /// Returns the bytes before the end that nothing has taken.
  std::string await_end();

  /// Sends one frame, and waits for one.
  Frame exchange(const std::string& frame);

  /// Calls the finder, which must say nothing else meanwhile.
  Message ask_finder(const std::string& method_and_args);

  void half_close() { channel_->shutdown_write(); }
  void close() { channel_.reset(); }

 private:
  void read();

  World& world_;
  std::unique_ptr<Channel> channel_;
  std::string received_;
  bool ended_ = false;
};

/// A listener that routers can call by address, and that answers nothing by itself.
class RawListener {
 public:
  RawListener(World& world, const std::string& family);

  [[nodiscard]] std::string address() const { return listener_->address(); }
  [[nodiscard]] Xrl xrl() const;
  RawPeer accept();

 private:
  World& world_;
  std::string family_;
  std::unique_ptr<Listener> listener_;
};

/// What the finder says of `method` of the target "sample", on one family.
Xrl resolve_sample(World& world, const std::string& method, const std::string& family);

/// Makes a router's or a finder's ticks come every 10 ms, without shortening any deadline.
Limits quick_ticks();

/// Runs the world until `done`, or throws.
void run_until(World& world, const std::function<bool()>& done);

/// Names a test after its family.
inline const auto family_name = [](const auto& about) { return about.param; };

}  // namespace xipc::test
