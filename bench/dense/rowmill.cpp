// Times rowmill's product with a dense operand, and its sampled product, on a prepared matrix.
#include <rowmill/sparse/dense_operands.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>

#include "dense/cases.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

class with_rowmill {
 public:
  with_rowmill(const dense_settings& settings, const csr_file& file, std::int64_t widest)
      : repeats_{settings.repeats},
        exec_{settings.on_gpu ? any_executor{cuda_executor{}} : cpu_executor{.threads = settings.threads}},
        a_{exec_, any_csr_view{.rows = file.rows,
                               .cols = file.cols,
                               .nnz = file.nnz(),
                               .offsets = file.offsets.data(),
                               .columns = file.columns.data(),
                               .values = file.values.data(),
                               .value_type = type_id::float64}},
        x_{exec_, file.cols * widest, sizeof(double)},
        y_{exec_, file.rows * widest, sizeof(double)} {
    auto* const numbers = static_cast<double*>(x_.data());
    fill_operand(numbers, file.cols * widest, [&](void* to, const void* from, std::size_t bytes) {
      copy_bytes(exec_, to, exec_.memory(), from, from == numbers ? exec_.memory() : memory_kind::host,
                 bytes);
    });
  }

  template <class Report>
  void measure(std::int64_t width, Report report) {
    const any_csr_view a = a_;
    const auto sum_of = [&](const void* values, std::int64_t count) {
      return checksum(static_cast<const double*>(values), count,
                      [&](void* to, const void* from, std::size_t bytes) {
                        copy_bytes(exec_, to, memory_kind::host, from, exec_.memory(), bytes);
                      });
    };
    const any_dense_view x{a.cols, width, x_.data(), width, 1, a.value_type, a.memory};
    const double seconds = best_seconds(repeats_, [&] {
      multiply_dense(exec_, a, x, {a.rows, width, y_.data(), width, 1, a.value_type, a.memory});
      fence(exec_);
    });
    report("spmm", seconds, sum_of(y_.data(), a.rows * width));
    if (exec_.cpu() != nullptr) return;

    // The product just made is the left factor.
    double sum = 0;
    const auto sample = [&] {
      any_csr c = sampled(exec_, {a.rows, width, y_.data(), width, 1, a.value_type, a.memory},
                          detail::transposed(x), a);
      fence(exec_);
      return c;
    };
    const double sampling = best_seconds(repeats_, sample, [&](const any_csr& c) {
      if (sum == 0) sum = sum_of(c.view().values, a.nnz);
    });
    report("sampled", sampling, sum);
  }

 private:
  int repeats_;
  any_executor exec_;
  any_prepared_matrix a_;
  buffer x_;
  buffer y_;
};

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  return rowmill::bench::run_dense_cases<rowmill::bench::with_rowmill>(argc, argv);
}
