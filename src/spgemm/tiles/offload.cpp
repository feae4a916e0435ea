// A product that is small, or that needs all of A at once, goes to the device whole if it fits there. Any
// other goes in tiles.
#include "spgemm/tiles/offload.hpp"

#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/select_entries.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <optional>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/dense_operand.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/transposed_problem.hpp"
#include "spgemm/tiles/pipeline.hpp"

namespace rowmill::spgemm {
namespace {

problem shipped(const problem& prob, const any_executor& device, shipment& copies) {
  problem there = prob;
  there.exec = device;
  there.c.csr.memory = device.memory();
  there.a.csr = copies.add(prob.a.csr);
  if (prob.inner) {
    there.inner = std::make_shared<const problem>(shipped(*prob.inner, device, copies));
    there.b = there.inner->c;
  } else {
    there.b.csr = copies.add(prob.b.csr);
  }
  multiply_options& options = there.options;
  for (optional_csr_view* added : {&options.add, &options.mask}) {
    if (*added) *added = copies.add(**added);
  }
  for (optional_vector_view* vector : {&options.allow, &options.row_scale, &options.column_scale})
    *vector = copies.add(*vector, {0, vector->size});
  return there;
}

double operand_bytes(const problem& prob) {
  const multiply_options& options = prob.options;
  const std::size_t factors =
      prob.a.bytes() + (prob.inner || same_arrays(prob.a.csr, prob.b.csr) ? 0 : prob.b.bytes());
  return static_cast<double>(factors + (options.add ? bytes_of(*options.add) : 0) +
                             (options.mask ? bytes_of(*options.mask) : 0)) +
         (prob.inner ? operand_bytes(*prob.inner) : 0);
}

buffer fetched(const capped_device& device, const any_executor& host, const buffer& array) {
  buffer copy =
      std::move(allocate_together(host, "the result", {{static_cast<std::int64_t>(array.bytes()), 1}})[0]);
  device.move({}, {{{copy.data(), array.data(), array.bytes()}}});
  return copy;
}

class offloaded_call {
 public:
  offloaded_call(const offload_executor& on, const problem& given)
      : prob{given}, device{on}, progress{given.exec, given.options.progress} {
    prob.options.progress = progress.part(0, 1);
    if (goes_by_columns(prob.options)) check_factors(prob);
  }

  /// Calls `use` with the whole problem on the device, unless tiles are better or it runs out of memory there
  /// while `may_fail`. Returns whether that did it.
  bool run_whole(detail::function_ref<void(const problem&)> use, double result_bytes = 0,
                 const bool& may_fail = true) {
    const double bytes = operand_bytes(prob) + result_bytes;
    if (!prefers_whole(bytes, result_bytes > 0) ||
        (bytes >= static_cast<double>(smallest_checked_bytes) && 2 * bytes > device.room()))
      return false;
    check_factors(prob);
    try {
      shipment copies{device.exec()};
      const problem there = shipped(prob, device.exec(), copies);
      device.move(copies.uploads(), {});
      dispatch_executor(device.exec(), [&](const auto& /*held*/) { use(there); });
      return true;
    } catch (const error& failure) {
      if (failure.kind() != error_kind::out_of_memory || !device.has_run_out() || !may_fail) throw;
      return false;
    }
  }

  any_csr_arrays form_in_tiles(product_size* size) {
    form_inner();
    std::int64_t products = 0;
    any_csr_arrays c = collect(prob, products);
    if (size != nullptr) *size = prob.size_with(c.nnz, inner_products_ + products);
    progress.report(1);
    return c;
  }

  product_size stream_in_tiles(const block_receiver& receive) {
    form_inner();
    host_rows out{prob, &receive};
    std::int64_t products = 0;
    if (!goes_by_columns(prob.options)) {
      products = run_tiles(device, prob, out, progress);
    } else if (prob.c.csr.rows > 0) {
      out.take(collect(prob, products), 1);
    }
    progress.report(1);
    return prob.size_with(out.nnz(), inner_products_ + products);
  }

  problem prob;
  capped_device device;
  progress_reporter progress;

 private:
  [[nodiscard]] bool prefers_whole(double bytes, bool is_dense) const {
    if (is_dense || prob.inner || prob.options.transpose_a || goes_by_columns(prob.options)) return true;
    const auto entry_bytes = static_cast<double>(prob.entry_bytes());
    const double most = std::min(static_cast<double>(prob.a.csr.nnz) * static_cast<double>(prob.b.csr.nnz),
                                 static_cast<double>(prob.c.csr.rows) * static_cast<double>(prob.c.csr.cols));
    return bytes + (most * entry_bytes) <= usual_block_bytes ||
           bytes + (forecast_of(prob.a.csr, prob.b.csr, prob.options).entries * entry_bytes) <=
               usual_block_bytes;
  }

  /// A triple product is then two.
  void form_inner() {
    if (!prob.inner) return;
    progress_reporter unwatched{prob.exec, {}};
    host_rows out{*prob.inner, nullptr};
    inner_products_ = run_tiles(device, *prob.inner, out, unwatched);
    prob.b.csr = inner_.emplace(std::move(out).release(), structure::sorted);
    prob.inner = nullptr;
  }

  any_csr_arrays collect(const problem& wanted, std::int64_t& products) {
    if (goes_by_columns(wanted.options)) return collect_by_columns(wanted, products);
    std::optional<host_rows> out{std::in_place, wanted, nullptr};
    try {
      products += run_tiles(device, wanted, *out, progress);
    } catch (const error&) {
      if (!out->has_outgrown_host()) throw;
      // The result itself may still fit, so a first sweep counts it.
      const block_receiver discard = [](auto... /*block*/) {};
      run_tiles(device, wanted, out.emplace(wanted, &discard), progress);
      const std::int64_t nnz = out->nnz();
      products += run_tiles(device, wanted, out.emplace(wanted, nullptr, nnz), progress);
    }
    return std::move(*out).release();
  }

  any_csr_arrays collect_by_columns(const problem& wanted, std::int64_t& products) {
    const any_executor& host = wanted.exec;
    transposed_problem transposed{wanted};
    problem flipped = transposed.start(host, 0, {});
    flipped.options.memory_limit = wanted.options.memory_limit;
    flipped.options.allow = {};
    flipped.stages = flipped.stages - stage::allow;
    try {
      any_csr c = transpose(host, any_csr{collect(flipped, products), structure::sorted});
      if (wanted.options.allow) c = select_entries(host, c, {.allow = wanted.options.allow});
      const block_receiver none;
      return host_rows{wanted, &none}.converted(host, std::move(c).release(), 0);
    } catch (const error& failure) {
      // It may be in a column that is not allowed.
      if (failure.kind() != error_kind::overflow || !wanted.options.allow) throw;
    }
    product_size size;
    any_csr_arrays c = form(wanted, &size);
    products += size.products;
    return c;
  }

  std::optional<any_csr> inner_;
  std::int64_t inner_products_ = 0;
};

}  // namespace

any_csr_arrays form(const offload_executor& on, const problem& prob, product_size* size) {
  offloaded_call call{on, prob};
  any_csr_arrays c;
  const auto form_whole = [&](const problem& there) {
    const any_csr_arrays made = form(there, size);
    c = sparse::allocate_csr(on.host, "the result", made.rows, made.cols, made.nnz, made.column_type,
                             made.value_type);
    const auto copy_of = [](const buffer& to, const buffer& from) {
      return transfer{to.data(), from.data(), to.bytes()};
    };
    call.device.move({}, {{copy_of(c.offsets, made.offsets), copy_of(c.columns, made.columns),
                           copy_of(c.values, made.values)}});
  };
  return call.run_whole(form_whole) ? std::move(c) : call.form_in_tiles(size);
}

product_size stream(const offload_executor& on, const problem& prob, const block_receiver& receive) {
  offloaded_call call{on, prob};
  product_size size;
  bool has_handed_none = true;
  const auto stream_whole = [&](const problem& there) {
    size = stream(there, [&](std::int64_t first_row, const any_csr_view& block) {
      const any_csr copy =
          on.device.cpu() != nullptr ? copy_to(on.host, block) : copy_to_host(there.exec, block);
      has_handed_none = false;
      receive(first_row, copy);
    });
  };
  return call.run_whole(stream_whole, 0, has_handed_none) ? size : call.stream_in_tiles(receive);
}

any_top_k_result rank(const offload_executor& on, const problem& prob, std::int64_t k) {
  offloaded_call call{on, prob};
  any_top_k_result best;
  const auto rank_whole = [&](const problem& there) {
    const any_top_k_result made = rank(there, k);
    best = {made.rows, k, fetched(call.device, on.host, made.indices),
            fetched(call.device, on.host, made.scores), made.score_type};
  };
  if (call.run_whole(rank_whole)) return best;
  best = allocate_ranks(on.host, prob.c.csr.rows, k, prob.c.csr.value_type);
  call.stream_in_tiles([&](std::int64_t first_row, const any_csr_view& rows) {
    write_ranks(on.host, first_row, rows, prob.options.smallest, view_of(best));
  });
  return best;
}

product_size form_dense(const offload_executor& on, const problem& prob, const dense_target& target) {
  const any_csr_view& c = prob.c.csr;
  const array_request elements{detail::count_elements(extents<2>{c.rows, c.cols}), size_of(c.value_type)};
  const auto packed = [&](const buffer& storage, std::int64_t rows, memory_kind memory) {
    return any_mutable_dense_view{rows, c.cols, storage.data(), c.cols, 1, c.value_type, memory};
  };
  if (target.matrix.column_stride != 1 || target.matrix.row_stride != c.cols) {
    const buffer rows = std::move(allocate_together(on.host, "the dense result", {elements})[0]);
    const any_mutable_dense_view copy = packed(rows, c.rows, memory_kind::host);
    const product_size size = form_dense(on, prob, {.matrix = copy, .wants_ones = target.wants_ones});
    sparse::copy_dense(on.host, target.matrix, sparse::read_only(copy));
    return size;
  }

  offloaded_call call{on, prob};
  product_size size;
  const auto form_whole = [&](const problem& there) {
    const buffer sums{there.exec, elements.count, elements.element_bytes};
    size = form_dense(there,
                      {.matrix = packed(sums, c.rows, there.exec.memory()), .wants_ones = target.wants_ones});
    call.device.move({}, {{{target.matrix.values, sums.data(), sums.bytes()}}});
  };
  if (call.run_whole(form_whole, static_cast<double>(elements.bytes()) + 1)) return size;

  // A dense result scores all pairs, as top-k does.
  if (prob.stages.has(stage::score) && !prob.stages.has_any({stage::threshold, stage::top_k}) && c.cols > 0) {
    call.prob.options.top_k = c.cols;
    call.prob.options.per = axis_kind::row;
    call.prob.stages.set(stage::top_k, true);
  }
  size = call.stream_in_tiles([&](std::int64_t first_row, const any_csr_view& rows) {
    any_mutable_dense_view some = target.matrix;
    some.values = advanced(some.values, first_row * c.cols, c.value_type);
    some.rows = rows.rows;
    with_kernels<stage_kernels>(on.host, [&](auto run) {
      run.scatter(rows, prob.options.semiring, some);
      if (target.wants_ones) run.saturate_counts(some);
    });
  });
  return {c.rows, c.cols, elements.count, size.products, elements.bytes()};
}

}  // namespace rowmill::spgemm
