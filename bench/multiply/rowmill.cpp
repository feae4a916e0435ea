// Times rowmill's product or a plan's run, from checked operands in the executor's memory to a sorted result
// there.
#include <omp.h>

#include <rowmill/core/devices.hpp>
#include <rowmill/core/version.hpp>
#include <rowmill/sparse/bsr_multiply.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <complex>
#include <optional>
#include <stdexcept>

#include "multiply/floor.hpp"
#include "multiply/harness.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

constexpr const char* help = R"(  --device cpu|cuda     where to multiply (cpu)
  --type TYPE           f32, f64, c64, c128 or i64 (f64)
  --column-bits 32|64   the width of the operands' columns (32)
)";

template <class Value>
any_csr upload_as(const any_executor& exec, any_csr_view matrix) {
  const auto* given = static_cast<const double*>(matrix.values);
  std::vector<Value> values(matrix.nnz);
  std::transform(given, given + matrix.nnz, values.begin(), [](double value) {
    if constexpr (std::is_integral_v<Value>) {
      return static_cast<Value>(1000 * value);
    } else if constexpr (std::is_floating_point_v<Value>) {
      return static_cast<Value>(value);
    } else {
      // The parts of (1 + 2i)² add up to 1, so the result's weighted sum is that of the real product.
      return Value{std::complex{value, 2 * value}};
    }
  });
  matrix.values = values.data();
  matrix.value_type = type_id_of<Value>;
  return copy_to(exec, matrix);
}

any_csr upload(const any_executor& exec, const csr_file& file, const settings& options) {
  any_csr_view matrix{.rows = file.rows,
                      .cols = file.cols,
                      .nnz = file.nnz(),
                      .offsets = file.offsets.data(),
                      .columns = file.columns.data(),
                      .values = file.values.data(),
                      .value_type = type_id::float64,
                      .known = structure::sorted};
  std::vector<std::int64_t> wide_columns;
  if (const int bits = number(options, "column-bits"); bits == 64) {
    wide_columns.assign(file.columns.begin(), file.columns.end());
    matrix.columns = wide_columns.data();
    matrix.column_type = type_id::int64;
  } else if (bits != 32) {
    throw std::invalid_argument{"--column-bits is 32 or 64"};
  }
  const std::string& type = options.at("type");
  if (type == "f64") return copy_to(exec, matrix);
  if (type == "f32") return upload_as<float>(exec, matrix);
  if (type == "c64") return upload_as<std::complex<float>>(exec, matrix);
  if (type == "c128") return upload_as<std::complex<double>>(exec, matrix);
  if (type == "i64") return upload_as<std::int64_t>(exec, matrix);
  throw std::invalid_argument{"there is no --type " + type};
}

result_arrays arrays_of(const any_csr_view& c) {
  const int parts = c.value_type == type_id::complex64 || c.value_type == type_id::complex128 ? 2 : 1;
  return {.offsets = {c.offsets, c.rows + 1, size_of(c.offset_type)},
          .columns = {c.columns, c.nnz, size_of(c.column_type)},
          .values = {c.values, c.nnz * parts, size_of(c.value_type) / parts, parts},
          .floating = c.value_type != type_id::int64,
          .on_gpu = c.memory == memory_kind::device};
}

/// The digest runs on OpenMP's threads, which would go on spinning on the cores during the next call.
void inspect(measurement& found, const any_csr_view& result) {
  found.inspect(arrays_of(result));
  omp_pause_resource_all(omp_pause_soft);
}

/// The values are wiped between runs, so each digest is of that run's work.
measurement measure_reuse(const any_executor& exec, const any_csr& a, const any_csr& b, int repeats) {
  any_multiply_plan plan{exec, a, b, a.view().value_type};
  any_csr c = plan.make_result();
  fence(exec);
  const auto call = [&] {
    plan.run(values_of(a.view()), values_of(b.view()), values_of(c));
    fence(exec);
    return c.view();
  };
  measurement found;
  found.seconds = best_seconds(repeats, call, [&](const any_csr_view& result) {
    inspect(found, result);
    zero_bytes(exec, c.values(), result.nnz * size_of(result.value_type));
    fence(exec);
  });
  found.peak_bytes = plan.bytes();
  return found;
}

/// The same entries in blocks of 3 x 3. `exec` is the one whose memory is counted.
measurement measure_blocks(const any_executor& plain, const any_executor& exec, const any_csr& a,
                           const any_csr& b, int repeats) {
  const any_bsr left = to_bsr(plain, a, 3, 3);
  const std::optional<any_bsr> other = &a == &b ? std::nullopt : std::optional{to_bsr(plain, b, 3, 3)};
  fence(plain);
  product_size size;
  const auto call = [&] {
    any_bsr c = multiply(exec, left, other ? *other : left, {}, &size);
    fence(exec);
    return c;
  };
  measurement found;
  found.seconds = best_seconds(repeats, call, [&](const any_bsr& c) {
    const any_csr entries = to_csr(plain, c);
    fence(plain);
    inspect(found, entries);
  });
  found.result_bytes = size.bytes;
  return found;
}

multiply_options options_for(const std::string& task, const any_csr& a) {
  if (task == "top10") return {.top_k = 10};
  if (task == "triangles") return {.transpose_b = true, .mask = a, .semiring = semiring_kind::plus_pair};
  return {};
}

template <class Executor>
measurement measure_on(const Executor& plain, const csr_file& a_file, const csr_file& b_file,
                       const settings& options) {
  const any_csr a = upload(plain, a_file, options);
  const any_csr other = &a_file == &b_file ? any_csr{{}, structure::sorted} : upload(plain, b_file, options);
  const any_csr& b = &a_file == &b_file ? a : other;
  fence(plain);
  const std::string& task = options.at("task");
  const int repeats = number(options, "repeats");
  if (task == "reuse") return measure_reuse(plain, a, b, repeats);

  const auto tracker =
      std::make_shared<tracking_resource<typename Executor::memory_space>>(resource_of(plain));
  Executor tracked = plain;
  tracked.memory = tracker;
  const any_executor exec{tracked};
  if (task == "blocks") {
    measurement found = measure_blocks(plain, exec, a, b, repeats);
    found.peak_bytes = tracker->peak_bytes();
    return found;
  }
  const multiply_options asked = options_for(task, a);
  const auto call = [&] {
    any_csr c = task == "transpose" ? transpose(exec, b.view()) : multiply(exec, a.view(), b.view(), asked);
    fence(exec);
    return c;
  };

  measurement found;
  tracker->trim();
  const timing times = time_calls(repeats, call, [&](const any_csr& c) { inspect(found, c); });
  found.seconds = times.best;
  found.first_seconds = times.first;
  found.peak_bytes = tracker->peak_bytes();
  if (repeats > 0 && task == "product") {
    found.floor_seconds = floor_seconds(plain, bytes_of(a) + bytes_of(b), found.result_bytes, repeats);
  }
  return found;
}

measurement measure(const csr_file& a, const csr_file& b, const settings& options) {
  const std::string& device = options.at("device");
  if (device == "cpu") {
    const cpu_executor cpu{.threads = number(options, "threads")};
    measurement found = measure_on(cpu, a, b, options);
    found.hardware = describe_cpu().name + ", " + std::to_string(thread_count(cpu)) + " threads, " +
                     std::string{name_of(vector_level_of(cpu))};
    return found;
  }
  if (device != "cuda") throw std::invalid_argument{"there is no --device " + device};
  static const gpu_survey gpus = find_gpus();
  if (gpus.usable.empty()) throw std::runtime_error{"no GPU: " + gpus.reason};
  measurement found = measure_on(cuda_executor{.device = gpus.usable.front().device}, a, b, options);
  found.hardware = gpus.usable.front().name;
  return found;
}

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  using namespace rowmill::bench;
  return run({.version = std::string{rowmill::version()},
              .methods = {{"default", measure},
                          {"default", measure, "reuse"},
                          {"default", measure, "transpose"},
                          {"default", measure, "top10"},
                          {"default", measure, "blocks"},
                          {"default", measure, "triangles"}},
              .options = {{"device", "cpu"}, {"type", "f64"}, {"column-bits", "32"}},
              .help = help},
             argc, argv);
}
