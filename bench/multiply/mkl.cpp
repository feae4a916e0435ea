// Times MKL's mkl_sparse_spmm, with and without the mkl_sparse_order that sorts its rows, and the last
// stage of mkl_sparse_sp2m, which computes values alone.
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <memory>
#include <stdexcept>

#include "multiply/harness.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

using matrix = std::shared_ptr<sparse_matrix>;

constexpr matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};

void check(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error{"MKL status " + std::to_string(status)};
}

/// MKL borrows the arrays, and may reorder them.
struct operand {
  explicit operand(const csr_file& file)
      : offsets{narrow_offsets(file)}, columns{file.columns}, values{file.values} {
    sparse_matrix_t made = nullptr;
    check(mkl_sparse_d_create_csr(&made, SPARSE_INDEX_BASE_ZERO, static_cast<MKL_INT>(file.rows),
                                  static_cast<MKL_INT>(file.cols), offsets.data(), offsets.data() + 1,
                                  columns.data(), values.data()));
    handle.reset(made, mkl_sparse_destroy);
  }

  std::vector<MKL_INT> offsets;
  std::vector<MKL_INT> columns;
  std::vector<double> values;
  matrix handle;
};

void inspect(measurement& found, const matrix& c) {
  sparse_index_base_t base{};
  MKL_INT rows = 0;
  MKL_INT cols = 0;
  MKL_INT* starts = nullptr;
  MKL_INT* ends = nullptr;
  MKL_INT* columns = nullptr;
  double* values = nullptr;
  check(mkl_sparse_d_export_csr(c.get(), &base, &rows, &cols, &starts, &ends, &columns, &values));
  std::vector<MKL_INT> offsets{0};
  offsets.insert(offsets.end(), ends, ends + rows);
  found.inspect({.offsets = {offsets.data(), std::ssize(offsets), sizeof(MKL_INT)},
                 .columns = {columns, offsets.back(), sizeof(MKL_INT)},
                 .values = {values, offsets.back(), sizeof(double)}});
}

/// MKL's own count of what it allocates, touched or not. Counting slows it, so this call is not timed.
std::size_t peak_of(const auto& call) {
  mkl_free_buffers();
  mkl_peak_mem_usage(MKL_PEAK_MEM_ENABLE);
  mkl_peak_mem_usage(MKL_PEAK_MEM_RESET);
  call();
  mkl_free_buffers();
  const std::size_t peak = mkl_peak_mem_usage(MKL_PEAK_MEM);
  mkl_peak_mem_usage(MKL_PEAK_MEM_DISABLE);
  return peak;
}

struct operands {
  operands(const csr_file& a_file, const csr_file& b_file)
      : a{a_file},
        other{&a_file == &b_file ? nullptr : std::make_unique<operand>(b_file)},
        b{other ? *other : a} {}

  operand a;
  std::unique_ptr<operand> other;
  const operand& b;
};

measurement measure_reuse(const csr_file& a_file, const csr_file& b_file, const settings& options) {
  if (const int threads = number(options, "threads"); threads > 0) mkl_set_num_threads(threads);
  const operands given{a_file, b_file};
  sparse_matrix_t c = nullptr;
  const auto stage = [&](sparse_request_t request) {
    check(mkl_sparse_sp2m(SPARSE_OPERATION_NON_TRANSPOSE, general, given.a.handle.get(),
                          SPARSE_OPERATION_NON_TRANSPOSE, general, given.b.handle.get(), request, &c));
    return c;
  };
  const matrix owner{stage(SPARSE_STAGE_NNZ_COUNT), mkl_sparse_destroy};
  stage(SPARSE_STAGE_FINALIZE_MULT_NO_VAL);

  measurement found;
  const auto inspect_sorted_copy = [&](sparse_matrix_t result) {
    sparse_matrix_t made = nullptr;
    check(mkl_sparse_copy(result, general, &made));
    const matrix copy{made, mkl_sparse_destroy};
    check(mkl_sparse_order(made));
    inspect(found, copy);
  };
  found.seconds = best_seconds(
      number(options, "repeats"), [&] { return stage(SPARSE_STAGE_FINALIZE_MULT); }, inspect_sorted_copy);
  return found;
}

template <bool Sorted>
measurement measure(const csr_file& a_file, const csr_file& b_file, const settings& options) {
  if (const int threads = number(options, "threads"); threads > 0) mkl_set_num_threads(threads);
  const operands given{a_file, b_file};
  const auto call = [&] {
    sparse_matrix_t made = nullptr;
    check(mkl_sparse_spmm(SPARSE_OPERATION_NON_TRANSPOSE, given.a.handle.get(), given.b.handle.get(), &made));
    matrix c{made, mkl_sparse_destroy};
    if (Sorted) check(mkl_sparse_order(made));
    return c;
  };

  measurement found;
  found.peak_bytes = peak_of(call);
  found.seconds = best_seconds(number(options, "repeats"), call, [&](const matrix& c) {
    if (!Sorted) check(mkl_sparse_order(c.get()));
    inspect(found, c);
  });
  return found;
}

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  using namespace rowmill::bench;
  MKLVersion version{};
  mkl_get_version(&version);
  return run({.version = std::to_string(version.MajorVersion) + "." + std::to_string(version.UpdateVersion),
              .methods = {{"sorted", measure<true>},
                          {"unsorted", measure<false>},
                          {"numeric", measure_reuse, "reuse"}}},
             argc, argv);
}
