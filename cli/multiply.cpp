// rowmill multiply and rowmill triple. Whatever can be refused quickly (the device, the output's name) is
// tried before the work.
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/triple.hpp>

#include <optional>
#include <string_view>

#include "commands.hpp"
#include "product.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace rowmill::cli {
namespace {

constexpr product_calls two_factors{
    [](const auto& exec, const operands& all, const auto& options, product_size* size) {
      return multiply(exec, all.factor(0), all.factor(1), options, size);
    },
    [](const auto& exec, const operands& all, const auto& receive, const auto& options) {
      return multiply_in_blocks(exec, all.factor(0), all.factor(1), receive, options);
    },
    [](const auto& exec, const operands& all, const auto& options) {
      return estimate(exec, all.factor(0), all.factor(1), options);
    }};

constexpr product_calls triple_with_r{
    [](const auto& exec, const operands& all, const auto& options, product_size* size) {
      return triple_product(exec, all.factor(0), all.factor(1), all.factor(2), options, size);
    },
    [](const auto& exec, const operands& all, const auto& receive, const auto& options) {
      return triple_product_in_blocks(exec, all.factor(0), all.factor(1), all.factor(2), receive, options);
    },
    nullptr};

constexpr product_calls triple_without_r{
    [](const auto& exec, const operands& all, const auto& options, product_size* size) {
      return triple_product(exec, all.factor(0), all.factor(1), options, size);
    },
    [](const auto& exec, const operands& all, const auto& receive, const auto& options) {
      return triple_product_in_blocks(exec, all.factor(0), all.factor(1), receive, options);
    },
    nullptr};

std::string_view show_op(bool transposed, bool conjugated) {
  if (conjugated) return transposed ? " (to be conjugated and transposed)" : " (to be conjugated)";
  return transposed ? " (to be transposed)" : "";
}

/// `letters` has one for each factor.
void list_operands(report& summary, const arguments& given, const operands& all, std::string_view letters) {
  const auto list = [&](std::string_view label, const std::string& name, std::string_view remark) {
    const any_csr_view matrix = all.named(name);
    summary.line(label,
                 fmt::format("{}, {}{}", show_size(matrix.rows, matrix.cols, matrix.nnz), name, remark));
  };
  const multiply_options& options = given.product;
  for (std::size_t position = 0; position < letters.size(); ++position) {
    list(letters.substr(position, 1), given.factors[position],
         position == 0 ? show_op(options.transpose_a, options.conjugate_a)
                       : show_op(options.transpose_b, options.conjugate_b));
  }
  if (given.add) list("D", *given.add, "");
  if (given.mask) list("mask", *given.mask, options.complement_mask ? " (to be complemented)" : "");
}

std::string show_destination(const arguments& given, const outcome& done) {
  if (given.dry_run) return "not formed (--dry-run)";
  return given.output.value_or("not written (no -o)") + (done.streamed ? " (written in blocks)" : "");
}

void describe_result(report& summary, const arguments& given, type_id type, const outcome& done,
                     double read_seconds) {
  const product_size& size = done.size;
  const std::string_view bound = size.upper_bound ? "at most " : "";
  const std::string_view type_name = type == type_id::none ? "pattern" : name_of(type);
  summary.line("C", fmt::format("{} x {}, {}{}, {}", show_count(size.rows), show_count(size.cols), bound,
                                show_count(size.nnz, "entry", "entries"), show_destination(given, done)));
  summary.line("products", fmt::format("{} in {}", show_count(size.products), type_name));
  summary.line("device", fmt::format("{} ({})", done.device, done.device_details));
  summary.line("time", fmt::format("read {}, {} {}{}", show_seconds(read_seconds),
                                   given.dry_run ? "count" : "multiply", show_seconds(done.seconds),
                                   done.write_seconds ? ", write " + show_seconds(*done.write_seconds) : ""));
  summary.line("memory", fmt::format("{} at the peak; C {} {}{}", show_bytes(done.peak_bytes),
                                     given.dry_run || done.streamed ? "would take" : "takes", bound,
                                     show_bytes(size.bytes)));

  summary.size_fields(size.rows, size.cols, size.nnz, type_name);
  summary.field("bytes", size.bytes);
  summary.field("upper_bound", size.upper_bound);
  summary.field("products", size.products);
  summary.field("device", done.device);
  summary.field("dry_run", given.dry_run);
  summary.field("streamed", done.streamed);
  summary.field("seconds", done.seconds);
  summary.field("read_seconds", read_seconds);
  summary.field("write_seconds", done.write_seconds.value_or(0));
  summary.field("peak_bytes", done.peak_bytes);
}

void run(const product_calls& calls, std::string_view letters, const arguments& given) {
  std::optional<result_file> output;
  if (given.output && !given.dry_run) output.emplace(*given.output, given);
  const std::optional<gpu_description> gpu = choose_gpu(given.device);

  const stopwatch watch;
  const operands all{given};
  const double read_seconds = watch.seconds();
  const outcome done = run_product(calls, given, all, gpu, output ? &*output : nullptr);

  report summary;
  list_operands(summary, given, all, letters);
  describe_result(summary, given, all.result_type(), done, read_seconds);
  summary.print(given.json, output ? output->report_stream() : stdout);
}

}  // namespace

void run_multiply(const arguments& given) { run(two_factors, "AB", given); }

void run_triple(const arguments& given) {
  given.factors.size() == 3 ? run(triple_with_r, "RAP", given) : run(triple_without_r, "AP", given);
}

}  // namespace rowmill::cli
