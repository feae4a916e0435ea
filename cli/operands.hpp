// The matrices that a product's command names. Each file is read once, however often it is named.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <cstddef>
#include <map>
#include <string>

#include "commands.hpp"

namespace rowmill::cli {

class operands {
 public:
  /// Reads the factors and D in one type, unless the semiring reads no values; and the mask's pattern.
  explicit operands(const arguments& given);

  /// Copies them to a GPU.
  operands(const cuda_executor& gpu, const operands& on_host);

  [[nodiscard]] any_csr_view named(const std::string& name) const { return matrices_.at(name); }
  [[nodiscard]] any_csr_view factor(std::size_t position) const { return named(given_.factors[position]); }

  /// The flags' options, with D and the mask.
  [[nodiscard]] multiply_options options() const;

  [[nodiscard]] type_id result_type() const;

 private:
  void promote_types();

  const arguments& given_;
  std::map<std::string, any_csr> matrices_;
};

}  // namespace rowmill::cli
