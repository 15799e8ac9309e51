#include "libxipc/engine/window.hh"

#include <algorithm>

namespace xipc {
namespace {

/// As a part of the low mark. It is due after one check_period.
constexpr double first_loan = 1.0 / 8;

double ratio(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::size_t>(whole, 1));
}

std::size_t scaled(std::size_t count, double factor, std::size_t most) {
  return static_cast<std::size_t>(
      std::min(static_cast<double>(count) * factor, static_cast<double>(most)));
}

}  // namespace

bool Window::ask_for_room(const Load& load) {
  if (has_room_for_waiter(load) || (Load{}.is_below(set_aside_) && may_borrow(load))) return true;
  is_wanted_ = true;
  return false;
}

bool Window::admit(const Load& load, std::size_t bytes) {
  if (is_below_mark(load)) return true;
  Load& loan = Load{}.is_below(credit_) ? credit_ : set_aside_;
  loan = loan - Load{1, bytes};
  return (load - low_mark(limits_)).is_below(headroom());
}

bool Window::check(const Load& load) {
  if (is_below_mark(load)) {
    start_afresh();
    return false;
  }
  if (!lowest_) {
    lowest_ = load;
  } else if (load.calls < lowest_->calls || load.bytes < lowest_->bytes) {
    lowest_ = {std::min(load.calls, lowest_->calls), std::min(load.bytes, lowest_->bytes)};
    stuck_time_ = {};
  } else {
    stuck_time_ += check_period;
  }
  return is_loan_due(load);
}

std::optional<Load> Window::share_out(const Load& load, std::size_t borrowers,
                                      bool is_target_crowded) {
  if (!is_loan_due(load)) return std::nullopt;
  start_afresh();
  const Load mark = low_mark(limits_);
  const Load most = is_target_crowded ? Load{} : ceiling() - load;
  const double marks = loan_in_marks(load);
  const Load loan{scaled(mark.calls, marks, most.calls), scaled(mark.bytes, marks, most.bytes)};
  return (loan / borrowers).at_least_one();
}

/// A loan about doubles the load that is above the mark.
double Window::loan_in_marks(const Load& load) const {
  const Load mark = low_mark(limits_);
  return first_loan + std::max(ratio(load.calls, mark.calls), ratio(load.bytes, mark.bytes)) - 1;
}

bool Window::is_loan_due(const Load& load) const {
  const auto checks = static_cast<double>(stuck_time_ / check_period);
  return !is_below_mark(load) && checks + 1 > loan_in_marks(load) / first_loan;
}

void Window::start_afresh() {
  credit_ = set_aside_ = {};
  lowest_.reset();
  stuck_time_ = {};
  is_wanted_ = false;
}

}  // namespace xipc
