// The distributed product's entries, and the sinks of its windows. A rank that is alone makes the local call.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/mpi/multiply.hpp>
#include <rowmill/mpi/top_k.hpp>
#include <rowmill/sparse/triple.hpp>

#include <optional>
#include <utility>

#include "core/byte_sizes.hpp"
#include "mpi/product.hpp"
#include "mpi/product_windows.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/calls/triple.hpp"

namespace rowmill::mpi {
namespace {

void add_counts(product_size& total, const product_size& more) {
  total.nnz += more.nnz;
  total.products += more.products;
}

class distributed_product {
 public:
  distributed_product(team& ranks, const any_executor& exec, product_request prob, bool forming,
                      std::size_t reserved_bytes = 0, const char* what = "product")
      : ranks_{ranks},
        exec_{exec},
        prob_{validated(std::move(prob), forming)},
        windows_{ranks, exec, prob_, reserved_bytes, what} {}

  /// Of this rank's rows, and of all.
  [[nodiscard]] const product_size& own_size() const { return own_; }
  [[nodiscard]] product_size size() const { return prob_.summed(ranks_, own_); }

  void count() {
    windows_.sweep([&](window& part) { add_counts(own_, estimate_of(part)); }, 1);
    own_.upper_bound = values_decide_the_size(prob_.options) || prob_.options.top_k;
    windows_.report(1);
  }

  void stream(const block_receiver& receive) {
    windows_.sweep([&](window& part) { add_counts(own_, stream_window(part, receive)); }, 1);
    windows_.report(1);
  }

  any_top_k_result rank(std::int64_t k) {
    const any_csr_view& c = prob_.c;
    const std::int64_t places = detail::count_elements(extents<2>{c.rows, k});
    auto arrays = allocate_together(exec_, "the result",
                                    {{places, sizeof(std::int64_t)}, {places, size_of(c.value_type)}});
    const auto rank_window = [&](const window& part) {
      const std::int64_t first = part.first_row * k;
      const any_top_k_view best{part.a.rows, k, spgemm::elements_of(arrays[0]) + first,
                                advanced(arrays[1].data(), first, c.value_type), c.value_type};
      solve(part, spgemm::goal::result, [&](const spgemm::problem& prob) { spgemm::rank(prob, best); });
    };
    windows_.sweep(rank_window, 1);
    windows_.report(1);
    return {c.rows, k, std::move(arrays[0]), std::move(arrays[1]), c.value_type};
  }

  /// One window is written in place. Several are counted first, so that the result is allocated once.
  any_csr form() {
    std::optional<any_csr> result;
    const auto form_or_count = [&](window& part) {
      if (part.a.rows == prob_.c.rows) {
        result = solve(part, spgemm::goal::result, [&](const spgemm::problem& prob) {
          return any_csr{spgemm::form(prob, &own_), structure::sorted};
        });
      } else {
        add_counts(own_, values_decide_the_size(part.options)
                             ? stream_window(part, [](std::int64_t, const any_csr_view&) {})
                             : estimate_of(part));
      }
    };
    constexpr double counting_share = 0.4;
    windows_.sweep(form_or_count, prob_.options.memory_limit != 0 ? counting_share : 1);

    any_csr_arrays c;
    if (!result) {
      c = sparse::allocate_csr(exec_, "the result", prob_.c.rows, prob_.c.cols, own_.nnz, prob_.c.column_type,
                               prob_.c.value_type);
      zero_bytes(exec_, c.offsets.data(), sizeof(std::int64_t));
    }
    std::int64_t entries = 0;
    const block_receiver append = [&](std::int64_t first_row, const any_csr_view& block) {
      copy_block(block, first_row - own_range(ranks_, prob_.partition).first, entries, c);
      entries += block.nnz;
    };
    windows_.sweep([&](window& part) { stream_window(part, append); }, 1, result.has_value());
    windows_.report(1);
    return result ? *std::move(result) : any_csr{std::move(c), structure::sorted};
  }

 private:
  [[nodiscard]] product_request validated(product_request prob, bool forming) const {
    prob.validate(exec_, forming);
    return prob;
  }

  template <class Use>
  std::invoke_result_t<Use, spgemm::problem> solve(const window& part, spgemm::goal wanted, Use use) const {
    return spgemm::solve(exec_, {part.a, part.b}, part.options, wanted, use, {part.origin});
  }

  [[nodiscard]] product_size estimate_of(const window& part) const {
    return solve(part, spgemm::goal::size, spgemm::count);
  }

  product_size stream_window(window& part, const block_receiver& receive) const {
    const auto pass_on = [&](std::int64_t first_row, const any_csr_view& block) {
      part.is_committed = true;
      receive(part.origin + first_row, block);
    };
    return solve(part, spgemm::goal::result,
                 [&](const spgemm::problem& prob) { return spgemm::stream(prob, pass_on); });
  }

  void copy_block(const any_csr_view& block, std::int64_t row, std::int64_t entry,
                  const any_csr_arrays& c) const {
    const auto copy = [&](const buffer& to, std::int64_t first, const void* from, std::int64_t count,
                          type_id type) {
      copy_bytes(exec_, advanced(to.data(), first, type), c.memory, from, c.memory, count * size_of(type));
    };
    copy(c.offsets, row, block.offsets, block.rows + 1, type_id::int64);
    add_to_each(exec_, sparse::offsets_of(c) + row, block.rows + 1, entry);
    copy(c.columns, entry, block.columns, block.nnz, c.column_type);
    copy(c.values, entry, block.values, block.nnz, c.value_type);
  }

  team& ranks_;
  const any_executor& exec_;
  product_request prob_;
  product_windows windows_;
  product_size own_;
};

product_request request_of(team& ranks, const any_executor& exec, const any_distributed_view& a,
                           const any_distributed_view& b, const multiply_options& options,
                           const row_partition* split = nullptr) {
  return {ranks, exec, part_of(ranks, exec, a, "A"), part_of(ranks, exec, b, "B"), options, split};
}

any_csr form_triple(team& ranks, const any_executor& exec, const triple_request& prob, product_size& size) {
  using spgemm::inner_share;
  const multiply_options& options = prob.options;
  if (ranks.size() == 1) {
    return prob.r ? rowmill::triple_product(exec, prob.r->local, prob.a.local, prob.p.local, options, &size)
                  : rowmill::triple_product(exec, prob.a.local, prob.p.local, options, &size);
  }
  spgemm::factors shapes = prob.shapes();
  spgemm::validate(exec, shapes, prob.whole_options, spgemm::goal::result);

  spgemm::progress_reporter progress{exec, options.progress};
  const std::size_t inner_bytes = options.memory_limit != 0 ? count_inner_bytes(ranks, exec, prob) : 0;
  multiply_options inner = prob.inner_options();
  inner.progress = progress.part(0, inner_share);
  product_size inner_size;
  const any_csr ap = [&] {
    distributed_product product{ranks, exec,        {ranks, exec, prob.a, prob.p, inner},
                                true,  inner_bytes, "product's A·P"};
    any_csr formed = product.form();
    inner_size = product.size();
    return formed;
  }();

  product_request outer = prob.outer(ranks, exec, ap, inner_size.nnz);
  outer.options.progress = progress.part(inner_share, 1);
  distributed_product product{ranks, exec, std::move(outer), true, inner_bytes};
  any_csr c = product.form();
  size = product.size();
  size.products += inner_size.products;
  return c;
}

/// Runs `form(size)`, and makes one matrix of the ranks' results.
template <class Form>
any_distributed_csr formed_together(const communicator& comm, const any_executor& exec, product_size* size,
                                    Form form) {
  product_size found;
  any_distributed_csr result{comm, exec, team_of(comm).form_together([&] { return form(found); })};
  if (size != nullptr) *size = found;
  return result;
}

any_distributed_csr split_product(const any_executor& exec, const any_distributed_view& a,
                                  const any_distributed_view& b, const row_partition* split,
                                  const multiply_options& options, product_size* size) {
  team& ranks = team_of(a.comm());
  return formed_together(a.comm(), exec, size, [&](product_size& found) {
    product_request prob = request_of(ranks, exec, a, b, options, split);
    if (ranks.size() == 1) return rowmill::multiply(exec, a.local(), b.local(), options, &found);
    distributed_product product{ranks, exec, std::move(prob), true};
    any_csr c = product.form();
    found = product.size();
    return c;
  });
}

any_distributed_csr split_triple(const any_executor& exec, const any_distributed_view* r,
                                 const any_distributed_view& a, const any_distributed_view& p,
                                 const row_partition* split, const multiply_options& options,
                                 product_size* size) {
  team& ranks = team_of(a.comm());
  return formed_together(a.comm(), exec, size, [&](product_size& found) {
    return form_triple(ranks, exec, {ranks, exec, r, a, p, options, split}, found);
  });
}

}  // namespace

std::size_t count_inner_bytes(team& ranks, const any_executor& exec, const triple_request& prob) {
  const multiply_options inner = prob.inner_options();
  distributed_product counted{ranks, exec, {ranks, exec, prob.a, prob.p, inner},
                              false, 0,    "product's count of A·P"};
  counted.count();
  any_csr_view own_rows = spgemm::product_shape(prob.a.local, prob.p.local, inner).csr;
  own_rows.nnz = counted.own_size().nnz;
  own_rows.column_type = sparse::column_type_for(prob.a.local.cols, own_rows.column_type);
  return bytes_of(own_rows);
}

any_distributed_csr multiply(const any_executor& exec, const any_distributed_view& a,
                             const any_distributed_view& b, const multiply_options& options,
                             product_size* size) {
  return split_product(exec, a, b, nullptr, options, size);
}

any_distributed_csr multiply(const any_executor& exec, const any_distributed_view& a,
                             const any_distributed_view& b, const row_partition& partition,
                             const multiply_options& options, product_size* size) {
  return split_product(exec, a, b, &partition, options, size);
}

any_distributed_top_k top_k(const any_executor& exec, const any_distributed_view& a,
                            const any_distributed_view& b, std::int64_t k, const multiply_options& options) {
  team& ranks = team_of(a.comm());
  return ranks.form_together([&]() -> any_distributed_top_k {
    product_request prob = request_of(ranks, exec, a, b, spgemm::ranked(options, k));
    const row_partition partition = prob.partition;
    if (ranks.size() == 1) return {partition, rowmill::top_k(exec, a.local(), b.local(), k, options)};
    return {partition, distributed_product{ranks, exec, std::move(prob), true}.rank(k)};
  });
}

product_size estimate(const any_executor& exec, const any_distributed_view& a, const any_distributed_view& b,
                      const multiply_options& options) {
  team& ranks = team_of(a.comm());
  return ranks.form_together([&] {
    product_request prob = request_of(ranks, exec, a, b, options);
    if (ranks.size() == 1) return rowmill::estimate(exec, a.local(), b.local(), options);
    distributed_product product{ranks, exec, std::move(prob), false};
    product.count();
    return product.size();
  });
}

product_size multiply_in_blocks(const any_executor& exec, const any_distributed_view& a,
                                const any_distributed_view& b, const block_receiver& receive,
                                const multiply_options& options) {
  team& ranks = team_of(a.comm());
  return ranks.form_together([&] {
    if (!receive) detail::fail(error_kind::invalid_argument, "multiply_in_blocks needs a receiver");
    product_request prob = request_of(ranks, exec, a, b, options);
    if (ranks.size() == 1) return rowmill::multiply_in_blocks(exec, a.local(), b.local(), receive, options);
    distributed_product product{ranks, exec, std::move(prob), true};
    product.stream(receive);
    return product.size();
  });
}

any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& r,
                                   const any_distributed_view& a, const any_distributed_view& p,
                                   const multiply_options& options, product_size* size) {
  return split_triple(exec, &r, a, p, nullptr, options, size);
}

any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& r,
                                   const any_distributed_view& a, const any_distributed_view& p,
                                   const row_partition& partition, const multiply_options& options,
                                   product_size* size) {
  return split_triple(exec, &r, a, p, &partition, options, size);
}

any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& a,
                                   const any_distributed_view& p, const multiply_options& options,
                                   product_size* size) {
  return split_triple(exec, nullptr, a, p, nullptr, options, size);
}

any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& a,
                                   const any_distributed_view& p, const row_partition& partition,
                                   const multiply_options& options, product_size* size) {
  return split_triple(exec, nullptr, a, p, &partition, options, size);
}

}  // namespace rowmill::mpi
