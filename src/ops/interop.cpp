// Other libraries' memory as arrays, and arrays' memory lent to the caller.
#include "ops/interop.hpp"

#include "ndgpu/stream.hpp"
#include "ops/compose.hpp"

namespace ndgpu {
namespace {

/// The layout, with its offset counted from the lowest element, and the elements that it spans.
std::pair<Layout, int64_t> layout_in(const char* operation, const ForeignMemory& memory) {
  const Dims& shape = memory.shape;
  check_shape(operation, shape, memory.dtype);
  if (memory.strides && memory.strides->size() != shape.size())
    fail(ErrorKind::value, operation, ": strides ", *memory.strides, " do not suit shape ", shape);
  Layout layout = c_layout(shape);
  if (layout.size() == 0) return {layout, 0};
  int64_t span = 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (memory.strides && shape[axis] > 1) layout.strides[axis] = (*memory.strides)[axis];
    if (std::abs(static_cast<double>(layout.strides[axis])) * static_cast<double>(shape[axis]) >
        0x1p52)
      fail(ErrorKind::value, operation, ": strides ", layout.strides, " reach past any memory");
    const int64_t reach = layout.strides[axis] * (shape[axis] - 1);
    layout.offset += std::max<int64_t>(-reach, 0);
    span += std::abs(reach);
  }
  return {layout, span};
}

Array suited(const Array& x, const LoanTerms& terms) {
  if (terms.order != 'K' && terms.order != 'C' && terms.order != 'F')
    fail(ErrorKind::value, "borrow: the order must be 'C', 'F' or 'K'");
  if (terms.writes && x.mutability() != Mutability::writable)
    fail(ErrorKind::value, "borrow: the array is read-only");
  const DType dtype = terms.dtype.value_or(x.dtype());
  const Array ordered = terms.order == 'F' ? transpose(x) : x;
  if (dtype == x.dtype() && (terms.order == 'K' || ordered.is_contiguous())) return x;
  if (!terms.may_copy && dtype != x.dtype())
    fail(ErrorKind::type, "borrow: the array holds ", x.dtype(), ", not ", dtype, "; allow a copy");
  if (!terms.may_copy) {
    fail(ErrorKind::value, "borrow: strides ", x.layout().strides, " of shape ", x.shape(),
         " are not in order ", terms.order, "; allow a copy");
  }
  const Array copy = full(ordered.shape(), ordered, dtype, x.device());
  return terms.order == 'F' ? transpose(copy) : copy;
}

}  // namespace

NativeHandles native_handles(Device device) {
  const NativeQueue it = device.engine().native();
  return {it.device, it.context, Stream::current(device).handle()};
}

Array wrap_for(const char* operation, const ForeignMemory& memory, Device device,
               std::function<void()> deleter) {
  auto [layout, size] = layout_in(operation, memory);
  const DType dtype = memory.dtype;
  if (size == 0) {
    Array nothing = empty(layout.shape, dtype, device);
    if (deleter) deleter();
    return nothing;
  }
  if (memory.handle == nullptr) fail(ErrorKind::value, operation, ": the memory is null");
  const int64_t bytes = itemsize(dtype);
  // The buffer's start, and how many bytes past that the lowest element is.
  void* start = memory.handle;
  int64_t past = memory.byte_offset - layout.offset * bytes;
  int64_t alignment = bytes;
  if (device.engine().has_pointers()) {
    // A GPU's kernels count on buffers that begin on 16 bytes.
    alignment = device.is_gpu() ? 16 : itemsize(part_of(dtype));
    std::byte* lowest = static_cast<std::byte*>(start) + past;
    past = reinterpret_cast<std::intptr_t>(lowest) % alignment;
    start = lowest - past;
  }
  if (past < 0) fail(ErrorKind::buffer, operation, ": the elements begin before the buffer does");
  if (past % bytes != 0) {
    fail(ErrorKind::buffer, operation, ": the ", dtype, " elements are not aligned to ",
         std::min(bytes, alignment), " bytes; copy them first");
  }
  layout.offset += past / bytes;
  Storage* storage =
      device.engine().adopt(operation, start, size + past / bytes, to_shared_dtype(dtype));
  const bool writable = memory.writable && !may_repeat(layout);
  Array array(storage, std::move(layout), dtype,
              writable ? Mutability::writable : Mutability::read_only);
  device.engine().take_over(*storage, memory.stream);
  storage->get_or_create_extension().deleter = std::move(deleter);
  return array;
}

Array wrap(const ForeignMemory& memory, Device device, std::function<void()> deleter) {
  return wrap_for("wrap", memory, device, std::move(deleter));
}

Place share(const Array& x, std::intptr_t stream) {
  if (x.storage()->get_extension().host != nullptr && !x.device().engine().has_pointers())
    fail(ErrorKind::buffer,
         "share: a unified array has no cl_mem to lend; copy it, or use its host_view");
  void* handle = x.device().engine().share(*x.storage(), stream);
  if (x.storage()->dtype == bool_) x.storage()->dtype = to_shared_dtype(bool_);
  const int64_t offset = x.size() == 0 ? 0 : x.layout().offset * itemsize(x.dtype());
  // Some of DLPack's consumers ignore the offset, so it is used only where it must be.
  return x.device().engine().has_pointers() ? Place{static_cast<std::byte*>(handle) + offset}
                                            : Place{handle, offset};
}

Loan::Loan(const Array& x, const LoanTerms& terms)
    : original_(x), terms_(terms), lent_(suited(x, terms)) {
  const Place place = share(lent_, terms.stream);
  handle_ = place.handle;
  byte_offset_ = place.byte_offset;
}

Loan::~Loan() {
  try {
    give_back();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next read raises it again.
  }
}

void Loan::give_back() {
  if (!std::exchange(active_, false)) return;
  Engine& engine = lent_.device().engine();
  engine.unshare(*lent_.storage(), false);
  engine.take_over(*lent_.storage(), terms_.stream);
  if (lent_.storage()->get_extension().host != nullptr) engine.synchronize();
  if (terms_.writes && lent_.storage() != original_.storage()) assign(original_, lent_);
}

void* share_for_good(const Array& x) {
  if (!x.device().engine().has_pointers())
    fail(ErrorKind::buffer, "share_for_good: ", x.device().name(), " has no addresses");
  void* first = share(x, default_stream).handle;
  if (x.storage()->get_or_create_extension().shared_for_good.exchange(true))
    x.device().engine().unshare(*x.storage(), false);
  return first;
}

void begin_exclusive(const Array& x) { x.device().engine().begin_exclusive(x); }
void end_exclusive(const Array& x) { x.device().engine().end_exclusive(x); }

}  // namespace ndgpu
