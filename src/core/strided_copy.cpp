// A thread copies chunks of elements, line by line.
#include "core/strided_copy.hpp"

#include <rowmill/core/detail/threads.hpp>

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace rowmill {

void run(const cpu_executor& exec, const strided_copy& copy) {
  constexpr std::int64_t chunk = 16384;
  const auto copy_chunk = [copy](std::int64_t first, auto bytes) {
    const std::int64_t last = std::min(first + chunk, copy.size());
    const std::int64_t to_step = copy.to_strides.back();
    const std::int64_t from_step = copy.from_strides.back();
    while (first < last) {
      const std::int64_t count = std::min(last - first, copy.shape.back() - (first % copy.shape.back()));
      char* const to = copy.to + copy.distance_to(first, copy.to_strides);
      const char* const from = copy.from + copy.distance_to(first, copy.from_strides);
      for (std::int64_t at = 0; at < count; ++at)
        std::memcpy(to + (at * to_step), from + (at * from_step), bytes);
      first += count;
    }
  };
  const std::int64_t chunks = (copy.size() + chunk - 1) / chunk;
  const auto copy_share = [&](int thread, int threads) {
    for (std::int64_t at = chunks * thread / threads; at < chunks * (thread + 1) / threads; ++at) {
      switch (copy.element_bytes) {  // A constant size turns the memcpy into one move.
        case 4: copy_chunk(at * chunk, std::integral_constant<std::size_t, 4>{}); break;
        case 8: copy_chunk(at * chunk, std::integral_constant<std::size_t, 8>{}); break;
        default: copy_chunk(at * chunk, static_cast<std::size_t>(copy.element_bytes));
      }
    }
  };
  detail::on_each_thread(static_cast<int>(std::min<std::int64_t>(thread_count(exec), chunks)), copy_share);
}

}  // namespace rowmill
