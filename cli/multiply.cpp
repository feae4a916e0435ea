// rowmill multiply, triple, nearest and within. Whatever can be refused quickly (the device, the output's
// name) is tried before the work.
#include <optional>
#include <string_view>

#include "chosen_device.hpp"
#include "commands.hpp"
#include "messages.hpp"
#include "neighbours.hpp"
#include "product.hpp"
#include "report.hpp"
#include "stopwatch.hpp"
#include "summary.hpp"

namespace rowmill::cli {
namespace {

void run(const product_calls& calls, std::string_view letters, const arguments& given) {
  std::optional<result_file> output;
  if (given.output && !given.dry_run) output.emplace(*given.output, given);
  const bool is_auto = given.device == device_choice::any;
  std::optional<gpu_description> gpu = is_auto ? std::nullopt : choose_gpu(given.device);

  const stopwatch watch;
  const operands all{given, read_input};
  const double read_seconds = watch.seconds();
  if (output) {
    output->output().expect_product(given.product, all.result_type());
    output->output().keep_ids(all.ids().rows, all.ids().cols);
  }
  outcome done;
  try {
    result_file* const file = output ? &*output : nullptr;
    if (is_auto && is_worth_a_gpu(calls, given, all, file)) gpu = choose_gpu(given.device);
    done = run_product(calls, given, all, gpu, file);
  } catch (const error& failure) {
    throw in_command_words(failure, {given, all.files(), calls.triple ? result_ids{} : all.ids()});
  }

  report summary;
  list_operands(summary, given, [&](const std::string& name) { return all.named(name); }, letters);
  all.describe(summary);
  describe_result(summary, given, all.result_type(), done, read_seconds);
  summary.print(given.json, output ? output->report_stream() : stdout);
}

}  // namespace

void run_multiply(const arguments& given) { run(two_factors, "AB", given); }

void run_search(const arguments& given) { run(neighbour_calls, "AB", given); }

void run_triple(const arguments& given) {
  given.factors.size() == 3 ? run(triple_with_r, "RAP", given) : run(triple_without_r, "AP", given);
}

}  // namespace rowmill::cli
