// Times MKL's mkl_sparse_spmm, with and without the mkl_sparse_order that sorts its rows.
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <memory>
#include <stdexcept>

#include "multiply/harness.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

using matrix = std::shared_ptr<sparse_matrix>;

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

template <bool Sorted>
measurement measure(const csr_file& a_file, const csr_file& b_file, const settings& options) {
  if (const int threads = number(options, "threads"); threads > 0) mkl_set_num_threads(threads);
  const operand a{a_file};
  const auto other = &a_file == &b_file ? nullptr : std::make_unique<operand>(b_file);
  const operand& b = other ? *other : a;
  const auto call = [&] {
    sparse_matrix_t made = nullptr;
    check(mkl_sparse_spmm(SPARSE_OPERATION_NON_TRANSPOSE, a.handle.get(), b.handle.get(), &made));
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
              .methods = {{"sorted", measure<true>}, {"unsorted", measure<false>}}},
             argc, argv);
}
