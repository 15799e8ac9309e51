#pragma once

#include <csignal>
#include <initializer_list>

namespace xipc {

/// Adds signals to an Asio signal_set. One that is ignored, as nohup and a shell's `&` arrange,
/// stays so.
template <typename SignalSet>
void add_unless_ignored(SignalSet& set, std::initializer_list<int> signals) {
  for (const int signal : signals) {
    struct sigaction present{};
    ::sigaction(signal, nullptr, &present);
    if (present.sa_handler != SIG_IGN) set.add(signal);
  }
}

}  // namespace xipc
