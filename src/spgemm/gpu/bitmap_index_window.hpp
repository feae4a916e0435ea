// SpGEMM without binning, for a narrow, well filled B. B's *bitmap index* holds, for each 32-column word of
// each of its rows, the word's mask and the position of its first entry. Every row is treated alike, and the
// host waits only for the totals.
#pragma once

#include <rowmill/core/buffer.hpp>

#include "core/gpu_runtime.hpp"
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/scratch_array.hpp"

namespace rowmill::spgemm::gpu {

class bitmap_index_window final : public window_product {
 public:
  bitmap_index_window(const cuda_executor& exec, const window_patterns& window)
      : exec_{exec},
        window_{window},
        page_words_{bitmap_index_page_words(window, rowmill::gpu::limits_of(exec.device))},
        words_{(words_across(window.b) + page_words_ - 1) / page_words_ * page_words_},
        arrays_{exec, {words_ * window.b.rows, words_ * (window.b.rows + window.a.rows)}} {}

  window_size count(std::int64_t* offsets) override {
    const rowmill::gpu::device_scope scope{exec_.device};
    const scratch_arrays<window_size, int> counts{exec_, {1, window_.a.rows + 1}};
    count_by_bitmap_index(exec_, window_, b_index(), counts.get<int>(), counts.get<window_size>());
    window_size size;
    rowmill::gpu::mail totals{exec_, counts.get<window_size>(), sizeof size};
    end_pass(exec_, totals, {counts.get<int>(), nullptr}, window_.a.rows, offsets);
    totals.receive(&size);
    return size;
  }

  void fill(const window_values& values, const window_storage& c) override {
    const rowmill::gpu::device_scope scope{exec_.device};
    fill_by_bitmap_index(exec_, window_, values, b_index(), c);
  }

  void refill(const window_values& values, const window_storage& c) override {
    fill(values, {.offsets = c.offsets, .values = c.values});
  }

 private:
  [[nodiscard]] bitmap_index b_index() const {
    return {static_cast<int>(words_), page_words_,
            reinterpret_cast<ranked_word*>(arrays_.get<std::uint64_t>()), arrays_.get<unsigned>(),
            arrays_.get<unsigned>() + (words_ * window_.b.rows)};
  }

  cuda_executor exec_;
  window_patterns window_;
  int page_words_;
  std::int64_t words_;
  scratch_arrays<std::uint64_t, unsigned> arrays_;
};

}  // namespace rowmill::spgemm::gpu
