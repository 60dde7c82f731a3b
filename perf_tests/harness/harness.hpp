// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <type_traits>

namespace perf {

struct Settings {
  int scale = 1;           ///< Problem sizes are divided by this.
  int budget_ms = 20;      ///< Time spent on the samples of one case.
  bool check_only = false; ///< Check results and take no samples.
  std::string group;       ///< If set, only cases named "<group>/..." exist.
};

/// Holds one set of inputs at a time, so that consecutive cases share it and memory stays bounded.
class InputCache {
public:
  template <class Make>
  std::invoke_result_t<Make>& get(std::string const& key, Make const& make) {
    using Inputs = std::invoke_result_t<Make>;
    if (!inputs_ || key != key_) {
      inputs_.reset();
      inputs_ = std::make_shared<Inputs>(make());
      key_ = key;
    }
    return *static_cast<Inputs*>(inputs_.get());
  }

private:
  std::string key_;
  std::shared_ptr<void> inputs_;
};

/// What a benchmark works with. It makes one call, checks it, and then hands the call to `time`;
/// the checked call is the warm-up. An exception fails the case and the program.
class Case {
public:
  using Call = std::function<void()>;

  Case(Settings const& settings, InputCache& cache) : settings_(&settings), cache_(&cache) {}

  [[nodiscard]] InputCache& cache() const { return *cache_; }

  /// Throws unless `wrong_entries` is 0.
  void check(std::int64_t wrong_entries);

  /// Times `call`, which queues work on the default instance and must move `bytes`.
  void time(double bytes, Call const& call);

  /// For a call that gets cheaper on its own output: `restore` runs before each one, and its time
  /// is measured apart and subtracted.
  void time(double bytes, Call const& call, Call const& restore);

  void report(std::string const& name, double value) { counters_[name] = value; }

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] std::map<std::string, double> const& counters() const { return counters_; }

  /// Free text that goes into the JSON output, such as what a peer needs to make the same inputs.
  std::string label;

private:
  Settings const* settings_;
  InputCache* cache_;
  bool checked_ = false;
  double seconds_ = 0;
  std::map<std::string, double> counters_;
};

/// Registers cases with Google Benchmark and runs them by the one method of this harness.
class Suite {
public:
  using Body = std::function<void(Case&)>;

  explicit Suite(Settings settings);

  void add(std::string const& name, Body body);

  [[nodiscard]] int scale() const { return settings_.scale; }
  [[nodiscard]] int failures() const { return failures_; }

private:
  Settings settings_;
  InputCache cache_;
  double copy_rate_; ///< Bytes read plus bytes written, a second.
  int failures_ = 0;
};

/// The whole program. Each of `parts` adds its cases. Returns the exit status.
int run_benchmarks(int argc, char** argv, std::initializer_list<void (*)(Suite&)> parts);

} // namespace perf
