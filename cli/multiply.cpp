// rowmill multiply. Whatever can be refused quickly (the device, the output's name) is tried before the work.
#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include "commands.hpp"
#include "files.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace rowmill::cli {
namespace {

/// A and B, which are one matrix unless `second` is there.
struct operands {
  any_csr first;
  std::optional<any_csr> second{};

  [[nodiscard]] any_csr_view a() const { return first; }
  [[nodiscard]] any_csr_view b() const { return second ? *second : first; }
};

struct outcome {
  std::optional<any_csr> result;  ///< On the host; there only if it is to be written.
  product_size size;
  double seconds = 0;
  std::size_t peak_bytes = 0;
  std::string_view device;
  std::string device_details;
};

std::optional<gpu_description> choose_gpu(device_choice choice) {
  if (choice == device_choice::cpu) return {};
  // CUDA would otherwise load each kernel at its first launch, inside the time of the product.
  setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  const gpu_survey survey = find_gpus();
  if (!survey.usable.empty()) return survey.usable.front();
  if (choice == device_choice::cuda) {
    detail::fail(error_kind::device_unavailable, "cannot use --device cuda: ", survey.reason);
  }
  return {};
}

operands read_operands(const arguments& given) {
  operands both{read_input(given.input, given)};
  if (!given.second_input || *given.second_input == given.input) return both;
  any_csr& second = both.second.emplace(read_input(*given.second_input, given));
  const type_id type = promote(both.a().value_type, both.b().value_type);
  for (any_csr* matrix : {&both.first, &second}) {
    const any_csr_view found = *matrix;
    if (found.value_type != type)
      *matrix = convert(cpu_executor{.threads = given.threads}, found, type, found.column_type);
  }
  return both;
}

/// The library's advice on shapes that do not match, in the command line's words.
std::string with_flag_names(std::string message) {
  using wording = std::pair<std::string_view, std::string_view>;
  for (const auto& [phrase, flag] :
       {wording{"not to transpose A", "to leave out --transpose-a"},
        wording{"not to transpose B", "to leave out --transpose-b"},
        wording{"to transpose A", "--transpose-a"}, wording{"to transpose B", "--transpose-b"}}) {
    if (const std::size_t at = message.find(phrase); at != std::string::npos)
      message.replace(at, phrase.size(), flag);
  }
  return message;
}

/// The operands lie in the executor's memory.
template <executor Executor>
outcome measure(Executor exec, const operands& both, const arguments& given) {
  const auto tracker =
      std::make_shared<tracking_resource<typename Executor::memory_space>>(resource_of(exec));
  exec.memory = tracker;
  progress_bar bar{given.dry_run ? "counting" : "multiplying"};
  multiply_options options = given.product;
  options.progress = bar.callback();

  outcome done;
  fence(exec);
  const stopwatch watch;
  try {
    if (given.dry_run) {
      done.size = estimate(exec, both.a(), both.b(), options);
    } else {
      done.result = multiply(exec, both.a(), both.b(), options, &done.size);
    }
  } catch (const error& failure) {
    throw error{failure.kind(), with_flag_names(failure.what())};
  }
  fence(exec);
  done.seconds = watch.seconds();
  done.peak_bytes = tracker->peak_bytes();
  if (!given.output) done.result.reset();
  return done;
}

outcome multiply_on_cpu(const operands& both, const arguments& given) {
  const cpu_executor cpu{.threads = given.threads};
  outcome done = measure(cpu, both, given);
  done.device = "cpu";
  done.device_details =
      fmt::format("{}, {}, {}", describe_cpu().name, show_count(thread_count(cpu), "thread", "threads"),
                  name_of(vector_level_of(cpu)));
  return done;
}

outcome multiply_on_gpu(const gpu_description& chosen, const operands& both, const arguments& given) {
  const cuda_executor gpu{.device = chosen.device};
  operands copies{copy_to(gpu, both.a())};
  if (both.second) copies.second = copy_to(gpu, both.b());
  outcome done = measure(gpu, copies, given);
  if (done.result) done.result = copy_to_host(gpu, *done.result);
  done.device = "cuda";
  done.device_details = chosen.name;
  return done;
}

outcome multiply_on(const std::optional<gpu_description>& gpu, const operands& both, const arguments& given) {
  try {
    if (gpu) return multiply_on_gpu(*gpu, both, given);
  } catch (const error& failure) {
    if (failure.kind() != error_kind::out_of_memory || given.device == device_choice::cuda) throw;
    print_text(fmt::format("rowmill: {}; trying the CPU\n", failure.what()), stderr);
  }
  return multiply_on_cpu(both, given);
}

std::string show_operand(const any_csr_view& matrix, const std::string& name, bool transposed) {
  return fmt::format("{}, {}{}", show_size(matrix.rows, matrix.cols, matrix.nnz), name,
                     transposed ? " (to be transposed)" : "");
}

std::string show_destination(const arguments& given) {
  if (given.dry_run) return "not formed (--dry-run)";
  return given.output.value_or("not written (no -o)");
}

report summarise(const arguments& given, const operands& both, const outcome& done, double read_seconds,
                 std::optional<double> write_seconds) {
  const product_size& size = done.size;
  const type_id type = both.a().value_type;
  report summary;
  summary.line("A", show_operand(both.a(), given.input, given.product.transpose_a));
  summary.line("B",
               show_operand(both.b(), given.second_input.value_or(given.input), given.product.transpose_b));
  summary.line("C",
               fmt::format("{}, {}", show_size(size.rows, size.cols, size.nnz), show_destination(given)));
  summary.line("products", fmt::format("{} in {}", show_count(size.products), name_of(type)));
  summary.line("device", fmt::format("{} ({})", done.device, done.device_details));
  summary.line("time", fmt::format("read {}, {} {}{}", show_seconds(read_seconds),
                                   given.dry_run ? "count" : "multiply", show_seconds(done.seconds),
                                   write_seconds ? ", write " + show_seconds(*write_seconds) : ""));
  summary.line("memory", fmt::format("{} at the peak; C {} {}", show_bytes(done.peak_bytes),
                                     given.dry_run ? "would take" : "takes", show_bytes(size.bytes)));

  summary.size_fields(size.rows, size.cols, size.nnz, type);
  summary.field("bytes", size.bytes);
  summary.field("products", size.products);
  summary.field("device", done.device);
  summary.field("dry_run", given.dry_run);
  summary.field("seconds", done.seconds);
  summary.field("read_seconds", read_seconds);
  summary.field("write_seconds", write_seconds.value_or(0));
  summary.field("peak_bytes", done.peak_bytes);
  return summary;
}

}  // namespace

void run_multiply(const arguments& given) {
  std::optional<result_file> output;
  if (given.output && !given.dry_run) output.emplace(*given.output, given);
  const std::optional<gpu_description> gpu = choose_gpu(given.device);

  const stopwatch watch;
  const operands both = read_operands(given);
  const double read_seconds = watch.seconds();
  const outcome done = multiply_on(gpu, both, given);
  std::optional<double> write_seconds;
  if (output && done.result) write_seconds = output->write(*done.result);
  summarise(given, both, done, read_seconds, write_seconds)
      .print(given.json, output ? output->report_stream() : stdout);
}

}  // namespace rowmill::cli
