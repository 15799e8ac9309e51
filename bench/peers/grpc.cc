// gRPC's unary calls over a UNIX socket: one channel, and the completion-queue API with one thread
// at each end.
#include <grpcpp/grpcpp.h>

#include <memory>
#include <optional>

#include "bench/peers/harness.hh"
#include "sink.grpc.pb.h"

namespace bench {
namespace {

constexpr std::size_t waiting_handlers = 512;  // More than any window.

sink::Bytes message_of(std::size_t size) {
  sink::Bytes message;
  message.set_data(std::string(size, '\0'));
  return message;
}

template <typename Tag>
Tag& next_event(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool succeeded = false;
  require(queue.Next(&tag, &succeeded) && succeeded, "an operation failed");
  return *static_cast<Tag*>(tag);
}

/// Waits for a call, answers it and waits again. A gRPC context serves only one call.
struct Handler {
  struct Call {
    grpc::ServerContext context;
    grpc::ServerAsyncResponseWriter<sink::Bytes> writer{&context};
  };
  std::unique_ptr<Call> call;
  sink::Bytes request;
  bool answered = false;
};

void serve(const std::string& path) {
  sink::Sink::AsyncService service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("unix:" + path, grpc::InsecureServerCredentials());
  builder.RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  require(server != nullptr, "cannot listen");

  const auto await_call = [&](Handler& handler) {
    handler.call = std::make_unique<Handler::Call>();
    handler.answered = false;
    service.RequestPut(&handler.call->context, &handler.request, &handler.call->writer, queue.get(),
                       queue.get(), &handler);
  };
  std::vector<Handler> handlers(waiting_handlers);
  for (Handler& handler : handlers) await_call(handler);
  announce_ready();

  const sink::Bytes reply = message_of(reply_size);
  for (;;) {
    auto& handler = next_event<Handler>(*queue);
    if (handler.answered) {
      await_call(handler);
      continue;
    }
    require(handler.request.data().size() == request_size, "a request has the wrong size");
    handler.answered = true;
    handler.call->writer.Finish(reply, grpc::Status::OK, &handler);
  }
}

class Caller {
 public:
  explicit Caller(const std::string& path)
      : stub_(grpc::CreateChannel("unix:" + path, grpc::InsecureChannelCredentials())) {}

  void run(std::uint64_t calls, std::uint64_t window) {
    std::vector<Lane> lanes(std::min(calls, window));
    for (Lane& lane : lanes) start(lane);
    for (std::uint64_t unanswered = calls; unanswered > 0; --unanswered) {
      auto& lane = next_event<Lane>(queue_);
      require(lane.status.ok() && lane.reply.data().size() == reply_size, "a call failed");
      if (unanswered > lanes.size()) start(lane);
    }
  }

 private:
  struct Lane {
    std::optional<grpc::ClientContext> context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<sink::Bytes>> reader;
    sink::Bytes reply;
    grpc::Status status;
  };

  void start(Lane& lane) {
    lane.reader.reset();  // It lives in the old context's arena.
    lane.reader = stub_.AsyncPut(&lane.context.emplace(), request_, &queue_);
    lane.reader->Finish(&lane.reply, &lane.status, &lane);
  }

  sink::Sink::Stub stub_;
  grpc::CompletionQueue queue_;
  sink::Bytes request_ = message_of(request_size);
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::peer_main<bench::Caller>(argc, argv, bench::serve);
}
