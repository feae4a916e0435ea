// β·D. The entries of D that the product has are added where they lie. The others are few, as a rule, so the
// product's entries are then moved apart around them in one pass that needs no row and no search.
#pragma once

#include <rowmill/parallel/atomic.hpp>

#include <cstdint>
#include <memory>
#include <utility>

#include "sparse/kernels/addend.hpp"
#include "spgemm/stages/kernels.hpp"
#include "spgemm/stages/mover.hpp"

namespace rowmill::spgemm {

/// What is known of each entry of D's rows.
struct addend_places {
  sparse::sorted_rows d;
  std::int64_t* places;            ///< Where it belongs among the sums; complemented if none is there.
  sparse::selection_view missing;  ///< Those for which none is.

  /// Where one that is missing goes in the result.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t slot_of(std::int64_t entry) const {
    return ~places[entry] + missing.before(entry);
  }
};

template <class Value>
struct sum_adder {
  addend_places found;
  sparse::sorted_rows rows;
  sparse::typed_factor<Value> beta;
  const Value* addend;
  Value* sums;
  addition_kind addition;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    const auto [place, is_there] = rows.find(row, found.d.columns[entry]);
    found.places[entry] = is_there ? place : ~place;
    if (is_there && sums != nullptr)
      sums[place] = sparse::with_addend(sums + place, beta, addend, entry, addition);
  }
};

template <class Value>
struct missing_writer {
  addend_places found;
  sparse::typed_factor<Value> beta;
  const Value* addend;
  sparse::entry_writer out;
  addition_kind addition;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    if (!found.missing.has(entry)) return;
    out.set_column(found.slot_of(entry), found.d.columns[entry]);
    if (out.values != nullptr)
      static_cast<Value*>(out.values)[found.slot_of(entry)] =
          sparse::with_addend<Value>(nullptr, beta, addend, entry, addition);
  }
};

template <class Executor>
class added_window final : public window_product {
 public:
  added_window(const Executor& exec, any_csr_arrays sums, index_range rows, const add_stage& addend)
      : exec_{exec},
        sums_{std::move(sums)},
        d_{exec, addend.d, rows},
        beta_{addend.beta},
        addition_{addend.addition},
        places_{exec, d_.view.nnz, sizeof(std::int64_t)} {}

  /// Adds what it can in place. If that is all, it gives the sums back.
  std::unique_ptr<window_product> add_in_place() {
    with_type([&]<class Value>(std::type_identity<Value>) {
      sparse::for_each_entry(exec_, sparse::bounds_of(d_.view), 0, d_.view.nnz,
                             sum_adder<Value>{found(), sparse::sorted_rows{sums_.view()}, beta_.as<Value>(),
                                              static_cast<const Value*>(d_.view.values),
                                              elements_of<Value>(sums_.values), addition_});
    });
    const std::int64_t* places = elements_of(places_);
    missing_ = sparse::select(
        exec_, d_.view.nnz, ROWMILL_LAMBDA(std::int64_t first, int width) {
          std::uint64_t bits = 0;
          for (int bit = 0; bit < width; ++bit) bits |= std::uint64_t{places[first + bit] < 0} << bit;
          return bits;
        });
    return missing_.count == 0 ? std::make_unique<stored_window>(exec_, std::move(sums_)) : nullptr;
  }

  window_size count(std::int64_t* offsets) override {
    const std::int64_t* own = offsets_of(sums_);
    const addend_places all = found();
    parallel_for(
        range_policy{exec_, sums_.rows + 1}, ROWMILL_LAMBDA(std::int64_t row) {
          offsets[row] = own[row] + all.missing.before(all.d.bounds[row]);
        });
    return {window_size::uncounted, sums_.nnz + missing_.count};
  }

  void fill(const window_values& /*values*/, const window_storage& c) override {
    constexpr std::int64_t width = sparse::selection_word::width;
    const std::int64_t nnz = sums_.nnz + missing_.count;
    sparse::array_on<sparse::selection_word, Executor> of_sums{exec_, uninitialized, (nnz / width) + 1};
    sparse::selection_word* words = of_sums.data();
    const addend_places all = found();
    parallel_for(
        range_policy{exec_, of_sums.size()},
        ROWMILL_LAMBDA(std::int64_t at) { words[at].bits = UINT64_MAX; });
    parallel_for(
        range_policy{exec_, d_.view.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
          if (!all.missing.has(entry)) return;
          const std::int64_t slot = all.slot_of(entry);
          atomic_fetch_and(&words[slot / sparse::selection_word::width].bits,
                           ~(std::uint64_t{1} << (slot % sparse::selection_word::width)));
        });
    sparse::number_words(exec_, of_sums.view());
    move_entries(exec_, sums_.view(), {words}, nnz, c);
    with_type([&]<class Value>(std::type_identity<Value>) {
      parallel_for(range_policy{exec_, d_.view.nnz},
                   missing_writer<Value>{all, beta_.as<Value>(), static_cast<const Value*>(d_.view.values),
                                         writer_of(c), addition_});
    });
  }

  [[nodiscard]] bool has_values() const override { return true; }

 private:
  /// A graph has no values to write, so the kernel of any type serves it.
  template <class Function>
  void with_type(Function function) const {
    dispatch_value(sums_.value_type == type_id::none ? type_id::float64 : sums_.value_type, function);
  }

  [[nodiscard]] addend_places found() const {
    return {sparse::sorted_rows{d_.view}, elements_of(places_), missing_.view()};
  }

  Executor exec_;
  any_csr_arrays sums_;
  row_slice d_;
  sparse::factor beta_;
  addition_kind addition_;
  buffer places_;
  sparse::selection<Executor> missing_{};
};

template <class Executor>
std::unique_ptr<window_product> stage_kernels<Executor>::add(any_csr_arrays sums, index_range rows,
                                                             const add_stage& addend) const {
  if (sums.nnz == 0 && addend.beta.is_one) {
    const row_slice d{exec, addend.d, rows};
    any_csr_arrays copy = sparse::allocate_csr(exec, "a window of the result", sums.rows, sums.cols,
                                               d.view.nnz, sums.column_type, sums.value_type);
    copy_bytes(exec, copy.offsets.data(), copy.memory, d.view.offsets, copy.memory, copy.offsets.bytes());
    copy_entries(d.view, storage_of(copy));
    return std::make_unique<stored_window>(exec, std::move(copy));
  }
  auto added = std::make_unique<added_window<Executor>>(exec, std::move(sums), rows, addend);
  if (auto same_pattern = added->add_in_place()) return same_pattern;
  return added;
}

template <class Executor>
void stage_kernels<Executor>::copy_entries(const any_csr_view& from, const window_storage& to) const {
  move_entries(exec, from, {}, from.nnz, to);
}

}  // namespace rowmill::spgemm
