// Prints the number of entries in the square of a file's matrix.
#include <rowmill/io/read.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto a = rowmill::read_matrix<double>(argv[1]);
  std::cout << rowmill::multiply(rowmill::cpu_executor{}, a, a).nnz() << '\n';
}
