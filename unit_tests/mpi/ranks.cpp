// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/ranks.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>

namespace mpi_test {
namespace {

struct Session {
  Session() {
    auto const& program = boost::unit_test::framework::master_test_suite();
    bool const has_threads = program.argc > 1 && program.argv[1] == std::string_view("threads");
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &level);
  }
  Session(Session const&) = delete;
  Session& operator=(Session const&) = delete;
  ~Session() { MPI_Finalize(); }
};

BOOST_TEST_GLOBAL_FIXTURE(Session);

} // namespace

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

Blocks::Blocks(Random& random, Size rows) : starts{0, rows} {
  for (int rank = 1; rank < rank_count(); ++rank) {
    bool const leaves_one_empty = random.between(0, 3) == 0;
    starts.push_back(leaves_one_empty ? starts[random.between(0, rank)] : random.between(0, rows));
  }
  std::sort(starts.begin(), starts.end());
}

Blocks::Blocks(Size rows) {
  for (int rank = 0; rank <= rank_count(); ++rank) starts.push_back(rows * rank / rank_count());
}

Table Blocks::of(Table const& table) const {
  Table part{table.shape, {}};
  part.shape[0] = 1;
  Size const width = size_of(part.shape);
  part.shape[0] = count();
  part.data.assign(table.data.begin() + (first() * width),
                   table.data.begin() + ((first() + count()) * width));
  return part;
}

Table whole(Table const& part) {
  int const count = static_cast<int>(part.data.size());
  std::vector<int> counts(rank_count());
  std::vector<int> offsets(rank_count() + 1);
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
  Table all{part.shape, std::vector<double>(offsets.back())};
  MPI_Allreduce(part.shape.data(), all.shape.data(), 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allgatherv(part.data.data(), count, MPI_DOUBLE, all.data.data(), counts.data(),
                 offsets.data(), MPI_DOUBLE, MPI_COMM_WORLD);
  return all;
}

} // namespace mpi_test
