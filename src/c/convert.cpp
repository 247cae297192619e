// Between the C interface's types and the C++ ones, errors included.
#include "c/convert.hpp"

#include <cstdio>

namespace ndgpu::c {
namespace {

/// Of a fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 4096> last_error{};

ndgpu_status report(ErrorKind kind, const char* function, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s%s%s", function,
                *function == '\0' ? "" : ": ", message);
  return static_cast<ndgpu_status>(static_cast<int>(kind) + 1);
}

}  // namespace

ndgpu_status report_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(error.kind(), "", error.what());
  } catch (const BadArgument& error) {
    return report(ErrorKind::value, function, error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorKind::memory, function, "out of host memory");
  } catch (const std::exception& error) {
    return report(ErrorKind::device, function, error.what());
  }
}

MaybeDType to_maybe_dtype(ndgpu_dtype dtype) {
  return dtype == NDGPU_INFER ? MaybeDType() : to_dtype(dtype);
}

DType to_dtype(ndgpu_dtype dtype) {
  const int number = static_cast<int>(dtype) - 1;
  if (number < 0 || number >= dtype_count)
    throw BadArgument{"the dtype is not one from NDGPU_BOOL to NDGPU_COMPLEX128"};
  return static_cast<DType>(number);
}

Scalar to_scalar(const ndgpu_operand& operand) {
  switch (operand.kind) {
    case NDGPU_OPERAND_BOOL: return operand.integer != 0;
    case NDGPU_OPERAND_INT: return operand.integer;
    case NDGPU_OPERAND_UINT: return static_cast<std::uint64_t>(operand.integer);
    case NDGPU_OPERAND_FLOAT: return operand.real;
    case NDGPU_OPERAND_COMPLEX: return std::complex(operand.real, operand.imag);
    case NDGPU_OPERAND_ARRAY: throw BadArgument{"an operand is an array where a number is needed"};
    default:
      throw BadArgument{"an operand is missing; make one with ndgpu_of, ndgpu_int or their like"};
  }
}

Arrays to_arrays(ndgpu_array* const* handles, int count) {
  Arrays arrays;
  for (const ndgpu_array* handle : to_span(handles, count)) arrays.push_back(to_array(handle));
  return arrays;
}

void hand_over(const Arrays& arrays, ndgpu_array** results, int capacity, int& count) {
  count = static_cast<int>(arrays.size());
  if (count > capacity)
    throw BadArgument(text_of("there are ", count, " results, and room for ", capacity));
  std::vector<std::unique_ptr<ndgpu_array>> handles;
  handles.reserve(arrays.size());
  for (const Array& it : arrays) handles.push_back(std::make_unique<ndgpu_array>(ndgpu_array{it}));
  for (int i = 0; i < count; ++i) (&required(results))[i] = handles[i].release();
}

Generator to_generator(ndgpu_generator* state) {
  static_assert(sizeof(Generator::State) == sizeof *state);
  return Generator(std::shared_ptr<Generator::State>(
      std::shared_ptr<void>(), reinterpret_cast<Generator::State*>(&required(state))));
}

const char* keep(std::string text) {
  thread_local std::string kept;
  kept = std::move(text);
  return kept.c_str();
}

Arrays call(ndgpu_function function, void* context, int result_count, const Arrays& arrays) {
  std::vector<ndgpu_array> handles;
  handles.reserve(arrays.size());
  std::vector<ndgpu_array*> arguments;
  for (const Array& it : arrays) arguments.push_back(&handles.emplace_back(ndgpu_array{it}));
  std::vector<ndgpu_array*> results(result_count);
  const ndgpu_status status =
      function(context, arguments.data(), static_cast<int>(arguments.size()), results.data());
  const std::vector<std::unique_ptr<ndgpu_array>> owned(results.begin(), results.end());
  if (status == NDGPU_OK) return to_arrays(results.data(), result_count);
  throw Error(to_member(status - 1, ErrorKind::check), ndgpu_last_error());
}

}  // namespace ndgpu::c

const char* ndgpu_last_error() { return ndgpu::c::last_error.data(); }
