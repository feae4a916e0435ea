#include "trust/seeds.hpp"

#include <rowmill/core/buffer.hpp>
#include <rowmill/core/detail/fail.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "trust/own_stream.hpp"

namespace rowmill::test {
namespace {

constexpr int most_failures = 10;
constexpr std::uint64_t long_run = 5000;
constexpr std::uint64_t most_gpu_threads = 16;

/// One thread's memory on a GPU. Threads wait for each other in CUDA's pool, which halves a long run's pace.
class recycling_resource final : public device_resource {
 public:
  explicit recycling_resource(cuda_executor upstream) : upstream_{std::move(upstream)} {}

  void* allocate(std::size_t bytes, cuda_stream /*stream*/) override {
    std::vector<void*>& free = free_[std::bit_ceil(bytes)];
    if (free.empty()) return all_.emplace_back(upstream_, 1, std::bit_ceil(bytes)).data();
    void* data = free.back();
    free.pop_back();
    return data;
  }
  void deallocate(void* data, std::size_t bytes, cuda_stream /*stream*/) noexcept override {
    free_[std::bit_ceil(bytes)].push_back(data);
  }

 private:
  cuda_executor upstream_;
  std::vector<buffer> all_;
  std::map<std::size_t, std::vector<void*>> free_;
};

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  if (text == nullptr) return usual;
  char* end = nullptr;
  const std::uint64_t number = std::strtoull(text, &end, 10);
  if (end == text || *end != '\0')
    throw std::invalid_argument{detail::join(name, " is no whole number: ", text)};
  return number;
}

unsigned gpu_threads() {
  const std::uint64_t asked = setting("ROWMILL_TEST_THREADS", std::thread::hardware_concurrency());
  return static_cast<unsigned>(std::clamp<std::uint64_t>(asked, 1, most_gpu_threads));
}

}  // namespace

void require(const testing::AssertionResult& holds, std::source_location where) {
  if (!holds)
    throw std::logic_error{detail::join(where.file_name(), ":", where.line(), ": ", holds.message())};
}

void require(bool holds, std::source_location where) {
  if (!holds) require(testing::AssertionFailure() << "this does not hold", where);
}

void for_each_seed(const any_executor& exec, std::uint64_t usual_cases, const property& check) {
  const std::uint64_t first = setting("ROWMILL_TEST_SEED", 0);
  const std::uint64_t cases = setting("ROWMILL_TEST_CASES", usual_cases);
  std::atomic<std::uint64_t> started{0};
  std::atomic<std::uint64_t> passed{0};
  std::atomic<int> failures{0};
  const unsigned threads = exec.cuda() != nullptr ? gpu_threads() : 1;
  on_threads(exec, threads, [&](any_executor own) {
    if (const cuda_executor* cuda = own.cuda(); cuda != nullptr && cases >= long_run)
      own = cuda_executor{cuda->device, cuda->stream, std::make_shared<recycling_resource>(*cuda)};
    for (std::uint64_t turn = started++; turn < cases && failures < most_failures; turn = started++) {
      try {
        check(own, first + turn);
        ++passed;
      } catch (const std::exception& failure) {
        ++failures;
        ADD_FAILURE() << detail::join("ROWMILL_TEST_SEED=", first + turn, " ROWMILL_TEST_CASES=1\n",
                                      failure.what());
      }
    }
  });
  std::puts(detail::join(passed.load(), " of ", cases, " cases passed, from seed ", first).c_str());
}

void on_threads(const any_executor& exec, unsigned count,
                const std::function<void(const any_executor&)>& work) {
  std::latch ready{count};
  std::vector<std::jthread> threads;
  while (threads.size() < count) {
    threads.emplace_back([&, stream = own_stream{exec}] {
      ready.arrive_and_wait();
      EXPECT_NO_THROW(work(stream.exec()));
    });
  }
}

}  // namespace rowmill::test
