// The default resource on the host. First touches of 4 KiB pages cost more than most products' arithmetic,
// so large blocks are mapped on huge-page boundaries and left untouched for the threads that fill them.
#include <sys/mman.h>
#include <unistd.h>

#include <rowmill/core/memory.hpp>

#include <cstdint>
#include <new>

#include "core/free_memory.hpp"
#include "core/memory_checks.hpp"

namespace rowmill {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::align_val_t cache_line{64};

std::size_t round_up(std::size_t number, std::size_t multiple) {
  return (number + multiple - 1) / multiple * multiple;
}

void* map_huge_pages(std::size_t bytes) {
  const std::size_t length = round_up(bytes, static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
  void* mapped =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = round_up(address, huge_page) - address;
  char* data = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(data + length, huge_page - lead);
  madvise(data, length, MADV_HUGEPAGE);
  return data;
}

class huge_page_resource final : public host_resource {
 public:
  void* allocate(std::size_t bytes, cuda_stream /*stream*/) override {
    void* data = nullptr;
    if (bytes < huge_page) {
      data = ::operator new(bytes, cache_line, std::nothrow);
    } else if (bytes < smallest_checked_bytes || bytes <= available()) {
      data = map_huge_pages(bytes);
    }
    if (data == nullptr) fail_out_of_memory("an array", memory_kind::host, bytes, available());
    return data;
  }

  void deallocate(void* data, std::size_t bytes, cuda_stream /*stream*/) noexcept override {
    if (bytes < huge_page) {
      ::operator delete(data, cache_line);
    } else {
      munmap(data, bytes);
    }
  }

  [[nodiscard]] std::size_t available() const override { return free_host_memory(); }
};

}  // namespace

std::shared_ptr<host_resource> default_host_resource() {
  static const auto resource = std::make_shared<huge_page_resource>();
  return resource;
}

}  // namespace rowmill
