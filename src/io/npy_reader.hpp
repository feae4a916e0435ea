// Reads the .npy arrays that an .npz holds.
#pragma once

#include <zip.h>

#include <rowmill/core/buffer.hpp>
#include <rowmill/core/types.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rowmill::io {

/// One array of an archive, read once from start to end.
class npy_reader {
 public:
  /// `listed` is from the archive's directory. `on_read` hears of every run of bytes. Fails unless the
  /// header, the directory and `archive_bytes` agree on the size.
  npy_reader(zip_t* archive, std::int64_t archive_bytes, const zip_stat_t& listed,
             std::function<void(std::size_t)> on_read);

  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] bool is_fortran_order() const { return fortran_order_; }

  /// The nearest type that a matrix's values can have, on their way to `wanted`, which may be `none`.
  [[nodiscard]] type_id value_type(type_id wanted) const;

  void require_integers() const;

  /// The narrowest index type that holds every element of an array of integers.
  [[nodiscard]] type_id index_type() const;

  /// All elements, in a type that `value_type` gave or, for integers, in any real type.
  buffer read(const cpu_executor& exec, type_id type);

  /// The one string that the array holds.
  std::string read_text();

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_element_type(std::string_view wanted) const;
  void read_bytes(void* to, std::size_t bytes);
  void read_end();
  std::size_t read_header();

  template <class Target>
  void read_parts(Target* to, std::int64_t count);
  template <class Source, class Target>
  void read_parts_from(Target* to, std::int64_t count);

  std::string name_;
  std::function<void(std::size_t)> on_read_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member_;
  std::string element_type_;
  char kind_ = 0;
  std::size_t width_ = 0;  // In bytes.
  bool swapped_ = false;
  bool fortran_order_ = false;
  std::vector<std::int64_t> shape_;
  std::int64_t size_ = 1;
};

}  // namespace rowmill::io
