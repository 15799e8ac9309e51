// Wakers are called under the lock that guards their removal, so none is called after its channel
// or listener is gone. That is safe because a waker only schedules, and never comes back in here.

#include "libxipc/transports/in_process.hh"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "libxipc/transports/random.hh"
#include "libxipc/transports/ring_channel.hh"

namespace xipc {
namespace {

constexpr std::size_t longest_backlog = 4096;

/// What the two ends of a channel share.
struct Link {
  // Not `= default`, with which the rings would be zeroed, and so take memory before they are used.
  Link() { rings.states = {}; }

  RingPair rings;
  std::atomic<bool> an_end_is_gone = false;
  std::mutex mutex;
  Waker caller_waker;
  Waker target_waker;
};

class InProcessChannel final : public RingChannel {
 public:
  InProcessChannel(std::shared_ptr<Link> link, Side side)
      : link_(std::move(link)),
        own_waker_(side == Side::caller ? link_->caller_waker : link_->target_waker),
        peer_waker_(side == Side::caller ? link_->target_waker : link_->caller_waker) {
    attach(link_->rings.read_by(side), link_->rings.written_by(side));
  }

  ~InProcessChannel() override {
    set_waker({});
    link_->an_end_is_gone = true;
    wake_peer();
  }

  void set_waker(const Waker& waker) override {
    // The old one dies after the lock is released, as it may own anything.
    Waker other = waker;
    const std::scoped_lock lock(link_->mutex);
    own_waker_.swap(other);
  }

  SleepPlan prepare_to_sleep(Interest interest) override {
    if (link_->an_end_is_gone) note_peer_gone();
    return RingChannel::prepare_to_sleep(interest);
  }

  bool peer_gone() override {
    if (!link_->an_end_is_gone) return false;
    note_peer_gone();
    return true;
  }

  [[nodiscard]] std::optional<Credentials> credentials() const override {
    return Credentials{.uid = ::geteuid(), .gid = ::getegid(), .pid = ::getpid()};
  }

 private:
  void wake_peer() override {
    const std::scoped_lock lock(link_->mutex);
    if (peer_waker_) peer_waker_();
  }

  std::shared_ptr<Link> link_;
  Waker& own_waker_;
  Waker& peer_waker_;
};

struct Backlog {
  std::deque<std::unique_ptr<Channel>> channels;
  Waker waker;
};

/// The listeners of this process. The mutex guards their backlogs too.
struct Table {
  /// A forked child has a copy of its parent's entries, which nobody serves.
  [[nodiscard]] Backlog* find(std::string_view address) const {
    const auto found = backlogs.find(address);
    const bool ours = found != backlogs.end() && address.starts_with(address_prefix());
    return ours ? found->second : nullptr;
  }

  static std::string address_prefix() { return fmt::format("{}.", ::getpid()); }

  std::mutex mutex;
  std::map<std::string, Backlog*, std::less<>> backlogs;
};

class InProcessListener final : public Listener {
 public:
  explicit InProcessListener(std::shared_ptr<Table> table)
      : table_(std::move(table)), address_(Table::address_prefix() + random_hex(16)) {
    const std::scoped_lock lock(table_->mutex);
    table_->backlogs.emplace(address_, &backlog_);
  }

  ~InProcessListener() override {
    const std::scoped_lock lock(table_->mutex);
    table_->backlogs.erase(address_);
  }

  [[nodiscard]] std::string address() const override { return address_; }
  [[nodiscard]] int descriptor() const override { return -1; }

  void set_waker(const Waker& waker) override {
    const std::scoped_lock lock(table_->mutex);
    backlog_.waker = waker;
    if (waker && !backlog_.channels.empty()) waker();
  }

  Result<std::unique_ptr<Channel>> accept() override {
    const std::scoped_lock lock(table_->mutex);
    if (backlog_.channels.empty()) return {nullptr};
    auto channel = std::move(backlog_.channels.front());
    backlog_.channels.pop_front();
    return channel;
  }

 private:
  std::shared_ptr<Table> table_;
  std::string address_;
  Backlog backlog_;
};

class InProcessFamily final : public Family {
 public:
  explicit InProcessFamily(std::shared_ptr<Table> table) : table_(std::move(table)) {}

  [[nodiscard]] std::string_view name() const override { return "inproc"; }
  [[nodiscard]] int rank() const override { return 50; }

  [[nodiscard]] Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& /*options*/) const override {
    return {std::make_unique<InProcessListener>(table_)};
  }

  [[nodiscard]] Result<std::unique_ptr<Channel>> dial(std::string_view address) const override {
    const std::scoped_lock lock(table_->mutex);
    Backlog* backlog = table_->find(address);
    if (backlog == nullptr || backlog->channels.size() >= longest_backlog) {
      return system_failure(fmt::format("cannot connect to {} in this process", excerpt(address)),
                            backlog == nullptr ? ECONNREFUSED : ENOBUFS);
    }
    const auto link = std::make_shared<Link>();
    backlog->channels.push_back(std::make_unique<InProcessChannel>(link, Side::target));
    if (backlog->waker) backlog->waker();
    return {std::make_unique<InProcessChannel>(link, Side::caller)};
  }

  [[nodiscard]] bool can_reach(std::string_view address) const override {
    const std::scoped_lock lock(table_->mutex);
    return table_->find(address) != nullptr;
  }

 private:
  std::shared_ptr<Table> table_;
};

}  // namespace

std::shared_ptr<const Family> make_in_process_family() {
  // Shared, so that it outlives a router with static storage.
  static const auto table = std::make_shared<Table>();
  return std::make_shared<InProcessFamily>(table);
}

}  // namespace xipc
