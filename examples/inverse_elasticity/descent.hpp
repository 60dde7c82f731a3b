// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace examples {

using Numbers = std::vector<double>;

struct Slope {
  double value;
  Numbers gradient;
};

/// Limited-memory BFGS, on the host.
class Descent {
public:
  using Function = std::function<Slope(Numbers const&)>;

  Descent(Function f, Numbers start) : f_(std::move(f)), x_(std::move(start)), here_(f_(x_)) {}

  [[nodiscard]] Numbers const& point() const { return x_; }
  [[nodiscard]] double value() const { return here_.value; }

  /// Changes no number by over `reach`. Returns false if no step lowers the value.
  bool step(double reach) {
    Numbers const ascent = preconditioned(here_.gradient);
    double const largest = std::abs(std::ranges::max(ascent, {}, [](double a) { return a * a; }));
    if (!(largest > 0)) return false;
    double length = history_.empty() ? reach / largest : std::min(1.0, reach / largest);
    for (int halvings = 0; halvings < 20; ++halvings, length /= 2) {
      Numbers const x = plus(x_, -length, ascent);
      Slope const there = f_(x);
      if (!(there.value < here_.value - (1e-4 * length * dot(ascent, here_.gradient)))) continue;
      Change const change{plus(x, -1, x_), plus(there.gradient, -1, here_.gradient)};
      if (change.curvature() > 0) history_.push_front(change);
      if (history_.size() > remembered) history_.pop_back();
      x_ = x;
      here_ = there;
      return true;
    }
    return false;
  }

private:
  static constexpr std::size_t remembered = 30;

  struct Change {
    Numbers point;
    Numbers gradient;

    [[nodiscard]] double curvature() const { return dot(point, gradient); }
  };

  static double dot(Numbers const& a, Numbers const& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  /// `a + factor * b`
  static Numbers plus(Numbers a, double factor, Numbers const& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
    return a;
  }

  /// The inverse Hessian that the history suggests, times `v`.
  [[nodiscard]] Numbers preconditioned(Numbers v) const {
    if (history_.empty()) return v;
    Numbers shares;
    for (Change const& change : history_) {
      shares.push_back(dot(change.point, v) / change.curvature());
      v = plus(v, -shares.back(), change.gradient);
    }
    Change const& last = history_.front();
    v = plus(Numbers(v.size()), last.curvature() / dot(last.gradient, last.gradient), v);
    for (std::size_t i = history_.size(); i-- > 0;) {
      Change const& change = history_[i];
      v = plus(v, shares[i] - (dot(change.gradient, v) / change.curvature()), change.point);
    }
    return v;
  }

  Function f_;
  Numbers x_;
  Slope here_;
  std::deque<Change> history_; ///< the newest first
};

} // namespace examples
