#include "libxipc/monitor/monitor_session.hh"

#include "libxipc/monitor/last_records.hh"
#include "libxipc/monitor/secrets.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {
namespace {

namespace stream = xif::xipc_monitor_stream_v0_1;

constexpr std::size_t largest_message = std::size_t{1} << 20;
constexpr std::size_t longest_name = 512;
constexpr std::size_t longest_note = 4096;
/// With this much, a record still fits a packet that Wireshark reads.
constexpr std::size_t largest_values = std::size_t{192} << 10;

Duration time_of(const Stopwatch& stopwatch) { return stopwatch.now().time_since_epoch(); }

void omit_values(stream::RecordArgs& record) {
  record.omitted += std::exchange(record.atoms, {}).size();
  record.count = 0;
}

void set_values(stream::RecordArgs& record, const PackedArgs& received) {
  const PackedArgs values = received.labelled();
  record.count = values.count;
  record.atoms = {values.atoms.at, values.atoms.left()};
  record.omitted = 0;
  if (record.atoms.size() > largest_values) omit_values(record);
}

}  // namespace

/// The record of a call that has yet to end, and its share of the held bytes.
class MonitorSession::Pending {
 public:
  Pending(MonitorSession& owner, const Record& call) : owner_(owner.weak_from_this()), call_(call) {
    owner.held_bytes_ += call.atoms.size();
  }
  Pending(Pending&&) noexcept = default;
  Pending& operator=(Pending&&) = delete;
  ~Pending() {
    if (const auto owner = owner_.lock()) owner->held_bytes_ -= call_->atoms.size();
  }

  void operator()(const Outcome& outcome, std::string_view family) const {
    const auto owner = owner_.lock();
    if (owner && owner->is_open()) owner->end(*call_, outcome, family);
  }

 private:
  std::weak_ptr<MonitorSession> owner_;
  Kept<Record> call_;
};

MonitorSession::MonitorSession(std::shared_ptr<SessionContext> context,
                               std::unique_ptr<Channel> channel, std::string_view class_name,
                               std::string_view refusal)
    : Session(std::move(context), std::move(channel), "monitor") {
  send<stream::GreetMethod>({.class_name = class_name, .refusal = refusal});
  if (!refusal.empty()) set_events({.established = [this] { finish(); }});
}

template <typename Method>
void MonitorSession::send(const typename Method::Args& args) {
  static const Args name = Args().add({}, Method::name);
  const ArgsWriter atoms = pack(args);
  const FrameHeader header{.payload_size = static_cast<std::uint32_t>(
                               args_header_size + name.view().bytes().size() + atoms.size)};
  std::uint8_t* const out = header.store(queue_output(header.frame_size()));
  atoms.write_to(store_bytes(store_args_header(out, atoms.count + 1), name.view().bytes()));
}

std::size_t MonitorSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  while (in.left() >= FrameHeader::size && is_open()) {
    FrameHeader header;
    if (!header.load(in.at) || header.frame_size() > largest_message) {
      drop_peer("bad monitors", "sent something that is not a frame of up to 1 MiB");
    } else if (header.frame_size() > in.left()) {
      break;
    } else {
      handle_message({in.at + FrameHeader::size + header.note_size, header.payload_size});
      in.at += header.frame_size();
    }
  }
  return input.size() - in.left();
}

void MonitorSession::handle_message(Bytes payload) {
  PackedArgs args;
  std::string_view name;
  stream::WatchArgs wish;
  const bool is_named =
      open_payload(payload, limits().max_list_nesting, args) && take_request_xrl(args, name);
  if (is_named && name == stream::StopMethod::name) {
    attachment_.cancel();
    send_drops();
    finish();
  } else if (is_named && name == stream::WatchMethod::name && !filter_ && unpack(args, wish)) {
    start_watching(wish);
  } else {
    drop_peer("bad monitors", "sent a message that is out of place, or cannot be read");
  }
}

void MonitorSession::start_watching(const stream::WatchArgs& wish) {
  filter_ = {.methods = wish.methods.to_vector(),
             .peers = wish.peers.to_vector(),
             .errors_only = wish.errors_only,
             .least_duration = Duration(static_cast<Duration::rep>(wish.least_duration))};
  attachment_ = context().observers.attach(*this);
  send<stream::WatchingMethod>({});
}

void MonitorSession::part(int socket) {
  if (is_closed()) return;
  if (is_open()) {
    send_drops();
    send<stream::PartMethod>({});
  }
  flush_at_once();
  if (unsent_bytes() != 0) hand_over_last_records(socket, Session::stream().unsent_output());
  close({ErrorCode::aborted, "the target ends"});
}

void MonitorSession::on_tick(Duration elapsed) {
  if (!filter_ && has_expired(quiet_time() - elapsed, limits().handshake_timeout)) {
    drop_peer("bad monitors", "did not say what to watch");
  }
}

Duration MonitorSession::time_to_next_check() const {
  return filter_ ? Duration::max() : Duration::zero();
}

bool MonitorSession::wants(std::string_view method) const {
  return filter_ && filter_->passes_method(without_key(method));
}

OnCallEnd MonitorSession::observe(const CallStart& call) {
  if (!filter_ || !filter_->passes_peer(call.peer)) return {};
  if (!filter_->needs_ending() && !has_room()) {
    // Its reply is given up too, so that a monitor that has stopped costs little.
    dropped_ += 2;
    return {};
  }
  Record record{.is_outgoing = call.kind == CallStart::Kind::made,
                .id = ++last_id_,
                .time = static_cast<std::uint64_t>(time_of(context().observers.stopwatch).count()),
                .peer = call.peer.substr(0, longest_name),
                .family = call.family,
                .method = without_key(call.method).substr(0, longest_name)};
  set_values(record, call.args);
  if (!filter_->needs_ending()) {
    send_record(record);
    // The handler that comes next may hang, or crash.
    if (!record.is_outgoing) flush_at_once();
    omit_values(record);
  } else if (held_bytes_ + record.atoms.size() > limits().max_monitor_bytes) {
    omit_values(record);
  }
  return Pending(*this, record);
}

void MonitorSession::end(Record call, const Outcome& outcome, std::string_view family) {
  const Duration took = time_of(context().observers.stopwatch) - Duration(call.time);
  if (!filter_ || !filter_->passes_ending(outcome, took)) return;
  if (!family.empty()) call.family = family;
  if (filter_->needs_ending()) send_record(call);

  Record reply = call;
  reply.is_reply = true;
  reply.duration = static_cast<std::uint64_t>(took.count());
  reply.time += reply.duration;
  reply.code = static_cast<std::uint32_t>(outcome.error ? outcome.error->code : ErrorCode::okay);
  if (outcome.error != nullptr) reply.note = outcome.error->note;
  set_values(reply, outcome.error ? PackedArgs{} : outcome.values);
  send_record(reply);
}

bool MonitorSession::has_room() {
  report_drops();
  return dropped_ == 0 && unsent_bytes() < limits().max_monitor_bytes;
}

void MonitorSession::send_record(Record record) {
  if (!has_room()) {
    ++dropped_;
    return;
  }
  std::vector<std::uint8_t> atoms;
  if (const auto values =
          ArgsView::check({record.count, Reader::over(record.atoms, limits().max_list_nesting)})) {
    record.atoms = atoms = with_secrets_hidden(*values);
  } else {
    omit_values(record);
  }
  // The cut must not leave the start of a key.
  const std::string note = with_keys_hidden(record.note.substr(0, 2 * longest_note));
  record.note = std::string_view(note).substr(0, longest_note);
  send<stream::RecordMethod>(record);
}

/// Waiting until half of the buffer is free gives a slow monitor whole runs of records.
void MonitorSession::report_drops() {
  if (unsent_bytes() <= limits().max_monitor_bytes / 2) send_drops();
}

void MonitorSession::send_drops() {
  if (dropped_ != 0) send<stream::DroppedMethod>({.records = std::exchange(dropped_, 0)});
}

}  // namespace xipc
