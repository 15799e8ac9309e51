#include "tools/xrl/monitor/monitor_link.hh"

#include <fmt/format.h>
#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>

#include <fcntl.h>
#include <boost/asio/post.hpp>
#include "libxipc/transports/descriptor.hh"
#include "libxipc/transports/parcel.hh"
#include "libxipc/wire/frame.hh"
#include "tools/xrl/monitor/program_names.hh"

namespace xipc::tools {
namespace {

namespace asio = boost::asio;
namespace stream = xif::xipc_monitor_stream_v0_1;
using boost::system::error_code;
using Local = asio::local::stream_protocol;

/// More than the largest record.
constexpr std::size_t buffer_size = std::size_t{256} << 10;
/// The most that any target can be set to accept.
constexpr unsigned deepest_nesting = 1000;

template <typename Method>
std::vector<std::uint8_t> message(const typename Method::Args& args) {
  Args atoms = Args().add({}, Method::name);
  const Args named(pack(args));
  for (const AtomView& atom : named) atoms.add(atom);
  const FrameHeader header{
      .payload_size = static_cast<std::uint32_t>(args_header_size + atoms.view().bytes().size())};
  std::vector<std::uint8_t> frame(static_cast<std::size_t>(header.frame_size()));
  store_bytes(store_args_header(header.store(frame.data()), atoms.size()), atoms.view().bytes());
  return frame;
}

/// A target leaves the wall clock alone, and shares the steady one with us.
std::chrono::system_clock::duration steady_to_wall() {
  return std::chrono::system_clock::now().time_since_epoch() -
         std::chrono::steady_clock::now().time_since_epoch();
}

}  // namespace

class MonitorLink::Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(asio::io_context& context, const Filter& filter, Events events)
      : socket_(context),
        filter_(message<stream::WatchMethod>(filter)),
        events_(std::move(events)) {}

  void connect(const std::string& name) {
    // The name is a peer's, and must not lead us to some other program's socket.
    constexpr std::size_t longest_name = 100;
    if (!name.starts_with("xipc.monitor.") || name.size() > longest_name) {
      end("it named " + excerpt(name) + ", which is no socket for monitors");
      return;
    }
    socket_.async_connect(Local::endpoint('\0' + name),
                          [self = shared_from_this()](const error_code& error) {
                            if (error == asio::error::connection_refused) {
                              self->end("it is on another host, or in another network namespace");
                            } else if (error) {
                              self->end(error.message());
                            } else {
                              self->read();
                            }
                          });
  }

  /// A message is so small that the socket always has room for it.
  void send(const std::vector<std::uint8_t>& frame) {
    error_code error;
    asio::write(socket_, asio::buffer(frame), error);
    // What the target wrote before it went is still to be read, and the end is noticed there.
  }

  void end(std::string reason) {
    if (std::exchange(state_, State::ended) == State::ended) return;
    ending_ = std::move(reason);
    socket_ = Local::socket(socket_.get_executor());
  }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] const std::string& ending() const { return ending_; }

  void resume() {
    if (std::exchange(is_paused_, false)) read();
  }

 private:
  void read() {
    if (state_ == State::ended) return;
    auto receive = [self = shared_from_this()](const error_code& /*the read tells*/ = {}) {
      if (self->state_ != State::ended) self->receive();
    };
    if (last_records_) {
      asio::post(socket_.get_executor(), std::move(receive));
    } else {
      socket_.async_wait(Local::socket::wait_read, std::move(receive));
    }
  }

  void receive() {
    const auto room = std::span(input_).subspan(filled_);
    Parcel parcel(room.data(), room.size());
    const bool is_from_file = static_cast<bool>(last_records_);
    const Transfer got =
        transfer_of(is_from_file ? ::read(last_records_.get(), room.data(), room.size())
                                 : ::recvmsg(socket_.native_handle(), parcel.header(),
                                             MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (got.ended) return end(got.error == 0 ? "it has gone" : std::strerror(got.error));
    if (got.bytes != 0 && !is_from_file) {
      for (Descriptor& attached : parcel.detach()) {
        // Only a file in memory has seals. Reading anything else could block.
        if (::fcntl(attached.get(), F_GET_SEALS) >= 0) last_records_ = std::move(attached);
      }
    }
    consume(got.bytes);
    is_paused_ = !events_.drained() && state_ == State::watching;
    if (!is_paused_) read();
  }

  void consume(std::size_t size) {
    Bytes rest = Bytes(input_).first(filled_ + size);
    while (rest.size() >= FrameHeader::size && state_ != State::ended) {
      FrameHeader header;
      const bool is_frame = header.load(rest.data()) && header.frame_size() <= buffer_size;
      if (is_frame && header.frame_size() > rest.size()) break;
      if (is_frame &&
          handle(rest.subspan(FrameHeader::size + header.note_size, header.payload_size))) {
        rest = rest.subspan(static_cast<std::size_t>(header.frame_size()));
      } else {
        end("it sent a message that cannot be read");
      }
    }
    std::memmove(input_.data(), rest.data(), rest.size());
    filled_ = rest.size();
  }

  /// False if it cannot be read. One of an unknown kind is from a later release, and is skipped.
  bool handle(Bytes payload) {
    PackedArgs args;
    std::string_view name;
    if (!open_payload(payload, deepest_nesting, args) || !take_request_xrl(args, name))
      return false;
    if (name == stream::RecordMethod::name) return take<stream::RecordArgs>(args);
    if (name == stream::DroppedMethod::name) return take<stream::DroppedArgs>(args);
    if (name == stream::GreetMethod::name) return take<stream::GreetArgs>(args);
    if (name == stream::WatchingMethod::name) state_ = State::watching;
    if (name == stream::PartMethod::name) end({});
    return true;
  }

  template <typename Message>
  bool take(const PackedArgs& packed) {
    Message args;
    return unpack(packed, args) && act_on(args);
  }

  bool act_on(const stream::GreetArgs& greeting) {
    class_name_ = greeting.class_name;
    ucred target{};
    socklen_t size = sizeof(target);
    ::getsockopt(socket_.native_handle(), SOL_SOCKET, SO_PEERCRED, &target, &size);
    programs_ = ProgramNames(target.pid);
    if (greeting.refusal.empty()) {
      send(std::exchange(filter_, {}));
    } else {
      end(std::string(greeting.refusal));
    }
    return true;
  }

  bool act_on(const stream::DroppedArgs& notice) const {
    events_.dropped(notice.records);
    return true;
  }

  bool act_on(const stream::RecordArgs& record) {
    const auto values =
        ArgsView::check({record.count, Reader::over(record.atoms, deepest_nesting)});
    if (!values) return false;
    events_.record({.is_reply = record.is_reply,
                    .is_outgoing = record.is_outgoing,
                    .call_id = record.id,
                    .time = std::chrono::system_clock::time_point(
                        to_wall_ + std::chrono::nanoseconds(record.time)),
                    .duration = std::chrono::nanoseconds(record.duration),
                    .target = class_name_,
                    .peer = programs_.with_name(record.peer),
                    .family = record.family,
                    .method = record.method,
                    .code = record.is_reply ? static_cast<ErrorCode>(record.code) : ErrorCode::okay,
                    .note = record.note,
                    .values = *values,
                    .omitted_bytes = record.omitted});
    return true;
  }

  Local::socket socket_;
  /// The rest of the stream, from a target that has ended.
  Descriptor last_records_;
  bool is_paused_ = false;
  std::vector<std::uint8_t> filter_;
  Events events_;
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(buffer_size);
  std::size_t filled_ = 0;
  State state_ = State::attaching;
  std::string ending_;
  std::string class_name_;
  ProgramNames programs_;
  std::chrono::system_clock::duration to_wall_ = steady_to_wall();
};

MonitorLink::MonitorLink(asio::io_context& context, const std::string& socket_name,
                         const Filter& filter, Events events)
    : stream_(std::make_shared<Stream>(context, filter, std::move(events))) {
  stream_->connect(socket_name);
}

MonitorLink::~MonitorLink() { stream_->end({}); }

MonitorLink::State MonitorLink::state() const { return stream_->state(); }

const std::string& MonitorLink::ending() const { return stream_->ending(); }

void MonitorLink::resume() { stream_->resume(); }

void MonitorLink::stop() { stream_->send(message<stream::StopMethod>({})); }

}  // namespace xipc::tools
