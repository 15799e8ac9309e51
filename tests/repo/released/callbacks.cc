// Serves and calls with plain callbacks, with stubs and without.

#include <boost/asio/io_context.hpp>
#include <iostream>
#include <libxipc/xipc.hh>

#include "names_tgt.hh"

namespace names = names_v0_1;
using namespace std::chrono_literals;

class Directory : public DirectoryTarget {
 public:
  using DirectoryTarget::DirectoryTarget;

  xipc::Result<names::LookupReply> lookup(const names::LookupArgs& args) override {
    if (args.addr == xipc::Ipv4()) return xipc::command_failed("that is no address");
    return names::LookupReply{.name = "host " + args.addr.to_string()};
  }

  void async_store(const names::StoreArgs& args, xipc::Responder<void> responder) override {
    const xipc::Kept kept(args);
    std::cout << "storing " << kept->name << ' ' << kept->tags.to_vector().size() << '\n';
    responder.reply();
  }
};

int main() {
  boost::asio::io_context io;
  xipc::Router target(io, "directory");
  const Directory directory(target);
  const xipc::Subscription raw =
      xipc::serve(target, "raw/0.1/echo",
                  [](xipc::ArgsView args, xipc::RawResponder responder) { responder.reply(args); });

  xipc::Router caller(io, "caller");
  names::Client client(caller, "directory");
  const xipc::Subscription watch =
      caller.watch_class("directory", [&](const xipc::TargetEvent& event) {
        std::cout << (event.is_birth ? "birth of " : "death of ") << event.class_name << '\n';
        if (!event.is_birth) {
          caller.shutdown([](const xipc::Result<void>& done) { done.value(); });
          return;
        }
        client.store({.name = "a", .tags = {1, 2}}, [&](const xipc::Result<void>& stored) {
          stored.value();
          client.lookup({.addr = xipc::Ipv4::parse("192.0.2.1").value()},
                        [](const xipc::Result<names::LookupReplyView>& reply) {
                          std::cout << reply->name << '\n';
                        },
                        {.timeout = 20s});
          client.lookup({}, [](const xipc::Result<names::LookupReply>& reply) {
            try {
              reply.value();
            } catch (const xipc::Failure&) {
              std::cout << static_cast<int>(reply.error().code) << ' ' << reply.error().note
                        << '\n';
            }
          });
          const auto xrl = xipc::Xrl::parse("finder://directory/raw/0.1/echo?n:u32=5");
          caller.call(xrl.value(), [&](const xipc::Result<xipc::Args>& values) {
            std::cout << xipc::to_text(values.value()) << '\n';
            target.shutdown([](const xipc::Result<void>& done) { done.value(); });
          });
        });
      });
  io.run();
}
