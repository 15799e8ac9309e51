// xrl monitor and xrl capture

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "libxipc/io/descriptor.hh"
#include "libxipc/wire/text.hh"
#include "tools/common/durations.hh"
#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/monitor/capture_file.hh"
#include "tools/xrl/monitor/monitoring.hh"

namespace xipc::tools {
namespace {

using WallClock = std::chrono::system_clock;
constexpr int time_digits = 6;

class TextPrinter final : public RecordSink {
 public:
  void add_target(const TargetInfo& /*target*/) override {}

  void record(std::uint32_t /*target_number*/, const CallRecord& call) override {
    const std::string route =
        fmt::format("{} {} {}{}{}", call.target, call.is_outgoing ? "->" : "<-", call.peer,
                    call.family.empty() ? "" : " on ", call.family);
    std::string line =
        fmt::format("{}  {}  #{} {} {}", time_of_day(call.time), printable(route), call.call_id,
                    call.is_reply ? "reply" : "call", printable(call.method));
    if (call.is_reply) {
      line += fmt::format(" in {}: {}", duration_text(call.duration),
                          Error{call.code, std::string(call.note)}.to_string());
    }
    if (!call.values.empty()) line += (call.is_reply ? " " : "?") + printable(to_text(call.values));
    if (call.omitted_bytes != 0) line += fmt::format(" ({} bytes left out)", call.omitted_bytes);
    write_output(line + '\n');
  }

  void dropped(std::uint32_t /*target_number*/, std::string_view target,
               std::uint64_t records) override {
    write_output(fmt::format("{}  {} dropped {} records\n", time_of_day(WallClock::now()),
                             printable(target), records));
  }

 private:
  static std::string time_of_day(WallClock::time_point time) {
    const std::string whole = time_text(time, time_digits);
    return whole.substr(whole.find('T') + 1);
  }
};

class JsonPrinter final : public RecordSink {
 public:
  void add_target(const TargetInfo& target) override { instances_.push_back(target.instance); }

  void record(std::uint32_t target_number, const CallRecord& call) override {
    json::object line =
        start(call.is_reply ? "reply" : "call", call.time, target_number, call.target);
    line["id"] = call.call_id;
    line["direction"] = call.is_outgoing ? "made" : "received";
    line["peer"] = call.peer;
    line["family"] = call.family;
    line["method"] = call.method;
    if (call.is_reply) {
      line["duration_ns"] = call.duration.count();
      line["ok"] = call.code == ErrorCode::okay;
    }
    if (call.code == ErrorCode::okay) {
      line[call.is_reply ? "values" : "arguments"] = to_json(call.values);
    } else {
      line["error"] = to_json(Error{call.code, std::string(call.note)});
    }
    if (call.omitted_bytes != 0) line["omitted_bytes"] = call.omitted_bytes;
    write_output(json_line(line));
  }

  void dropped(std::uint32_t target_number, std::string_view target,
               std::uint64_t records) override {
    json::object line = start("dropped", WallClock::now(), target_number, target);
    line["records"] = records;
    write_output(json_line(line));
  }

 private:
  [[nodiscard]] json::object start(std::string_view event, WallClock::time_point time,
                                   std::uint32_t target_number, std::string_view target) const {
    return {{"time", time_text(time, time_digits)},
            {"event", event},
            {"class", target},
            {"instance", instances_.at(target_number)}};
  }

  std::vector<std::string> instances_;
};

/// Writes to standard output, which it first turns to the file.
class CaptureWriter final : public RecordSink {
 public:
  explicit CaptureWriter(std::string path) : path_(std::move(path)) {}

  void add_target(const TargetInfo& target) override {
    // Not sooner, so that a mistake on the command line spares an earlier capture.
    if (!std::exchange(has_begun_, true)) begin();
    write_output(capture_file::interface(target.instance));
  }

  void record(std::uint32_t target_number, const CallRecord& call) override {
    write_output(capture_file::record(target_number, call));
    ++records_;
  }

  void dropped(std::uint32_t target_number, std::string_view target,
               std::uint64_t records) override {
    write_output(capture_file::dropped(target_number, target, WallClock::now(), records));
    dropped_ += records;
  }

  [[nodiscard]] std::string summary() const {
    return fmt::format("{} records captured, {} dropped", records_, dropped_);
  }

 private:
  void begin() const {
    if (path_ != "-") {
      const Descriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
      if (!file || ::dup2(file.get(), STDOUT_FILENO) < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
      }
      // Arguments can hold passwords, and a file that was there keeps its mode.
      struct stat status{};
      if (::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) ::fchmod(file.get(), 0600);
    }
    write_output(capture_file::start());
  }

  std::string path_;
  bool has_begun_ = false;
  std::uint64_t records_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace

void run_monitor(const XrlOptions& options) {
  TextPrinter text;
  JsonPrinter json;
  watch_calls(options, options.prints_json ? static_cast<RecordSink&>(json) : text);
}

void run_capture(const XrlOptions& options) {
  if (options.prints_json) throw SetupError("capture writes pcapng; for JSON, use xrl monitor");
  if (options.output_path == "-" && ::isatty(STDOUT_FILENO) != 0) {
    throw SetupError("a capture is not for a terminal; give -o a file, or use a pipe");
  }
  CaptureWriter writer(options.output_path);
  watch_calls(options, writer);
  flush_output();
  complain("xrl", writer.summary());
}

}  // namespace xipc::tools
