// Deep copies. Two packed views are one block copy, and two views in one memory are one strided loop. Any
// other pair, across memories or overlapping, goes by way of packed blocks.
#include <rowmill/core/copy.hpp>
#include <rowmill/core/detail/fail.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <utility>

#include "core/dispatch.hpp"
#include "core/strided_copy.hpp"

namespace rowmill::detail {
namespace {

std::string describe(const untyped_view& elements) {
  std::string text = view_name(elements.label);
  for (int dimension = 0; dimension < elements.rank; ++dimension) {
    text += join(dimension == 0 ? " of " : " x ", elements.shape[dimension]);
  }
  return text;
}

/// Reorders both views' dimensions so that the destination's smallest stride comes last.
void order_dimensions(untyped_view& to, untyped_view& from) {
  std::array<std::size_t, max_rank> order{0, 1, 2, 3};
  std::ranges::sort(order, std::greater{}, [&](std::size_t dimension) {
    return to.shape[dimension] == 1 ? INT64_MAX : std::abs(to.strides[dimension]);
  });
  for (extents<max_rank>* numbers : {&to.shape, &to.strides, &from.shape, &from.strides}) {
    *numbers = {(*numbers)[order[0]], (*numbers)[order[1]], (*numbers)[order[2]], (*numbers)[order[3]]};
  }
}

/// The addresses that a view spans.
std::pair<std::intptr_t, std::intptr_t> span_of(const untyped_view& elements, std::int64_t element_bytes) {
  auto low = reinterpret_cast<std::intptr_t>(elements.data);
  std::intptr_t high = low + element_bytes;
  for (std::size_t dimension = 0; dimension < max_rank; ++dimension) {
    const std::int64_t reach = (elements.shape[dimension] - 1) * elements.strides[dimension];
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

/// Copies between views of one shape, whose dimensions are ordered.
class copier {
 public:
  copier(const any_executor& exec, const extents<max_rank>& shape, std::size_t element_bytes)
      : exec_{exec},
        shape_{shape},
        element_bytes_{static_cast<std::int64_t>(element_bytes)},
        packed_{shape[1] * shape[2] * shape[3] * element_bytes_, shape[2] * shape[3] * element_bytes_,
                shape[3] * element_bytes_, element_bytes_} {}

  void copy(const untyped_view& to, const untyped_view& from) const {
    const auto [to_low, to_high] = span_of(to, element_bytes_);
    const auto [from_low, from_high] = span_of(from, element_bytes_);
    const bool together = to.memory == from.memory;
    if (together && to_low < from_high && from_low < to_high) return stage(to, from, from.memory);
    auto* const target = static_cast<char*>(const_cast<void*>(to.data));
    if (is_packed(to) && is_packed(from)) {
      const auto bytes = static_cast<std::size_t>(shape_[0] * packed_[0]);
      return copy_bytes(exec_, target, to.memory, from.data, from.memory, bytes);
    }
    if (!together) return stage(to, from, is_packed(from) ? to.memory : from.memory);
    const strided_copy loop{
        target, static_cast<const char*>(from.data), shape_, to.strides, from.strides, element_bytes_};
    if (to.memory == memory_kind::host) fence(exec_);
    dispatch_executor(owner_of(to.memory), [&](const auto& on) { run(on, loop); });
  }

 private:
  [[nodiscard]] any_executor owner_of(memory_kind memory) const {
    return memory == exec_.memory() ? exec_ : any_executor{cpu_executor{}};
  }

  [[nodiscard]] bool is_packed(const untyped_view& elements) const {
    const auto fits = [&](std::size_t at) { return shape_[at] == 1 || elements.strides[at] == packed_[at]; };
    return fits(0) && fits(1) && fits(2) && fits(3);
  }

  void stage(const untyped_view& to, const untyped_view& from, memory_kind memory) const {
    const buffer block{owner_of(memory), count_elements(shape_), static_cast<std::size_t>(element_bytes_)};
    const untyped_view staged{block.data(), shape_, packed_, memory};
    copy(staged, from);
    copy(to, staged);
  }

  const any_executor& exec_;
  extents<max_rank> shape_;
  std::int64_t element_bytes_;
  extents<max_rank> packed_;
};

void require_reach(const any_executor& exec, const untyped_view& elements) {
  if (elements.memory == memory_kind::device && exec.cuda() == nullptr) {
    fail(error_kind::invalid_argument, "a copy to or from ", describe(elements),
         " in GPU memory needs a cuda_executor");
  }
  if (elements.data == nullptr && count_elements(elements.shape) > 0) {
    fail(error_kind::invalid_argument, "cannot copy to or from ", describe(elements),
         ": its pointer is null");
  }
}

}  // namespace

void copy_elements(const any_executor& exec, const untyped_view& to, const untyped_view& from,
                   std::size_t element_bytes) {
  if (to.shape != from.shape) {
    fail(error_kind::invalid_argument, "cannot copy ", describe(from), " to ", describe(to));
  }
  require_reach(exec, to);
  require_reach(exec, from);
  if (count_elements(to.shape) == 0) return;
  if (to.data == from.data && to.strides == from.strides && to.memory == from.memory) return;
  untyped_view target = to;
  untyped_view source = from;
  order_dimensions(target, source);
  copier{exec, target.shape, element_bytes}.copy(target, source);
}

void fill_elements(const any_executor& exec, const untyped_view& to, const void* value,
                   std::size_t element_bytes) {
  require_reach(exec, to);
  const buffer element{to.memory == memory_kind::host && exec.cuda() != nullptr ? cpu_executor{} : exec, 1,
                       element_bytes};
  copy_bytes(exec, element.data(), to.memory, value, memory_kind::host, element_bytes);
  copy_elements(exec, to, {element.data(), to.shape, {}, to.memory}, element_bytes);
}

}  // namespace rowmill::detail
