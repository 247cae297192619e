// The parts of Dims and Integer that are off the hot path.
#include <ostream>

#include "core/error.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

void detail::throw_integer_overflow(std::uint64_t value) {
  fail(ErrorKind::overflow, "index: ", value, " is out of bounds for int64; use a signed type");
}

void Dims::throw_index_error(std::int64_t index) const {
  fail(ErrorKind::index, "shape: index ", index, " is out of bounds for ", *this);
}

void Dims::spill(const std::int64_t* values) {
  heap_ = new std::int64_t[max_rank];
  std::copy_n(values, size_, heap_);
}

void Dims::make_room() {
  if (size_ == max_rank) fail(ErrorKind::value, "shape: an array has at most ", max_rank, " axes");
  if (heap_ == nullptr) spill(local_.values);
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) {
  stream << '(';
  for (int i = 0; i < dims.size(); ++i) stream << (i > 0 ? ", " : "") << dims[i];
  return stream << (dims.size() == 1 ? ",)" : ")");
}

}  // namespace ndgpu
