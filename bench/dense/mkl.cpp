// Times MKL's mkl_sparse_d_mm, or for one column mkl_sparse_d_mv: the better of the matrix as it is given,
// and as mkl_sparse_optimize leaves it off the clock.
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "dense/cases.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

constexpr matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
constexpr sparse_operation_t as_it_is = SPARSE_OPERATION_NON_TRANSPOSE;
constexpr int expected_calls = 1000;

void require(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error{"MKL status " + std::to_string(status)};
}

void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

std::shared_ptr<double> aligned(std::int64_t count) {
  return {static_cast<double*>(mkl_malloc(count * sizeof(double), 64)), mkl_free};
}

class with_mkl {
 public:
  with_mkl(const dense_settings& settings, const csr_file& file, std::int64_t widest)
      : repeats_{settings.repeats},
        file_{file},
        offsets_{narrow_offsets(file)},
        x_{aligned(file.cols * widest)},
        y_{aligned(file.rows * widest)} {
    mkl_set_num_threads(settings.threads);
    fill_operand(x_.get(), file.cols * widest, copy);
  }

  template <class Report>
  void measure(std::int64_t columns, Report report) {
    const auto width = static_cast<MKL_INT>(columns);
    double best = HUGE_VAL;
    for (const bool optimises : {false, true}) {
      sparse_matrix_t a = nullptr;
      require(mkl_sparse_d_create_csr(&a, SPARSE_INDEX_BASE_ZERO, static_cast<MKL_INT>(file_.rows),
                                      static_cast<MKL_INT>(file_.cols), offsets_.data(), offsets_.data() + 1,
                                      file_.columns.data(), file_.values.data()));
      const std::shared_ptr<sparse_matrix> owner{a, mkl_sparse_destroy};
      if (optimises) {
        require(width == 1 ? mkl_sparse_set_mv_hint(a, as_it_is, general, expected_calls)
                           : mkl_sparse_set_mm_hint(a, as_it_is, general, SPARSE_LAYOUT_ROW_MAJOR, width,
                                                    expected_calls));
        require(mkl_sparse_optimize(a));
      }
      best = std::min(best, best_seconds(repeats_, [&] {
                        require(width == 1 ? mkl_sparse_d_mv(as_it_is, 1, a, general, x_.get(), 0, y_.get())
                                           : mkl_sparse_d_mm(as_it_is, 1, a, general, SPARSE_LAYOUT_ROW_MAJOR,
                                                             x_.get(), width, width, 0, y_.get(), width));
                      }));
    }
    report("spmm", best, checksum(y_.get(), file_.rows * width, copy));
  }

 private:
  int repeats_;
  csr_file file_;
  std::vector<MKL_INT> offsets_;
  std::shared_ptr<double> x_;
  std::shared_ptr<double> y_;
};

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  return rowmill::bench::run_dense_cases<rowmill::bench::with_mkl>(argc, argv);
}
