// Recording one elementwise entry.
#include "ops/map.hpp"

#include "core/error.hpp"
#include "core/layout.hpp"
#include "ir/signature.hpp"
#include "ops/typing.hpp"

namespace ndgpu::ops {
namespace {

/// The layout of the first array among `arguments`, if all have its shape and it alone settles that
/// a result is in C order. Nearly every operation is like this.
const Layout* plain_model(std::span<const Argument> arguments) {
  const Layout* first = nullptr;
  for (const Argument& it : arguments) {
    if (it.view == nullptr) continue;
    if (first == nullptr) {
      first = it.view;
    } else if (it.view->shape != first->shape) {
      return nullptr;
    }
  }
  if (first == nullptr) return nullptr;
  int64_t outer = very_large / itemsize(complex128);
  if (first->size() > outer) return nullptr;
  for (const int64_t stride : first->strides) {
    if (stride <= 0 || stride > outer) return nullptr;
    outer = stride;
  }
  return first;
}

/// An entry's inputs, with their views stretched to one shape.
class Inputs {
 public:
  Inputs(std::string_view name, std::span<Argument> arguments)
      : name_(name), arguments_(arguments) {}

  /// The layout of a new result. The operands are stretched to its shape.
  Layout result_layout(DType dtype) {
    const auto first = std::ranges::find_if(arguments_, &Argument::view);
    if (first == arguments_.end()) return {};
    Dims shape = first->view->shape;
    for (const Argument& it : arguments_) {
      if (it.view == nullptr || it.view->shape == shape) continue;
      auto common = common_shape(shape, it.view->shape);
      if (!common)
        fail(ErrorKind::value, name_, ": shapes ", shape, " and ", it.view->shape,
             " do not broadcast");
      shape = std::move(*common);
    }
    check_shape(name_, shape, dtype);
    stretch(shape);
    std::array<const Layout*, max_inputs> layouts{};
    size_t count = 0;
    for (const Argument& it : arguments_) {
      if (it.view != nullptr) layouts[count++] = it.view;
    }
    return dense_layout(shape, axis_order({layouts.data(), count}));
  }

  void stretch(const Dims& shape) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Layout* view = arguments_[i].view;
      if (view == nullptr || view->shape == shape) continue;
      stretched_[i] = stretched(*view, shape);
      if (!stretched_[i]) {
        fail(ErrorKind::value, name_, ": shape ", view->shape,
             " does not broadcast to the output's, ", shape);
      }
      arguments_[i].view = &*stretched_[i];
    }
  }

  /// Whether writing `out` could change an input's element before it is read.
  bool overlap(const Array& out) const {
    return std::ranges::any_of(arguments_, [&](const Argument& it) {
      if (it.storage != out.storage())
        return it.storage != nullptr && it.storage->may_alias(*out.storage());
      return it.dtype != out.dtype() ||
             (!same_elements(*it.view, out.layout()) && may_overlap(*it.view, out.layout()));
    });
  }

 private:
  std::string_view name_;
  std::span<Argument> arguments_;
  std::array<std::optional<Layout>, max_inputs> stretched_;
};

[[gnu::noinline]] Array record_new(std::string_view name, Engine& engine, const Action& action,
                                   std::span<Argument> arguments, DType result) {
  Inputs inputs(name, arguments);
  Layout layout = inputs.result_layout(result);
  const Mutability mutability = result_mutability(layout.rank());
  return engine.record(action, arguments, std::move(layout), result, mutability);
}

[[gnu::noinline]] void record_into(std::string_view name, Engine& engine, Action action,
                                   std::span<Argument> arguments, const Array& out) {
  Inputs inputs(name, arguments);
  inputs.stretch(out.shape());
  engine.index_checks().validate_inputs(arguments);
  if (out.size() != 0 && inputs.overlap(out)) {
    const Array whole = engine.record(action, arguments, dense_like(out.layout()), out.dtype(),
                                      Mutability::writable);
    engine.record_into({.dtype = out.dtype(), .is_update = true}, std::array{argument_of(whole)},
                       out);
  } else {
    action.is_update = true;
    engine.record_into(action, arguments, out);
  }
}

}  // namespace

void check_output(std::string_view name, const Array& out, DType result, Device device) {
  if (out.mutability() == Mutability::read_only) {
    fail(ErrorKind::value, name, ": the output is a read-only view; write to a copy()");
  }
  if (out.mutability() == Mutability::value) {
    fail(ErrorKind::type, name,
         ": the output is an immutable 0-d value; write to a copy() made by asarray");
  }
  if (out.storage()->engine != &device.engine()) {
    fail(ErrorKind::value, name, ": the operands are on ", device.name(), " and the output is on ",
         out.device().name(), "; move one with to_device");
  }
  if (!casts_within_kind(result, out.dtype())) {
    fail(ErrorKind::type, name, ": cannot cast the ", result, " result to the output's ",
         out.dtype(), " by the 'same_kind' rule; use astype");
  }
}

Array record_map(std::string_view name, Device device, Op op, DType dtype,
                 std::span<const Operand> operands, const Array* out) {
  Engine& engine = device.engine();
  const Action action{Primitive::map, op, dtype};
  const DType result = result_of(op, dtype);
  std::array<Argument, max_inputs> room;
  const std::span arguments(room.data(), operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const Array* array = operands[i].array()) {
      room[i] = argument_of(*array);
      continue;
    }
    const DType target = op == Op::where && i == 0 ? bool_ : dtype;
    if (!is_inexact(target)) check_storable(name, operands[i].scalar(), target);
    room[i] = argument_of(operands[i].scalar(), target);
  }
  if (out != nullptr) {
    check_output(name, *out, result, device);
    record_into(name, engine, action, arguments, *out);
    return *out;
  }
  const Layout* model = plain_model(arguments);
  if (model == nullptr) return record_new(name, engine, action, arguments, result);
  const Mutability mutability = result_mutability(model->rank());
  if (is_c_layout(*model))
    return engine.record(action, arguments, Layout(*model), result, mutability, model);
  return engine.record(action, arguments, c_layout(model->shape), result, mutability);
}

void fill_in(const Array& part, const Operand& source) {
  const Array* array = source.array();
  const Layout view = array != nullptr ? broadcast_to(*array, part.shape()).layout() : Layout{};
  part.device().engine().record_into(
      {Primitive::map, Op::copy, part.dtype()},
      std::array{array != nullptr ? argument_of(*array, view)
                                  : argument_of(source.scalar(), part.dtype())},
      part);
}

Array record_copy(const Array& x, Layout layout, DType dtype, Mutability mutability) {
  return x.device().engine().record({Primitive::map, Op::copy, dtype}, std::array{argument_of(x)},
                                    std::move(layout), dtype, mutability);
}

}  // namespace ndgpu::ops
