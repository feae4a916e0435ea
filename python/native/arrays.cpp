#include "arrays.hpp"

#include <rowmill/core/detail/fail.hpp>

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/memory_checks.hpp"

namespace rowmill::python {
namespace {

struct array_type {
  type_id id;
  nb::dlpack::dtype dtype;
};

template <class... Elements>
constexpr std::array types_of{array_type{type_id_of<Elements>, nb::dtype<Elements>()}...};

constexpr auto array_types =
    types_of<std::int32_t, double, std::int64_t, float, std::complex<float>, std::complex<double>,
             std::int8_t, std::int16_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, bool>;

nb::dlpack::dtype dtype_of(type_id type) {
  for (const auto& [id, dtype] : array_types) {
    if (id == type) return dtype;
  }
  detail::fail(error_kind::invalid_type, "there is no array of ", name_of(type));
}

}  // namespace

type_id type_of(nb::dlpack::dtype dtype) {
  for (const array_type& known : array_types) {
    if (known.dtype == dtype) return known.id;
  }
  detail::fail(error_kind::invalid_type, "an array has a ", int{dtype.bits}, "-bit type that rowmill lacks");
}

type_id type_named(std::string_view name) {
  for (const array_type& known : array_types) {
    if (name_of(known.id) == name) return known.id;
  }
  detail::fail(error_kind::invalid_type, "there is no type ", name);
}

buffer brought_home(buffer made, const any_executor& made_on, const any_executor& home, const char* what) {
  if (home.memory() == made_on.memory()) return made;
  buffer copy = std::move(allocate_together(home, what, {{static_cast<std::int64_t>(made.bytes()), 1}})[0]);
  copy_bytes(home.cuda() != nullptr ? home : made_on, copy.data(), home.memory(), made.data(),
             made_on.memory(), made.bytes());
  return copy;
}

given_array give_array(const any_executor& exec, buffer storage, type_id type,
                       std::span<const std::size_t> shape) {
  // Libraries ask CUDA where an array lies, even an empty one.
  if (storage.data() == nullptr) storage = {exec, 1, size_of(type)};
  void* data = storage.data();
  auto held = std::make_unique<buffer>(std::move(storage));
  const nb::capsule owner{held.get(), [](void* freed) noexcept { delete static_cast<buffer*>(freed); }};
  held.release();
  const cuda_executor* gpu = exec.cuda();
  const int device_type = gpu != nullptr ? nb::device::cuda::value : nb::device::cpu::value;
  const int device = gpu != nullptr ? gpu->device : 0;
  return {data, shape.size(), shape.data(), owner, nullptr, dtype_of(type), device_type, device};
}

}  // namespace rowmill::python
