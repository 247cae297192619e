// The system takes longer to hand out fresh pages than a GPU takes to fill them. So large arrays
// are views of two blocks, each used again once nothing else refers to it.
#include "host_arrays.hpp"

namespace ndgpu::python {
namespace {

/// malloc recycles anything smaller by itself.
constexpr std::int64_t smallest_block = 32 << 20;
constexpr std::int64_t largest_block = 512 << 20;

nb::object block_of(std::int64_t bytes) {
  // Guarded by Python's lock. Two, since a loop still holds its last result while it gets the next.
  static std::array<nb::handle, 2> blocks;
  for (const nb::handle block : blocks) {
    if (block && Py_REFCNT(block.ptr()) == 1 && std::cmp_equal(nb::len(block), bytes))
      return nb::borrow(block);
  }
  nb::object fresh = known.numpy.attr("empty")(bytes, from_dtype(uint8));
  std::exchange(blocks[1], std::exchange(blocks[0], fresh.inc_ref())).dec_ref();
  return fresh;
}

}  // namespace

nb::object empty_host_array(const Array& model) {
  const std::int64_t bytes = model.nbytes();
  const bool recycled = bytes >= smallest_block && bytes <= largest_block;
  const nb::object block = recycled ? block_of(bytes) : nb::none();
  return known.numpy_array(from_dims(model.shape()), from_dtype(model.dtype()), block);
}

}  // namespace ndgpu::python
