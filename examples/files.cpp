// Reads a Matrix Market file, squares the matrix, and saves the result for SciPy.
#include <rowmill/io/read.hpp>
#include <rowmill/io/write.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <fstream>
#include <iostream>

int main() {
  std::ofstream{"a.mtx"} << "%%MatrixMarket matrix coordinate real symmetric\n"
                            "2 2 2\n"
                            "1 1 1.5\n"
                            "2 1 2\n";

  const auto a = rowmill::read_matrix<double>("a.mtx");
  rowmill::write_matrix("c.npz", rowmill::multiply(rowmill::cpu_executor{}, a, a), {.compress = true});

  // Without a type, the matrix keeps the file's.
  const rowmill::any_csr c = rowmill::read_matrix("c.npz");
  std::cout << "c.npz has " << c.view().nnz << " entries of type " << name_of(c.view().value_type) << '\n';
  return c.view().nnz == 4 ? 0 : 1;
}
