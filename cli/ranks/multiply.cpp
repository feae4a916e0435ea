// The ranks read their parts, even out the products, and multiply. A result that is wanted as a file is
// always made in blocks, so that no rank holds even its own rows of it.
#include "ranks/multiply.hpp"

#include <rowmill/mpi/files.hpp>
#include <rowmill/mpi/multiply.hpp>
#include <rowmill/mpi/repartition.hpp>
#include <rowmill/mpi/transpose.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "chosen_device.hpp"
#include "counted_executor.hpp"
#include "messages.hpp"
#include "product.hpp"
#include "signals.hpp"
#include "stopwatch.hpp"
#include "summary.hpp"
#include "terminal.hpp"
#include "vectors.hpp"
#include "wording.hpp"

namespace rowmill::cli {
namespace {

class ranks_run {
 public:
  ranks_run(const mpi::communicator& comm, arguments given) : comm_{comm}, given_{std::move(given)} {}

  void run(int turn) && {
    try {
      comm_.together([&] { run_steps(turn); });
    } catch (const error& failure) {
      if (comm_.rank() != 0) throw;
      throw in_command_words(failure, {given_, files_, result_ids_, a_is_transposed_});
    }
  }

 private:
  void run_steps(int turn) {
    if (given_.output && !given_.dry_run) open_output(*given_.output);
    if (comm_.size() > 1) refuse_what_one_rank_must_do();
    const std::optional<gpu_description> gpu = choose_gpu(given_.device, turn);

    const stopwatch reading;
    operands all = can_read_in_parts() ? read_in_parts() : read_on_first_rank();
    const double read_seconds = reading.seconds();
    comm_.on_first_rank([&] {
      if (!file_) return;
      file_->output().expect_product(given_.product, all.result_type());
      file_->output().keep_ids(result_ids_.rows, result_ids_.cols);
    });

    const std::int64_t sent_before = comm_.bytes_sent();
    const double balance_seconds = balance(all);
    const bool is_dense = comm_.size() == 1 && file_ && file_->is_dense();
    outcome done =
        is_dense ? run_product(two_factors, given_, all, gpu, &*file_) : multiply_on_best_device(all, gpu);
    done.seconds += balance_seconds;
    const std::int64_t sent = comm_.sum(comm_.bytes_sent() - sent_before);
    if (output_ && !is_dense) {
      const stopwatch writing;
      output_->finish(done.size, all.result_type());
      done.write_seconds = done.write_seconds.value_or(0) + writing.seconds();
    }
    if (comm_.rank() == 0) print(all.result_type(), done, read_seconds, sent);
  }

  void refuse_what_one_rank_must_do() const {
    for (const vector_option& each : vector_options) {
      if (given_.*each.file)
        detail::fail(error_kind::invalid_argument, each.flag, " needs one rank, not ", comm_.size());
    }
    // The dense form of a score has more pairs than the sparse one, which is all that the ranks compute.
    comm_.on_first_rank([&] {
      if (given_.product.score == score_kind::dot || !file_ || !file_->is_dense()) return;
      detail::fail(error_kind::invalid_argument, "a dense file of scores needs one rank, not ", comm_.size(),
                   ": write a sparse one");
    });
  }

  void open_output(const std::string& name) {
    comm_.on_first_rank([&] { file_.emplace(name, given_); });
    output_.emplace(comm_, file_ ? &file_->output() : nullptr);
    // If rank 0 is killed, the others are stopped by a signal that they can catch.
    if (!file_) remove_if_interrupted(output_->temporary_path());
  }

  /// Whether all of the command's files are plain Matrix Market, as rank 0 sees them.
  [[nodiscard]] bool can_read_in_parts() const {
    std::vector<std::string> names = given_.factors;
    if (given_.add) names.push_back(*given_.add);
    if (given_.mask) names.push_back(*given_.mask);
    bool can = false;
    comm_.on_first_rank([&] {
      can = given_.reading.uses.empty() && std::ranges::all_of(names, [](const auto& name) {
              return name != "-" && mpi::can_read_in_parts(name);
            });
    });
    return comm_.max(can ? 1 : 0) != 0;
  }

  operands read_in_parts() {
    static const axis_ids from_one{.counts_from_one = true};
    result_ids_ = {&from_one, &from_one};
    return {given_, [&](const std::string& name, const arguments& typed) {
              files_.emplace(name, labelled_matrix{{{}, structure::unchecked}, from_one, from_one});
              return noting_shape(
                  name, mpi::read_in_parts(comm_, {.threads = given_.threads}, name, read_options_of(typed)));
            }};
  }

  /// Ids can be matched only where all of them are known, and a packed file has no parts.
  operands read_on_first_rank() {
    std::optional<operands> whole;
    comm_.on_first_rank([&] {
      whole.emplace(given_, read_input);
      whole->describe(tables_);
      result_ids_ = whole->ids();
    });
    for (auto& [name, file] : given_.reading.files) file = {file.path};
    operands own{
        given_, [&](const std::string& name, const arguments& /*typed*/) {
          const optional_csr_view matrix = whole ? optional_csr_view{whole->named(name)} : std::nullopt;
          return noting_shape(name, mpi::scatter(comm_, cpu_executor{.threads = given_.threads}, matrix));
        }};
    if (whole) files_ = std::move(*whole).release_ids();
    return own;
  }

  labelled_matrix noting_shape(const std::string& name, mpi::any_distributed_csr matrix) {
    shapes_[name] = {.rows = matrix.rows(), .cols = matrix.cols(), .nnz = matrix.nnz()};
    return {std::move(matrix).release()};
  }

  /// Gives each rank rows of op(A) with an equal share of the products. Returns the seconds that it took.
  double balance(operands& all) {
    const stopwatch watch;
    if (comm_.size() == 1) return 0;
    const cpu_executor cpu{.threads = given_.threads};
    const mpi::any_distributed_view a{comm_, cpu, all.factor(0)};
    const mpi::any_distributed_view b{comm_, cpu, all.factor(1)};
    const mpi::row_partition even = mpi::partition_by_products(cpu, a, b, given_.product);
    a_is_transposed_ = given_.product.transpose_a;
    all.replace_first_factor(
        (a_is_transposed_ ? mpi::transpose(cpu, a, even) : mpi::repartition(cpu, a, even)).release());
    return watch.seconds();
  }

  /// Returns the error if any rank lacks memory in `step`.
  template <class Step>
  std::optional<std::string> lack_of_memory(Step step) {
    try {
      comm_.together(step);
      return {};
    } catch (const error& failure) {
      if (failure.kind() != error_kind::out_of_memory) throw;
      return failure.what();
    }
  }

  outcome multiply_on_best_device(const operands& on_host, const std::optional<gpu_description>& gpu) {
    outcome done;
    const auto multiply_on = [&](const std::optional<gpu_description>& device) {
      const cuda_executor cuda{.device = device ? device->device : 0};
      done = device ? multiply(cuda, operands{cuda, on_host})
                    : multiply(cpu_executor{.threads = given_.threads}, on_host);
      name_device(done, device, given_);
    };
    if (comm_.max(gpu && given_.device == device_choice::any ? 1 : 0) == 0) {
      multiply_on(gpu);
    } else if (const auto lack = lack_of_memory([&] { multiply_on(gpu); })) {
      if (comm_.rank() == 0) print_text(fmt::format("rowmill-mpi: {}; trying the CPU\n", *lack), stderr);
      multiply_on({});
    }
    return done;
  }

  outcome multiply(const any_executor& device, const operands& matrices) {
    const counted_executor exec{device};
    const mpi::any_distributed_view a{comm_, exec, matrices.factor(0)};
    const mpi::any_distributed_view b{comm_, exec, matrices.factor(1)};
    progress_bar bar{given_.dry_run ? "counting" : "multiplying"};
    multiply_options options = matrices.options();
    options.transpose_a = options.transpose_a && !a_is_transposed_;
    if (comm_.rank() == 0) options.progress = bar.callback();

    outcome done;
    const stopwatch watch;
    if (given_.dry_run) {
      done.size = mpi::estimate(exec, a, b, options);
    } else if (output_) {
      done = stream(exec, a, b, options);
    } else {
      std::ignore = mpi::multiply(exec, a, b, options, &done.size);
    }
    fence(exec);
    done.peak_bytes = comm_.max(static_cast<std::int64_t>(exec.peak_bytes()));
    done.seconds = watch.seconds() - done.write_seconds.value_or(0);
    return done;
  }

  outcome stream(const any_executor& exec, const mpi::any_distributed_view& a,
                 const mpi::any_distributed_view& b, multiply_options options) {
    mpi::shared_output& output = output_.value();
    const memory_shares shares = share_memory(given_);
    outcome done;
    done.streamed = true;
    double write_seconds = 0;
    const block_receiver keep = [&](std::int64_t first_row, const any_csr_view& block) {
      const stopwatch watch;
      exec.cpu() != nullptr ? output.write_rows(first_row, block)
                            : output.write_rows(first_row, copy_to_host(exec, block));
      write_seconds += watch.seconds();
    };
    const auto stream_within = [&](std::size_t memory_limit) {
      options.memory_limit = memory_limit;
      output.begin_rows({.threads = shares.writer_threads});
      done.size = mpi::multiply_in_blocks(exec, a, b, keep, options);
    };
    // As in one process, a limit that the product needs all of is not refused for the writer's sake.
    const std::size_t limit = options.memory_limit;
    const std::size_t share = -comm_.max(-static_cast<std::int64_t>(shares.product_bytes));
    if (limit == 0 || lack_of_memory([&] { stream_within(share); })) stream_within(limit);

    // The rank that wrote longest kept the others waiting.
    constexpr double tick = 1e-9;
    done.write_seconds =
        tick * static_cast<double>(comm_.max(static_cast<std::int64_t>(write_seconds / tick)));
    return done;
  }

  void print(type_id type, const outcome& done, double read_seconds, std::int64_t bytes_sent) const {
    report summary = tables_;
    list_operands(summary, given_, [&](const std::string& name) { return shapes_.at(name); }, "AB");
    describe_result(summary, given_, type, done, read_seconds);
    summary.line("ranks", fmt::format("{}, which sent {} for the product; the peak is one rank's",
                                      comm_.size(), show_bytes(bytes_sent)));
    summary.field("ranks", comm_.size());
    summary.field("bytes_sent", bytes_sent);
    summary.print(given_.json, file_ ? file_->report_stream() : stdout);
  }

  const mpi::communicator& comm_;
  arguments given_;
  std::map<std::string, any_csr_view> shapes_;

  // On rank 0.
  named_matrices files_;
  result_ids result_ids_;
  report tables_;
  std::optional<result_file> file_;

  std::optional<mpi::shared_output> output_;
  bool a_is_transposed_ = false;
};

}  // namespace

void multiply_on_ranks(const mpi::communicator& comm, mpi::place_on_machine place, arguments given) {
  if (given.threads == 0) given.threads = place.threads;
  ranks_run{comm, std::move(given)}.run(place.turn);
}

}  // namespace rowmill::cli
