#include "spgemm/bsr/limit.hpp"

#include <rowmill/sparse/sort.hpp>

#include <algorithm>
#include <optional>

#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/plans/planned_operand.hpp"
#include "spgemm/plans/sufficient_limit.hpp"
#include "spgemm/request.hpp"

namespace rowmill::spgemm {
namespace {

std::size_t limit_for_pattern(const any_executor& exec, const any_csr_view& a, const foreseen_operand& b,
                              const multiply_options& options) {
  return b.most_of([&](const any_csr_view& shape) {
    return sufficient_limit(exec, a, shape, options, delivery::pattern);
  });
}

/// The blocks of B once its repeats are added, if they may decide on renumbering and the limit has room to
/// count.
std::optional<std::int64_t> counted_blocks(const any_executor& exec, const block_use& b, std::size_t limit) {
  const any_csr_view graph = without_values(b.matrix.graph);
  if (graph.known == structure::sorted) return b.foreseen().nnz;
  if (most_renumbered_entries(b.foreseen().cols) == 0 ||
      pattern_bytes(graph) + sort_rows_scratch_bytes(exec, graph) > limit) {
    return std::nullopt;
  }
  return sort_rows(exec, graph).view().nnz * b.down() * b.across();
}

/// The graph of A·P: counted if the limit has room for that, or else bounded.
foreseen_operand foresee_inner(const any_executor& exec, const block_use& a, const block_use& p,
                               std::size_t limit) {
  const any_csr_view left = a.foreseen();
  any_csr_view inner = p.foreseen();
  inner.rows = left.rows;
  inner.column_type = promote(left.column_type, inner.column_type);

  const std::size_t held = a.most_bytes(exec, false) + p.most_bytes(exec, false);
  if (held < limit) {
    const auto counted = if_it_fits([&] {
      multiply_options options = pattern_with({});
      options.memory_limit = limit - held;
      return estimate(exec, prepared_blocks{exec, a, false}.graph(), prepared_blocks{exec, p, false}.graph(),
                      options);
    });
    if (counted) {
      inner.nnz = counted->nnz;
      return {inner, true};
    }
  }
  const std::int64_t longest = sparse::longest_row(exec, p.matrix.graph);
  const double terms = static_cast<double>(left.nnz) * static_cast<double>(longest);
  inner.nnz = most_entries_from(terms, left.rows, p.matrix.graph.cols);
  return {inner};
}

}  // namespace

multiply_options pattern_with(const optional_csr_view& d) {
  if (!d) return {.semiring = semiring_kind::pattern};
  return {.add = d};
}

multiply_options pattern_within(const any_csr_view& d) {
  return {.mask = d, .semiring = semiring_kind::pattern};
}

std::size_t room_within_limit(const any_executor& exec, bsr_request request, std::size_t held_bytes,
                              std::size_t limit) {
  const std::optional<std::int64_t> b_blocks = counted_blocks(exec, request.b, limit);
  held_bytes += inner_renumbering{exec, request.a, request.b}.most_bytes();
  request.for_each_operand(
      [&](const block_use& use) { held_bytes += use.most_bytes(exec, request.goal != bsr_goal::size); });
  any_csr_view left = request.a.foreseen();
  foreseen_operand right{request.b.foreseen(), b_blocks.has_value()};
  right.shape.nnz = b_blocks.value_or(right.shape.nnz);
  std::size_t least_room = 0;
  if (request.r) {
    const foreseen_operand inner = foresee_inner(exec, request.a, request.b, limit);
    held_bytes += pattern_bytes(inner.shape);
    const std::int64_t longest_row = std::min(right.shape.cols, request.b.matrix.graph.nnz);
    least_room = std::max<std::size_t>(
        limit_for_pattern(exec, left, right, pattern_with({})),
        longest_row * request.a.height * request.b.width * size_of(request.a.matrix.value_type));
    left = request.r->foreseen();
    right = inner;
  }
  optional_csr_view d;
  if (request.d) {
    d = request.d->foreseen();
    held_bytes += bytes_of_numbers(d->rows + 1 + d->nnz);  // Those of its blocks that have a term.
    least_room = std::max(least_room, limit_for_pattern(exec, left, right, pattern_within(*d)));
  }
  least_room = std::max(least_room, limit_for_pattern(exec, left, right, pattern_with(d)));
  if (held_bytes + least_room > limit) {
    const char* what = request.goal == bsr_goal::plan ? "plan" : request.r ? "triple product" : "product";
    fail_limit(limit, what, held_bytes + least_room);
  }
  return std::min(limit, most_addressed_bytes) - held_bytes;
}

}  // namespace rowmill::spgemm
