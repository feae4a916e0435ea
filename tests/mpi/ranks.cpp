#include "ranks.hpp"

#include <rowmill/sparse/convert.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <algorithm>
#include <cstdio>
#include <variant>
#include <vector>

#include "support/same_bits.hpp"
#include "support/trap.hpp"
#include "trust/heap.hpp"

namespace rowmill::test {

host_matrix rows_of(const host_matrix& whole, std::int64_t first, std::int64_t count) {
  const std::int64_t begin = whole.offsets[first];
  const std::int64_t end = whole.offsets[first + count];
  host_matrix part{.rows = count, .cols = whole.cols, .column_type = whole.column_type};
  for (std::int64_t row = 1; row <= count; ++row) part.offsets.push_back(whole.offsets[first + row] - begin);
  part.columns.assign(whole.columns.begin() + begin, whole.columns.begin() + end);
  std::visit(
      [&]<class Values>(const Values& all) { part.values = Values(all.begin() + begin, all.begin() + end); },
      whole.values);
  return part;
}

mpi::row_partition on_ranks::even(std::int64_t rows) const {
  return mpi::row_partition::even(rows, comm.size());
}

mpi::row_partition on_ranks::lopsided(std::int64_t rows) const {
  std::vector<std::int64_t> starts{0, 0, std::min<std::int64_t>(1, rows), rows - (rows / 3)};
  starts.resize(comm.size(), rows);
  starts.push_back(rows);
  return mpi::row_partition{starts};
}

host_matrix on_ranks::own_rows(const host_matrix& whole, const mpi::row_partition& partition) const {
  return rows_of(whole, partition.first_row(comm.rank()), partition.rows_of(comm.rank()));
}

mpi::any_distributed_csr on_ranks::split(const host_matrix& whole,
                                         const std::optional<mpi::row_partition>& partition) const {
  return {comm, exec(), upload(exec(), own_rows(whole, partition.value_or(even(whole.rows))))};
}

void on_ranks::expect_same_bits(const mpi::any_distributed_view& actual, const host_matrix& whole) const {
  EXPECT_EQ(actual.nnz(), whole.nnz());
  ASSERT_EQ(actual.rows(), whole.rows);
  const any_csr_view own = actual.local();
  const type_id type = own.value_type == type_id::none ? type_id::int64 : own.value_type;
  EXPECT_TRUE(same_bits(download(exec(), convert(exec(), own, type, own.column_type)),
                        own_rows(whole, actual.partition())));
}

std::string on_ranks::outcome_of(const std::function<void()>& call) {
  std::string outcome;
  try {
    call();
  } catch (const error& failure) {
    outcome = detail::join(static_cast<int>(failure.kind()), ": ", failure.what());
  }
  const std::uint64_t own = std::hash<std::string>{}(outcome);
  std::uint64_t first = own;
  MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  EXPECT_EQ(own, first) << "rank 0 had another outcome than '" << outcome << "'";
  return outcome;
}

void on_ranks::expect_refusal(error_kind kind, const std::string& text, const std::function<void()>& call) {
  EXPECT_THAT(outcome_of(call),
              testing::AllOf(testing::StartsWith(detail::join(static_cast<int>(kind), ": ")),
                             testing::HasSubstr(text)));
}

std::size_t on_ranks::limit_that_would_do(const std::function<void(std::size_t)>& call) {
  const std::string refusal = outcome_of([&] { call(100); });
  EXPECT_THAT(refusal, testing::HasSubstr("would do"));
  return std::stoull(refusal.substr(refusal.rfind("; ") + 2));
}

void on_ranks::expect_each_allocation_to_fail_cleanly(const std::function<void(const any_executor&)>& call,
                                                      const std::function<void()>& check) const {
  trap resource_trap;
  const tracked_executor tracked{trapped(exec(), resource_trap)};
  std::int64_t refusals = 0;
  const auto springs = [&](trap& failing, std::int64_t passes, bool lasting) {
    SCOPED_TRACE(detail::join("allocation ", passes, lasting ? " and all after it" : ""));
    const heap_watch heap;
    std::int64_t failed_on = 0;
    {
      const std::string outcome = outcome_of([&] {
        if (comm.rank() == comm.size() / 2) failing.set(passes, lasting);
        const auto clear = [&](trap* sprung) { failed_on = sprung->clear(); };
        const std::unique_ptr<trap, decltype(clear)> until_the_end{&failing, clear};
        call(tracked.exec());
      });
      failed_on = sum_over_ranks(failed_on);
      if (outcome.empty()) {
        check();  // A product may start again with less.
      } else {
        EXPECT_GT(failed_on, 0) << outcome;
        EXPECT_THAT(outcome,
                    testing::StartsWith(detail::join(static_cast<int>(error_kind::out_of_memory), ": ")));
        ++refusals;
      }
    }
    EXPECT_LE(heap.blocks(), 0);
    EXPECT_EQ(tracked.bytes_in_use(), 0);
    return failed_on > 0;
  };
  call(tracked.exec());  // The first call may set up something that stays.
  check();
  for (std::int64_t passes = 0; springs(resource_trap, passes, false);) ++passes;
  // Ranks that share a GPU wait long for it, and take the heap at nearly the same places as on the CPU.
  const std::int64_t stride = on_gpu() ? 37 : 1;
  for (std::int64_t passes = 0; springs(heap_trap, passes, false); passes += stride)
    springs(heap_trap, passes, true);
  EXPECT_GT(refusals, 0);
}

std::int64_t on_ranks::sum_over_ranks(std::int64_t number) {
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return number;
}

namespace {

/// Rank 0 prints as usual. The others print only what fails.
class failure_printer : public testing::EmptyTestEventListener {
 public:
  explicit failure_printer(int rank) : rank_{rank} {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("rank %d: %s:%d: %s\n", rank_, result.file_name(), result.line_number(), result.message());
    std::fflush(stdout);
  }

 private:
  int rank_;
};

bool is_refused_without_mpi() {
  try {
    const mpi::communicator comm{MPI_COMM_WORLD};
    return false;
  } catch (const error& failure) {
    return std::string{failure.what()}.find("needs MPI to be running") != std::string::npos;
  }
}

}  // namespace
}  // namespace rowmill::test

int main(int count, char** words) {
  if (!rowmill::test::is_refused_without_mpi()) return 2;
  int threading = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &threading);
  testing::InitGoogleTest(&count, words);
  const rowmill::mpi::communicator outlives_mpi{MPI_COMM_WORLD};
  if (outlives_mpi.rank() != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new rowmill::test::failure_printer{outlives_mpi.rank()});
  }
  const int code = RUN_ALL_TESTS();
  MPI_Finalize();
  return rowmill::test::is_refused_without_mpi() ? code : 2;
}
