#include "io/npz_writer.hpp"

#include <zlib.h>

#include <rowmill/sparse/convert.hpp>

#include <algorithm>
#include <array>
#include <exception>
#include <limits>
#include <new>
#include <span>
#include <string>

#include "io/npy.hpp"
#include "io/pipeline.hpp"

namespace rowmill::io {
namespace {

struct member {
  const char* name;
  std::string header;
  const void* data;
  std::size_t bytes;
};

/// libzip's progress gives every member the same weight.
double share_of_bytes(std::span<const member> members, double share_of_members) {
  double members_done = share_of_members * static_cast<double>(members.size());
  double done = 0;
  double all = 0;
  for (const member& array : members) {
    done += std::clamp(members_done--, 0.0, 1.0) * static_cast<double>(array.bytes);
    all += static_cast<double>(array.bytes);
  }
  return done / all;
}

/// An `output_file` as libzip's destination. libzip is C, so an exception waits here until it has returned.
class archive_sink {
 public:
  archive_sink(output_file& file, const std::function<bool(double)>& progress)
      : file_{file}, progress_{progress} {
    zip_error_init(&error_);
  }

  zip_archive open() {
    zip_source_t* source = zip_source_function_create(&on_command, this, nullptr);
    zip_archive archive{zip_open_from_source(source, ZIP_CREATE, nullptr), zip_discard};
    if (!archive) {
      zip_source_free(source);
      throw std::bad_alloc{};
    }
    return archive;
  }

  /// Writes the members that were added to the archive.
  void close(zip_archive archive, std::span<const member> members) {
    members_ = members;
    const auto note_share = [](zip_t*, double share, void* sink) {
      static_cast<archive_sink*>(sink)->share_of_members_ = share;
    };
    zip_register_progress_callback_with_state(archive.get(), 0, note_share, nullptr, this);
    if (zip_close(archive.get()) != 0) fail(archive.get());
    static_cast<void>(archive.release());
  }

  [[noreturn]] void fail(zip_t* archive) const {
    if (failure_) std::rethrow_exception(failure_);
    detail::fail(error_kind::io_failure, "cannot write ", file_.name(), ": ", zip_strerror(archive));
  }

 private:
  static zip_int64_t on_command(void* state, void* data, zip_uint64_t length,
                                zip_source_cmd_t command) noexcept {
    auto& sink = *static_cast<archive_sink*>(state);
    try {
      return sink.obey(data, length, command);
    } catch (...) {
      sink.failure_ = std::current_exception();
      zip_error_set(&sink.error_, ZIP_ER_WRITE, EIO);
      return -1;
    }
  }

  zip_int64_t obey(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
      case ZIP_SOURCE_STAT:  // There is no archive yet.
        zip_error_set(&error_, ZIP_ER_READ, ENOENT);
        return -1;
      case ZIP_SOURCE_WRITE:
        pending_.append(static_cast<const char*>(data), length);
        if (pending_.size() >= write_bytes) flush();
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_TELL_WRITE: return position_ + std::ssize(pending_);
      case ZIP_SOURCE_SEEK_WRITE:
        flush();
        position_ = zip_source_seek_compute_offset(position_, size_, data, length, &error_);
        return position_ < 0 ? -1 : 0;
      case ZIP_SOURCE_COMMIT_WRITE: flush(); return 0;
      default: return 0;
    }
  }

  void flush() {
    file_.write_at(position_, pending_);
    position_ += std::ssize(pending_);
    size_ = std::max(size_, position_);
    pending_.clear();
    report_progress(progress_, share_of_bytes(members_, share_of_members_));
  }

  /// libzip hands over a few kilobytes at a time.
  static constexpr std::size_t write_bytes = std::size_t{256} << 10;

  output_file& file_;
  const std::function<bool(double)>& progress_;
  std::string pending_;
  std::int64_t position_ = 0;
  std::int64_t size_ = 0;
  std::span<const member> members_;
  double share_of_members_ = 0;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

member array_member(const char* name, const void* data, std::int64_t count, type_id type) {
  return {name, npy_header(npy_element_type(type), detail::join("(", count, ",)")), data,
          count * size_of(type)};
}

zip_buffer_fragment_t fragment(const void* data, std::size_t bytes) {
  return {static_cast<zip_uint8_t*>(const_cast<void*>(data)), bytes};  // libzip only reads it.
}

bool add(zip_t* archive, const member& array, bool compress) {
  const std::array fragments{fragment(array.header.data(), array.header.size()),
                             fragment(array.data, array.bytes)};
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), array.bytes > 0 ? 2 : 1, 0);
  const zip_int64_t index = source != nullptr ? zip_file_add(archive, array.name, source, 0) : -1;
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  constexpr zip_uint16_t first_dos_date = 0x21;  // One matrix always gives the same bytes.
  return zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, Z_BEST_SPEED) ==
             0 &&
         zip_file_set_dostime(archive, index, 0, first_dos_date, 0) == 0;
}

}  // namespace

void write_npz(const cpu_executor& exec, output_file& file, const any_csr_view& matrix,
               const write_options& options) {
  // SciPy gives offsets and columns one type, and copies whichever must change.
  const type_id offset_type =
      matrix.nnz <= std::numeric_limits<std::int32_t>::max() ? matrix.column_type : type_id::int64;
  const buffer offsets = convert_offsets(exec, matrix, offset_type);
  const std::array shape{matrix.rows, matrix.cols};
  constexpr std::string_view format = "csr";
  const std::array members{
      member{"format.npy", npy_header("|S3", "()"), format.data(), format.size()},
      array_member("shape.npy", shape.data(), std::ssize(shape), type_id::int64),
      array_member("indptr.npy", offsets.data(), matrix.rows + 1, offset_type),
      array_member("indices.npy", matrix.columns, matrix.nnz, matrix.column_type),
      array_member("data.npy", matrix.values, matrix.nnz, matrix.value_type),
  };
  archive_sink sink{file, options.progress};
  zip_archive archive = sink.open();
  for (const member& array : members) {
    if (!add(archive.get(), array, options.compress)) sink.fail(archive.get());
  }
  sink.close(std::move(archive), members);
}

}  // namespace rowmill::io
