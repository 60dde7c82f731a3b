// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "harness/harness.hpp"

#include "harness/arrays.hpp"

#include <Kokkos_Core.hpp>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

namespace perf {
namespace {

// perf_tests/peers/timing.py follows the same method.
constexpr double shortest_sample = 1e-3;
constexpr double most_samples = 15;

double time_batch(Case::Call const& call, int calls) {
  Kokkos::Timer const timer;
  for (int i = 0; i < calls; ++i) call();
  Exec().fence("perf::sample");
  return timer.seconds();
}

/// Seconds a call: the median over batches that are long enough to hide the fence.
double median_seconds(Case::Call const& call, int budget_ms) {
  Exec().fence("perf::start");
  int calls = 1;
  double sample = time_batch(call, calls);
  while (sample < shortest_sample) {
    calls = static_cast<int>(std::ceil(calls * std::min(1.2 * shortest_sample / sample, 100.0)));
    sample = time_batch(call, calls);
  }
  // An odd count, so that the median is a sample.
  auto const count =
      static_cast<std::size_t>(std::min(1e-3 * budget_ms / sample, most_samples)) | 1U;
  std::vector<double> samples{sample};
  while (samples.size() < count) samples.push_back(time_batch(call, calls));
  std::sort(samples.begin(), samples.end());
  return samples[count / 2] / calls;
}

double measure_copy_rate(Settings const& settings) {
  int const size = std::max((1 << 28) / settings.scale, 1);
  Array<float*> const from("perf::copy::from", size);
  Array<float*> const to("perf::copy::to", size);
  fill(flatten(from), Stream::values);
  auto const copy = [&] { Kokkos::deep_copy(Exec(), to, from); };
  // The first round brings an idle device up to its working clocks.
  median_seconds(copy, settings.budget_ms);
  return 2.0 * size * sizeof(float) / median_seconds(copy, settings.budget_ms);
}

/// One short line a case, flushed at once so that it serves as progress.
class LineReporter : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(Context const& /*context*/) override { return true; }

  void ReportRuns(std::vector<Run> const& runs) override {
    for (auto const& run : runs) {
      auto const share = run.counters.find("copy_share");
      if (share == run.counters.end()) continue;
      auto& out = GetOutputStream();
      out << std::left << std::setw(56) << run.run_name.function_name << std::right << std::fixed
          << std::setprecision(4) << std::setw(10) << run.GetAdjustedRealTime() << " ms"
          << std::setprecision(0) << std::setw(5) << 100 * share->second.value << "% "
          << run.aggregate_name << '\n'
          << std::flush;
    }
  }
};

int positive_number(std::string_view argument) {
  auto const text = argument.substr(argument.find('=') + 1);
  int value = 0;
  auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 1)
    throw std::invalid_argument(std::string(argument) + ": expected a positive integer");
  return value;
}

Settings parse_settings(int argc, char** argv) {
  Settings settings;
  for (std::string_view const argument : std::vector<std::string_view>(argv + 1, argv + argc)) {
    if (argument.starts_with("--scale="))
      settings.scale = positive_number(argument);
    else if (argument.starts_with("--budget_ms="))
      settings.budget_ms = positive_number(argument);
    else if (argument.starts_with("--group="))
      settings.group = argument.substr(argument.find('=') + 1);
    else if (argument == "--check_only")
      settings.check_only = true;
    else
      throw std::invalid_argument("unknown option " + std::string(argument) + " (see --help)");
  }
  return settings;
}

void print_help() {
  std::cout << "sporos_benchmarks prints each case's median time and its share of the copy rate.\n"
               "  --scale=N      divide the problem sizes by N (16 suits CPUs)\n"
               "  --budget_ms=N  time spent on the samples of one case (default 20)\n"
               "  --group=NAME   only the cases named NAME/...\n"
               "  --check_only   check the results and time nothing\n\n";
  benchmark::PrintDefaultHelp();
}

std::string device_name() {
#ifdef KOKKOS_ENABLE_CUDA
  return Kokkos::Cuda().cuda_device_prop().name;
#else
  return std::string(Exec::name()) + ", " + std::to_string(Exec().concurrency()) + " thread(s)";
#endif
}

} // namespace

void Case::check(std::int64_t wrong_entries) {
  if (wrong_entries != 0)
    throw std::runtime_error(std::to_string(wrong_entries) + " entries differ from the reference");
  checked_ = true;
}

void Case::time(double bytes, Call const& call) {
  if (!checked_) throw std::logic_error("a case must check its result before it is timed");
  report("bytes", bytes);
  if (!settings_->check_only) seconds_ = median_seconds(call, settings_->budget_ms);
}

void Case::time(double bytes, Call const& call, Call const& restore) {
  time(bytes, [&] {
    restore();
    call();
  });
  if (settings_->check_only) return;
  // If noise swallows the difference, the time of both is still an upper bound.
  double const restoring = median_seconds(restore, settings_->budget_ms);
  if (restoring < seconds_) seconds_ -= restoring;
}

Suite::Suite(Settings settings)
    : settings_(std::move(settings)), copy_rate_(measure_copy_rate(settings_)) {
  benchmark::AddCustomContext("device", device_name());
  benchmark::AddCustomContext("on_host", on_host ? "true" : "false");
  benchmark::AddCustomContext("threads", std::to_string(Exec().concurrency()));
  benchmark::AddCustomContext("kokkos", std::to_string(KOKKOS_VERSION_MAJOR) + "." +
                                            std::to_string(KOKKOS_VERSION_MINOR));
  benchmark::AddCustomContext("copy_rate", std::to_string(copy_rate_));
  std::cout << device_name() << ": a copy moves " << 1e-9 * copy_rate_ << " GB/s\n";
}

void Suite::add(std::string const& name, Body body) {
  if (!settings_.group.empty() && !name.starts_with(settings_.group + "/")) return;
  auto const run_case = [this, name, body = std::move(body)](benchmark::State& state) {
    Case run(settings_, cache_);
    try {
      body(run);
    } catch (std::exception const& error) {
      ++failures_;
      std::cerr << name << " FAILED: " << error.what() << '\n';
      state.SkipWithError(error.what());
      return;
    }
    while (state.KeepRunning()) state.SetIterationTime(run.seconds());
    for (auto const& [counter, value] : run.counters()) state.counters[counter] = value;
    if (run.seconds() > 0)
      state.counters["copy_share"] = run.counters().at("bytes") / run.seconds() / copy_rate_;
    state.SetLabel(run.label);
  };
  benchmark::RegisterBenchmark(name.c_str(), run_case)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

int run_benchmarks(int argc, char** argv, std::initializer_list<void (*)(Suite&)> parts) try {
  benchmark::Initialize(&argc, argv, print_help);
  Kokkos::ScopeGuard const kokkos(argc, argv);
  Suite suite(parse_settings(argc, argv));
  for (auto const add_cases : parts) add_cases(suite);
  LineReporter reporter;
  auto const cases = benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
  std::cout << cases << " cases, " << suite.failures() << " failed\n";
  return suite.failures() == 0 ? 0 : 1;
} catch (std::exception const& error) {
  std::cerr << "sporos_benchmarks: " << error.what() << '\n';
  return 2;
}

} // namespace perf
