// The bodies of `block_algebra_kernels`. SpMV shares out rows: a CPU thread takes a block row, with a few
// independent sums at a time; a GPU gives each row of numbers some lanes, so that a warp reads whole blocks.
#pragma once

#include <rowmill/parallel/team.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/dispatch.hpp"
#include "sparse/block_algebra_kernels.hpp"
#include "sparse/kernels/addend.hpp"
#include "sparse/kernels/entries.hpp"

namespace rowmill::sparse {

template <class Value>
struct block_spmv_operands {
  row_bounds bounds;
  index_reader columns;
  std::int64_t height;
  std::int64_t width;
  const Value* blocks;
  any_dense_view x;
  any_mutable_dense_view y;
  typed_factor<Value> alpha;
  typed_factor<Value> beta;

  [[nodiscard]] ROWMILL_FUNCTION const Value* x_for(std::int64_t entry, std::int64_t vector) const {
    return static_cast<const Value*>(x.values) + (vector * x.column_stride) + (columns[entry] * width);
  }

  ROWMILL_FUNCTION void finish(std::int64_t row, std::int64_t vector, Value sum) const {
    Value& element = static_cast<Value*>(y.values)[(row * y.row_stride) + (vector * y.column_stride)];
    element = beta.is_zero ? alpha(sum) : plus(alpha(sum), beta(element));
  }
};

template <class Value>
struct block_row_sums : block_spmv_operands<Value> {
  void operator()(std::int64_t block_row, std::int64_t vector) const {
    std::int64_t first = 0;
    for (; this->height - first > 5; first += 4) sum_rows<4>(block_row, first, vector);
    switch (this->height - first) {
      case 1: return sum_rows<1>(block_row, first, vector);
      case 2: return sum_rows<2>(block_row, first, vector);
      case 3: return sum_rows<3>(block_row, first, vector);
      case 4: return sum_rows<4>(block_row, first, vector);
      default: return sum_rows<5>(block_row, first, vector);
    }
  }

 private:
  template <int Rows>
  void sum_rows(std::int64_t block_row, std::int64_t first, std::int64_t vector) const {
    std::array<Value, Rows> sums{};
    const std::int64_t end = this->bounds[block_row + 1];
    for (std::int64_t entry = this->bounds[block_row]; entry < end; ++entry) {
      const Value* const part = this->blocks + (((entry * this->height) + first) * this->width);
      const Value* const factors = this->x_for(entry, vector);
      for (std::int64_t column = 0; column < this->width; ++column) {
        for (int row = 0; row < Rows; ++row)
          sums[row] = plus(sums[row], times(part[(row * this->width) + column], factors[column]));
      }
    }
    for (int row = 0; row < Rows; ++row)
      this->finish((block_row * this->height) + first + row, vector, sums[row]);
  }
};

/// A row's lanes form a grid: `across` of them share a block's columns, and `along` take blocks in turn.
template <class Value, class Executor>
struct block_row_lanes : block_spmv_operands<Value> {
  int across;
  int along;

  struct add_sums {
    ROWMILL_FUNCTION static void init(Value& sum) { sum = Value{}; }
    ROWMILL_FUNCTION static void join(Value& sum, const Value& share) { sum = plus(sum, share); }
  };

  ROWMILL_FUNCTION void operator()(const team_member<Executor>& team) const {
    const std::int64_t part = this->y.cols == 1 ? team.league_rank() : team.league_rank() / this->y.cols;
    const std::int64_t vector = team.league_rank() - (part * this->y.cols);
    const std::int64_t row = (part * team.team_size()) + team.team_rank();
    if (row >= this->y.rows) return;
    const std::int64_t block_row = row / this->height;
    const Value* const own_row = this->blocks + ((row - (block_row * this->height)) * this->width);
    const std::int64_t end = this->bounds[block_row + 1];
    Value sum{};
    parallel_reduce(
        thread_vector_range(team, across * along),
        [&](std::int64_t lane, Value& partial) {
          const int turn = static_cast<int>(lane) / across;
          for (std::int64_t entry = this->bounds[block_row] + turn; entry < end; entry += along) {
            const Value* const values = own_row + (entry * this->height * this->width);
            const Value* const factors = this->x_for(entry, vector);
            for (std::int64_t column = lane - (turn * across); column < this->width; column += across)
              partial = plus(partial, times(values[column], factors[column]));
          }
        },
        reduce_into(sum, add_sums{}));
    single(per_thread(team), [&] { this->finish(row, vector, sum); });
  }
};

template <class Executor, class Value>
void multiply_blocks(const Executor& exec, const any_bsr_view& a,
                     const block_spmv_operands<Value>& operands) {
  if constexpr (is_gpu<Executor>) {
    constexpr int team_lanes = 128;
    constexpr int warp = team_policy<Executor>::vector_length_max;
    constexpr std::int64_t columns_a_lane = 4;
    constexpr std::int64_t blocks_a_lane = 8;
    const auto lanes_for = [](std::int64_t wanted, int most) {
      return static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, most)));
    };
    const int across = lanes_for(a.block_width / columns_a_lane, warp);
    const int along = lanes_for(a.graph.nnz / a.graph.rows / blocks_a_lane, warp / across);
    const int rows = team_lanes / (across * along);
    const std::int64_t teams =
        detail::count_elements(extents<2>{detail::divide_up(a.rows(), rows), operands.y.cols});
    parallel_for("spmv", team_policy{exec, teams, rows, across * along},
                 block_row_lanes<Value, Executor>{operands, across, along});
  } else {
    parallel_for(
        "spmv",
        md_range_policy{exec, {0, 0}, {a.graph.rows, operands.y.cols}}.set_schedule(schedule::dynamic),
        block_row_sums<Value>{operands});
  }
}

/// Calls `function(std::type_identity<Value>{})` for any type of values but integers.
template <class Function>
void dispatch_inexact(type_id type, const Function& function) {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value> typed) {
    if constexpr (!std::is_integral_v<Value>) function(typed);
  });
}

template <class Executor>
void block_algebra_kernels<Executor>::spmv(const Executor& exec, const factor& alpha, const any_bsr_view& a,
                                           const any_dense_view& x, const factor& beta,
                                           const any_mutable_dense_view& y) {
  if (y.rows == 0) return;
  dispatch_inexact(a.value_type, [&]<class Value>(std::type_identity<Value>) {
    multiply_blocks(exec, a,
                    block_spmv_operands<Value>{bounds_of(a.graph), columns_of(a.graph), a.block_height,
                                               a.block_width, static_cast<const Value*>(a.values), x, y,
                                               alpha.as<Value>(), beta.as<Value>()});
  });
}

template <class Value>
struct block_sums {
  typed_factor<Value> alpha;
  block_source a;
  typed_factor<Value> beta;
  block_source b;
  std::int64_t size;  ///< Of a block.
  Value* values;

  ROWMILL_FUNCTION void operator()(std::int64_t block, std::int64_t at) const {
    const std::int64_t in_a = alpha.is_zero ? -1 : a.numbers[block] - 1;
    const std::int64_t in_b = b.numbers[block] - 1;
    const Value term = in_a < 0 ? Value{} : alpha(static_cast<const Value*>(a.blocks)[(in_a * size) + at]);
    values[(block * size) + at] = in_b < 0
                                      ? term
                                      : with_addend(in_a < 0 ? nullptr : &term, beta,
                                                    static_cast<const Value*>(b.blocks), (in_b * size) + at);
  }
};

template <class Executor>
void block_algebra_kernels<Executor>::add(const Executor& exec, const factor& alpha, block_source a,
                                          const factor& beta, block_source b, const any_bsr_view& result,
                                          void* values) {
  const std::int64_t size = result.block_height * result.block_width;
  dispatch_inexact(result.value_type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(
        "add blocks", md_range_policy{exec, {0, 0}, {result.graph.nnz, size}},
        block_sums<Value>{alpha.as<Value>(), a, beta.as<Value>(), b, size, static_cast<Value*>(values)});
  });
}

template <class Executor>
void block_algebra_kernels<Executor>::transpose(const Executor& exec, block_source from,
                                                const any_bsr_view& result, void* values) {
  const std::int64_t height = result.block_height;
  const std::int64_t width = result.block_width;
  const entry_writer out{.values = values, .value_type = result.value_type};
  parallel_for(
      "transpose blocks", md_range_policy{exec, {0, 0, 0}, {result.graph.nnz, height, width}},
      ROWMILL_LAMBDA(std::int64_t block, std::int64_t row, std::int64_t column) {
        out.copy_value((((block * height) + row) * width) + column, from.blocks,
                       ((((from.numbers[block] - 1) * width) + column) * height) + row);
      });
}

template <class Executor>
void block_algebra_kernels<Executor>::number(const Executor& exec, std::int64_t count,
                                             std::int64_t* numbers) {
  parallel_for(range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { numbers[at] = at + 1; });
}

}  // namespace rowmill::sparse
