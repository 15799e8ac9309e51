#include "libxipc/admission/loop_socket_table.hh"

#include <boost/asio/io_context.hpp>

namespace xipc {
namespace {

class TableService final : public boost::asio::execution_context::service {
 public:
  static inline boost::asio::execution_context::id id;

  explicit TableService(boost::asio::execution_context& context) : service(context) {}

  SocketTable table;

 private:
  void shutdown() override {}
};

}  // namespace

SocketTable& socket_table_of(EventLoop loop) {
  return boost::asio::use_service<TableService>(loop.context()).table;
}

}  // namespace xipc
