#include "product.hpp"

#include <algorithm>
#include <utility>

#include "bsr.hpp"
#include "chosen_device.hpp"
#include "counted_executor.hpp"
#include "report.hpp"
#include "stopwatch.hpp"
#include "terminal.hpp"

namespace rowmill::cli {
namespace {

/// Returns whether `step` finished. If it lacks memory before it has written anything, another way may do.
template <class Step>
bool fits(const result_file* output, Step step) {
  try {
    step();
    return true;
  } catch (const error& failure) {
    if (failure.kind() != error_kind::out_of_memory || (output != nullptr && output->has_begun())) throw;
    return false;
  }
}

/// A product on one executor, in whose memory the operands lie; or on a GPU that it is offloaded to.
class product_run {
 public:
  product_run(const any_executor& exec, const product_calls& calls, const arguments& given,
              const operands& matrices, result_file* output, const cuda_executor* offload_to = nullptr)
      : offload_to_{offload_to},
        operand_exec_{exec},
        exec_{exec},
        calls_{calls},
        given_{given},
        matrices_{matrices},
        output_{output} {}

  outcome run() && {
    const auto blocks = output_ == nullptr || output_->is_npz()
                            ? blocks_of_result(given_, matrices_, calls_.triple)
                            : std::nullopt;
    if (output_ != nullptr) output_->output().keep_blocks(blocks);
    const bool in_bsr = blocks && offload_to_ == nullptr && runs_on_blocks(given_.product);
    if (in_bsr && output_ == nullptr) {
      run_in_bsr();
    } else if (given_.dry_run) {
      count(given_.product.memory_limit);
    } else if (output_ == nullptr) {
      form_whole();
    } else if (calls_.in_blocks == nullptr) {
      write_whole();
    } else if (output_->is_dense() && calls_.dense != nullptr) {
      write_dense();
    } else if (given_.product.memory_limit != 0 ||
               !fits(output_, [&] { in_bsr ? run_in_bsr() : write_whole(); })) {
      done_ = {};
      exec_ = counted_executor{operand_exec_};
      write_in_blocks();
    }
    done_.peak_bytes = exec_.peak_bytes();
    return std::move(done_);
  }

 private:
  [[nodiscard]] bool on_host() const { return operand_exec_.cpu() != nullptr; }

  [[nodiscard]] offload_executor offloaded() const {
    return {*offload_to_, *static_cast<const any_executor&>(exec_).cpu(), given_.gpu_memory};
  }

  /// Calls the library, with a progress bar, and adds the time to the product's.
  template <class Call>
  void timed(std::string_view label, std::size_t memory_limit, Call call) {
    progress_bar bar{label};
    multiply_options options = matrices_.options();
    options.memory_limit = memory_limit;
    if (output_ == nullptr || !output_->is_shown_on_terminal()) options.progress = bar.callback();
    fence(exec_);
    const stopwatch watch;
    call(options);
    fence(exec_);
    done_.seconds += watch.seconds();
  }

  void count(std::size_t memory_limit) {
    timed("counting", memory_limit,
          [&](const multiply_options& options) { done_.size = calls_.estimate(exec_, matrices_, options); });
  }

  any_csr form_whole() {
    any_csr result{{}, structure::unchecked};
    timed("multiplying", given_.product.memory_limit, [&](const multiply_options& options) {
      result = offload_to_ != nullptr ? calls_.offloaded_whole(offloaded(), matrices_, options, &done_.size)
                                      : calls_.whole(exec_, matrices_, options, &done_.size);
    });
    return result;
  }

  void write_whole() {
    any_csr result = form_whole();
    if (!on_host()) result = copy_to_host(exec_, result);
    done_.write_seconds = output_->write(result);
  }

  void run_in_bsr() {
    const block_product product{operand_exec_, given_, matrices_, calls_.triple};
    std::optional<any_bsr> result;
    timed(given_.dry_run ? "counting" : "multiplying", given_.product.memory_limit,
          [&](const multiply_options& options) {
            if (given_.dry_run) {
              done_.size = product.estimate(exec_, options);
            } else {
              result = product.form(exec_, options, &done_.size);
            }
          });
    if (output_ == nullptr) return;
    if (!on_host()) result = copy_to_host(exec_, *result);
    done_.write_seconds = output_->write(result->view());
  }

  /// Matrix Market can go straight out if its entries are counted first.
  std::optional<io::matrix_output::announced_size> size_ahead(std::size_t memory_limit) {
    const multiply_options& options = given_.product;
    if (calls_.estimate == nullptr || output_->is_npz() || io::lists_pairs(output_->output().format()) ||
        values_decide_the_size(options) || options.top_k || !fits(output_, [&] { count(memory_limit); })) {
      return {};
    }
    return {{done_.size.rows, done_.size.nnz}};
  }

  void write_in_blocks() {
    const memory_shares shares = share_memory(given_);
    io::matrix_output& blocks = output_->output();
    blocks.begin_rows({.threads = shares.writer_threads}, size_ahead(shares.product_bytes));
    double write_seconds = 0;
    const block_receiver receive = [&](std::int64_t /*first_row*/, const any_csr_view& block) {
      const stopwatch watch;
      on_host() ? blocks.write_rows(block) : blocks.write_rows(copy_to_host(exec_, block).view());
      write_seconds += watch.seconds();
    };
    const auto stream = [&](std::size_t memory_limit) {
      timed("multiplying and writing", memory_limit, [&](const multiply_options& options) {
        done_.size = offload_to_ != nullptr
                         ? calls_.offloaded_blocks(offloaded(), matrices_, receive, options)
                         : calls_.in_blocks(exec_, matrices_, receive, options);
      });
    };
    // A limit that the product needs all of is not refused for the writer's sake, so the limit that a refusal
    // names is one that works.
    if (!fits(output_, [&] { stream(shares.product_bytes); })) stream(given_.product.memory_limit);
    if (!blocks.has_begun()) return write_whole();  // It has no rows.
    done_.streamed = true;
    done_.seconds -= write_seconds;
    done_.write_seconds = write_seconds + output_->finish();
  }

  void write_dense() {
    const auto [a, b] = std::pair{matrices_.factor(0), matrices_.factor(1)};
    io::matrix_output& file = output_->output();
    file.begin_rows({.threads = given_.threads}, {{.rows = given_.product.transpose_a ? a.cols : a.rows}});
    double write_seconds = 0;
    const auto receive = [&](std::int64_t /*first_row*/, any_dense_view block) {
      const stopwatch watch;
      const buffer copy{cpu_executor{}, on_host() ? 0 : block.rows * block.cols, size_of(block.value_type)};
      if (!on_host()) {
        copy_bytes(exec_, copy.data(), memory_kind::host, block.values, block.memory, copy.bytes());
        fence(exec_);
        block.values = copy.data();
        block.memory = memory_kind::host;
      }
      file.write_rows(block);
      write_seconds += watch.seconds();
    };
    timed("multiplying and writing", given_.product.memory_limit, [&](const multiply_options& options) {
      done_.size = calls_.dense(exec_, matrices_, receive, options);
    });
    if (!file.has_begun()) return write_whole();  // It has no elements.
    file.finish();
    done_.streamed = true;
    done_.seconds -= write_seconds;
    done_.write_seconds = write_seconds;
  }

  const cuda_executor* offload_to_;
  any_executor operand_exec_;  // Its memory is not counted.
  counted_executor exec_;
  const product_calls& calls_;
  const arguments& given_;
  const operands& matrices_;
  result_file* output_;
  outcome done_;
};

/// With copies of the operands there if they fit, and otherwise in tiles.
outcome run_on_gpu(const product_calls& calls, const arguments& given, const operands& on_host,
                   const cuda_executor& gpu, result_file* output) {
  const bool has_tiles =
      !given.dry_run && (output == nullptr || !output->is_dense() || calls.dense == nullptr);
  outcome done;
  const auto run_whole = [&] { done = product_run{gpu, calls, given, operands{gpu, on_host}, output}.run(); };
  if (has_tiles && (given.gpu_memory != 0 || !fits(output, run_whole)))
    return product_run{cpu_executor{.threads = given.threads}, calls, given, on_host, output, &gpu}.run();
  if (!has_tiles && given.gpu_memory != 0)
    throw error{error_kind::invalid_argument, "--gpu-memory takes neither --dry-run nor a dense result"};
  if (!has_tiles) run_whole();
  return done;
}

}  // namespace

bool is_worth_a_gpu(const product_calls& calls, const arguments& given, const operands& on_host,
                    const result_file* output) {
  const std::size_t first = given.is_triple ? given.factors.size() - 2 : 0;
  const detail::product_factors factors{on_host.factor(first), on_host.factor(first + 1), calls.triple,
                                        first > 0 ? optional_csr_view{on_host.factor(0)} : std::nullopt};
  multiply_options options = on_host.options();
  if (given.is_search && !options.top_k) options.threshold = 0;  // A radius, too, keeps few pairs.
  return detail::gpu_is_faster({.threads = given.threads}, factors, options,
                               output != nullptr && output->is_dense());
}

memory_shares share_memory(const arguments& given) {
  constexpr std::size_t product_parts_per_writer_part = 3;
  const std::size_t limit = given.product.memory_limit;
  if (limit == 0) return {given.threads, 0};
  const std::size_t most = limit / (product_parts_per_writer_part + 1);
  const std::size_t each = io::matrix_output::bytes_per_thread();
  const std::size_t threads =
      std::clamp<std::size_t>(most / each, 1, thread_count({.threads = given.threads}));
  return {static_cast<int>(threads), limit - std::min(most, threads * each)};
}

outcome run_product(const product_calls& calls, const arguments& given, const operands& on_host,
                    const std::optional<gpu_description>& gpu, result_file* output) {
  try {
    if (gpu) {
      outcome done = run_on_gpu(calls, given, on_host, {.device = gpu->device}, output);
      name_device(done, gpu, given);
      return done;
    }
  } catch (const error& failure) {
    if (failure.kind() != error_kind::out_of_memory || given.device == device_choice::cuda ||
        (output != nullptr && output->has_begun())) {
      throw;
    }
    print_text(fmt::format("rowmill: {}; trying the CPU\n", failure.what()), stderr);
  }
  const cpu_executor exec{.threads = given.threads};
  outcome done = product_run{exec, calls, given, on_host, output}.run();
  name_device(done, {}, given);
  return done;
}

}  // namespace rowmill::cli
