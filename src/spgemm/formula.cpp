#include "spgemm/formula.hpp"

#include <rowmill/core/detail/fail.hpp>

#include "core/dispatch.hpp"
#include "sparse/number.hpp"
#include "sparse/operand.hpp"

namespace rowmill::spgemm {

factor factor_of(const any_scalar& scalar, type_id type, const char* name) {
  const sparse::number given = scalar.is_integer()
                                   ? sparse::number{true, scalar.integer()}
                                   : sparse::number{false, 0, scalar.value().real(), scalar.value().imag()};
  return dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    Value value{};
    if (!given.store(&value, type, 0)) {
      detail::fail(error_kind::invalid_argument, name, " is ", sparse::describe(given), ", which ",
                   name_of(type), " cannot hold: convert the matrices to a type that can");
    }
    const auto rounded = sparse::number::load(&value, type, 0);
    factor result{.is_one = (rounded.integer == 1 || rounded.real == 1) && rounded.imag == 0,
                  .is_zero = rounded.is_zero()};
    std::memcpy(&result.storage, &value, sizeof(Value));
    return result;
  });
}

}  // namespace rowmill::spgemm
