// The bodies of passes.hpp, compiled by passes.cpp for the CPU and by passes.cu for the GPU. Work is shared
// out by entries where rows may be long.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstddef>
#include <cstring>

#include "spgemm/passes/entry_sets.hpp"
#include "spgemm/passes/filter_passes.hpp"
#include "spgemm/passes/top_k_pass.hpp"

namespace rowmill::spgemm {

template <class Executor, class Value>
void scale_values(const Executor& exec, Value* values, std::int64_t count,
                  sparse::typed_factor<Value> alpha) {
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { values[at] = alpha(values[at]); });
}

template <class Executor>
void passes<Executor>::scale(void* values, type_id type, std::int64_t count,
                             const sparse::factor& alpha) const {
  if (alpha.is_one) return;
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    scale_values(exec, static_cast<Value*>(values), count, alpha.as<Value>());
  });
}

template <class Real, class Executor>
void conjugate_values(const Executor& exec, const void* from, void* to, std::int64_t count) {
  const auto* given = static_cast<const complex_number<Real>*>(from);
  auto* conjugates = static_cast<complex_number<Real>*>(to);
  parallel_for(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t at) { conjugates[at] = {given[at].real, -given[at].imag}; });
}

template <class Executor>
void passes<Executor>::conjugate(const void* from, void* to, type_id type, std::int64_t count) const {
  type == type_id::complex64 ? conjugate_values<float>(exec, from, to, count)
                             : conjugate_values<double>(exec, from, to, count);
}

template <class Executor>
entry_set passes<Executor>::pick_flagged(const std::uint8_t* flags, std::int64_t count) const {
  return as_entry_set(sparse::select(
      exec, count, ROWMILL_LAMBDA(std::int64_t first, int width) {
        std::uint64_t bits = 0;
        for (int bit = 0; bit < width; ++bit) bits |= std::uint64_t{flags[first + bit]} << bit;
        return bits;
      }));
}

template <class Executor>
entry_set passes<Executor>::pick_labelled(const any_csr_view& matrix, column_labels labels) const {
  const sparse::index_reader columns = sparse::columns_of(matrix);
  return as_entry_set(sparse::select_entries(
      exec, matrix,
      ROWMILL_LAMBDA(std::int64_t /*row*/, std::int64_t entry) { return labels.find(columns[entry]) >= 0; }));
}

template <class Executor>
entry_set passes<Executor>::pick_leading(const any_csr_view& matrix, const std::int32_t* counts) const {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  return thin(
      exec, matrix, {},
      ROWMILL_LAMBDA(std::int64_t row, word_part part) { return part.before(bounds[row] + counts[row]); });
}

template <class Executor>
std::int64_t passes<Executor>::count_largest(const any_csr_view& matrix, const entry_set& among,
                                             std::int64_t k) const {
  const entry_set_reader left{among};
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  std::int64_t total = 0;
  parallel_reduce(
      range_policy{exec, matrix.rows},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& sum) {
        const std::int64_t length = left.before(bounds[row + 1]) - left.before(bounds[row]);
        sum += length < k ? length : k;
      },
      total);
  return total;
}

template <class Executor>
void passes<Executor>::write_offsets(const any_csr_view& matrix, const entry_set& picked, std::int64_t first,
                                     std::int64_t* offsets) const {
  const entry_set_reader left{picked};
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  parallel_for(
      range_policy{exec, matrix.rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = first + left.before(bounds[row]); });
}

/// Moves picked entries: one at a time on a GPU, whose neighbouring threads then read together, and a word of
/// them at a time on the CPU.
struct entry_mover {
  entry_set_reader picked;
  sparse::index_reader columns;
  const void* values;
  sparse::entry_writer out;
  std::int64_t first;

  ROWMILL_FUNCTION void move(std::int64_t entry, std::int64_t place) const {
    out.set_column(place, columns[entry]);
    out.copy_value(place, values, entry);
  }

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    if (picked.has(entry)) move(entry, first + picked.before(entry));
  }

  void move_word(word_part word) const {
    std::int64_t place = first + picked.before(word.first);
    if (word.bits != full_word || columns.type != out.column_type)
      return word.each([&](std::int64_t entry) { move(entry, place++); });
    const auto copy = [&](void* to, const void* from, std::size_t bytes) {
      std::memcpy(static_cast<std::byte*>(to) + (place * bytes),
                  static_cast<const std::byte*>(from) + (word.first * bytes), word_width * bytes);
    };
    copy(out.columns, columns.data, size_of(columns.type));
    if (out.value_type != type_id::none) copy(out.values, values, size_of(out.value_type));
  }
};

template <class Executor>
void passes<Executor>::write_entries(const any_csr_view& matrix, const entry_set& picked, std::int64_t first,
                                     const any_csr_arrays& to) const {
  if (picked.count == 0) return;
  const entry_mover mover{entry_set_reader{picked}, sparse::columns_of(matrix), matrix.values,
                          sparse::entries_of(to), first};
  if constexpr (sparse::is_gpu<Executor>) {
    parallel_for(range_policy{exec, matrix.nnz}, mover);
  } else {
    parallel_for(range_policy{exec, detail::divide_up(matrix.nnz, word_width)}, [=](std::int64_t word) {
      mover.move_word(mover.picked.part(word * word_width, matrix.nnz));
    });
  }
}

template <class Executor>
void passes<Executor>::lay_out_rows(row_lengths lengths, std::int64_t first_row, std::int64_t rows,
                                    std::int64_t* offsets) const {
  parallel_for(
      range_policy{exec, rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = lengths.between(first_row, first_row + row); });
}

template <class Executor>
void passes<Executor>::lengthen_rows(row_lengths more, std::int64_t first_row, std::int64_t rows,
                                     std::int64_t* offsets) const {
  parallel_for(
      range_policy{exec, rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] += more.between(first_row, first_row + row); });
}

template <class Executor>
std::int64_t passes<Executor>::rows_within(row_lengths some, row_lengths more, std::int64_t first_row,
                                           std::int64_t rows, std::int64_t entries) const {
  std::int64_t found = 0;
  parallel_reduce(
      range_policy{exec, 1},
      ROWMILL_LAMBDA(std::int64_t /*only*/, std::int64_t& sum) {
        sum += sparse::first_failing(1, rows, [&](std::int64_t taken) {
          const std::int64_t end = first_row + taken + 1;
          return some.between(first_row, end) + more.between(first_row, end) <= entries;
        });
      },
      found);
  return found;
}

template <class Executor>
std::int64_t passes<Executor>::count_products(const any_csr_view& a, std::int64_t first, std::int64_t end,
                                              const any_csr_view& b) const {
  const sparse::index_reader inner = sparse::columns_of(a);
  const std::int64_t* b_offsets = offsets_of(b);
  std::int64_t products = 0;
  parallel_reduce(
      range_policy{exec, first, end},
      ROWMILL_LAMBDA(std::int64_t entry, std::int64_t& sum) {
        sum += b_offsets[inner[entry] + 1] - b_offsets[inner[entry]];
      },
      products);
  return products;
}

template <class Executor>
std::int64_t passes<Executor>::heaviest_row(const any_csr_view& a, const any_csr_view& b,
                                            std::int64_t enough) const {
  const sparse::sorted_rows left{a};
  const std::int64_t* b_offsets = offsets_of(b);
  std::int64_t heaviest = 0;
  parallel_reduce(
      range_policy{exec, a.rows},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& most) {
        std::int64_t products = 0;
        for (std::int64_t entry = left.bounds[row]; entry < left.bounds[row + 1] && products < enough;
             ++entry) {
          products += b_offsets[left.columns[entry] + 1] - b_offsets[left.columns[entry]];
        }
        if (products > most) most = products;
      },
      max_into(heaviest));
  return std::clamp<std::int64_t>(heaviest, 0, enough);
}

}  // namespace rowmill::spgemm
