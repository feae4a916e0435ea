#include "io/row_spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace rowmill::io {

spool_place::spool_place(const std::filesystem::path& temporary, const std::string& output_name)
    : folder{temporary.parent_path()}, name{output_name} {
  if (!temporary.empty()) return;
  const char* chosen = std::getenv("TMPDIR");
  // Unlike /tmp, /var/tmp is not kept in memory.
  folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  name = "a temporary file in " + folder.string() + " (TMPDIR)";
}

spooled_array::spooled_array(const spool_place& place, std::size_t element_bytes)
    : name_{place.name}, element_bytes_{element_bytes} {
  std::string path = place.folder / ".rowmill-XXXXXX";
  file_ = descriptor{::mkostemp(path.data(), O_CLOEXEC)};
  if (!file_.is_open() || ::unlink(path.c_str()) != 0) fail_system_call("write", name_);
}

void spooled_array::append(const void* from, std::int64_t count) {
  file_.write({static_cast<const char*>(from), count * element_bytes_}, name_);
}

void spooled_array::take(std::int64_t first, std::int64_t count, void* to) const {
  const auto start = static_cast<off_t>(first * element_bytes_);
  const auto bytes = static_cast<off_t>(count * element_bytes_);
  for (off_t done = 0; done < bytes;) {
    const ssize_t got = ::pread(file_.number(), static_cast<char*>(to) + done, bytes - done, start + done);
    if (got > 0) {
      done += got;
    } else if (got == 0 || errno != EINTR) {
      fail_system_call("read back", name_, got == 0 ? EIO : errno);
    }
  }
  // A file system that refuses this frees the space when the file is closed.
  ::fallocate(file_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, bytes);
}

row_spool::row_spool(const spool_place& place, const any_csr_view& like)
    : whole{.cols = like.cols, .column_type = like.column_type, .value_type = like.value_type},
      offsets{place, sizeof(std::int64_t)},
      columns{place, size_of(like.column_type)},
      values{place, size_of(like.value_type)} {
  offsets.append(&whole.nnz, 1);
}

void row_spool::append(const any_csr_view& block) {
  const auto* row_ends = static_cast<const std::int64_t*>(block.offsets) + 1;
  std::array<std::int64_t, 4096> moved{};
  for (std::int64_t row = 0; row < block.rows; row += std::ssize(moved)) {
    const std::int64_t count = std::min(block.rows - row, std::ssize(moved));
    std::transform(row_ends + row, row_ends + row + count, moved.begin(),
                   [&](std::int64_t end) { return whole.nnz + end; });
    offsets.append(moved.data(), count);
  }
  columns.append(block.columns, block.nnz);
  values.append(block.values, block.nnz);
  whole.rows += block.rows;
  whole.nnz += block.nnz;
  block_rows.push_back(block.rows);
}

void row_spool::take_blocks(const cpu_executor& exec,
                            const std::function<void(const any_csr_view&)>& receive) const {
  std::int64_t first_row = 0;
  std::int64_t first_entry = 0;
  for (const std::int64_t rows : block_rows) {
    any_csr_arrays block{.rows = rows,
                         .cols = whole.cols,
                         .offsets = buffer{exec, rows + 1, sizeof(std::int64_t)},
                         .column_type = whole.column_type,
                         .value_type = whole.value_type};
    auto* starts = static_cast<std::int64_t*>(block.offsets.data());
    starts[0] = 0;
    offsets.take(first_row + 1, rows, starts + 1);
    for (std::int64_t row = 1; row <= rows; ++row) starts[row] -= first_entry;
    block.nnz = starts[rows];
    block.columns = buffer{exec, block.nnz, size_of(block.column_type)};
    block.values = buffer{exec, block.nnz, size_of(block.value_type)};
    columns.take(first_entry, block.nnz, block.columns.data());
    values.take(first_entry, block.nnz, block.values.data());
    receive(block.view(structure::valid));
    first_row += rows;
    first_entry += block.nnz;
  }
}

}  // namespace rowmill::io
