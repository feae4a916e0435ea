// The matrices that a product's command names. Each file is read once for each way to read it.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "ids.hpp"
#include "matching.hpp"
#include "vectors.hpp"

namespace rowmill::cli {

class operands {
 public:
  using reader = std::function<labelled_matrix(const std::string& name, const arguments& given)>;

  /// Reads the factors and D in one type, unless the semiring reads no values; and the mask's pattern. Then
  /// matches their ids.
  operands(const arguments& given, const reader& read_file);

  /// Copies them to a GPU.
  operands(const cuda_executor& gpu, const operands& on_host);

  [[nodiscard]] any_csr_view named(const std::string& name) const { return matrices_.at(name).matrix; }
  [[nodiscard]] any_csr_view factor(std::size_t position) const { return named(factors_[position]); }

  /// A GPU's copies have no ids.
  [[nodiscard]] const named_matrices& files() const { return matrices_; }
  [[nodiscard]] result_ids ids() const { return ids_; }

  /// How the files were read and matched.
  void describe(report& summary) const;

  /// The files without their entries. What `ids` gave still points into them.
  [[nodiscard]] named_matrices release_ids() &&;

  /// Puts a matrix in the place of the first factor, whose file is dropped unless it is named again.
  void replace_first_factor(any_csr matrix);

  /// The flags' options, with the matrices and the vectors.
  [[nodiscard]] multiply_options options() const;

  [[nodiscard]] const arguments& given() const { return given_; }
  [[nodiscard]] type_id result_type() const;

 private:
  void promote_types();

  const arguments& given_;
  std::vector<std::string> factors_;
  named_matrices matrices_;
  std::array<dense_vector, vector_options.size()> vectors_;
  result_ids ids_;
  std::vector<std::string> matches_;
};

}  // namespace rowmill::cli
