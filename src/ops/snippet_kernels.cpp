// Maps, reductions and scans by users' snippets. They go on the tape as the built-in ones do.
#include "gpu/user_source.hpp"
#include "ndgpu/kernel.hpp"
#include "ops/compose.hpp"
#include "ops/user_code.hpp"

namespace ndgpu {

using namespace ops;
using gpu::Parameter;
using gpu::Variable;

class ElementwiseKernel::Definition {
 public:
  Definition(std::string_view in_params, std::string_view out_params, std::string_view operation,
             std::string_view name, std::string_view preamble)
      : name_(name),
        preamble_(gpu::clean_text(name, preamble)),
        operation_(gpu::clean_text(name, operation)),
        parameters_(gpu::read_parameters(name, in_params)),
        input_count_(parameters_.size()) {
    check_kernel_name(name);
    for (Parameter& it : gpu::read_parameters(name, out_params))
      parameters_.push_back(std::move(it));
    if (output_count() == 0 || parameters_.size() > most_parameters)
      fail(ErrorKind::value, name, ": needs an output, and at most ", most_parameters,
           " parameters");
    for (const Parameter& it : parameters_) {
      if (it.passing == gpu::Passing::value && (it.dtype || it.is_generic())) continue;
      fail(ErrorKind::type, name, ": the type of ", it.name,
           " must be a dtype's name, a C number type, or one capital letter");
    }
    has_index_ = gpu::tokenize(operation_).mentions("i") &&
                 !std::ranges::contains(parameters_, "i", &Parameter::name);
  }

  /// What one call settles.
  struct Call {
    Engine& engine;
    std::vector<DType> dtypes;
  };

  const std::string& name() const { return name_; }
  size_t output_count() const { return parameters_.size() - input_count_; }
  const std::string& output_name() const { return parameters_.back().name; }

  Call settle(std::span<const Operand> operands, bool takes_outputs) const {
    if (operands.size() != input_count_ &&
        (!takes_outputs || operands.size() != parameters_.size())) {
      fail(ErrorKind::type, name_, ": takes ", input_count_, " inputs",
           takes_outputs ? text_of(", or those and ", output_count(), " outputs") : "", ", not ",
           operands.size(), " arguments");
    }
    Call call{compiling_engine(name_, operands), {}};
    for (size_t i = 0; i < parameters_.size(); ++i) {
      const DType dtype = parameters_[i].dtype ? *parameters_[i].dtype : infer(i, operands, call);
      call.engine.check_dtype(dtype);
      call.dtypes.push_back(dtype);
      if (i >= operands.size()) continue;
      const Array* array = operands[i].array();
      if (i >= input_count_) {
        if (array == nullptr)
          fail(ErrorKind::type, name_, ": the output ", parameters_[i].name, " must be an array");
        check_output(name_, *array, dtype, Device(call.engine));
      } else if (array == nullptr) {
        check_argument(name_, parameters_[i].name, operands[i].scalar(), dtype);
      } else if (!casts_within_kind(array->dtype(), dtype)) {
        fail(ErrorKind::type, name_, ": ", parameters_[i].name, " takes ", dtype, ", not ",
             array->dtype(), "; use astype");
      }
    }
    return call;
  }

  Arrays map(const Call& call, std::span<const Operand> operands, std::optional<Dims> shape) {
    const bool given = operands.size() > input_count_;
    if (given) shape = operands.back().array()->shape();
    Arrays results = record(call, first_variables(call, parameters_.size()), input_count_, operands,
                            shape, operation_);
    for (size_t i = 0; given && i < results.size(); ++i) {
      const Array& out = *operands[input_count_ + i].array();
      assign(out, results[i]);
      results[i] = out;
    }
    return results;
  }

  std::vector<Variable> first_variables(const Call& call, size_t count) const {
    std::vector<Variable> variables(count);
    for (size_t i = 0; i < count; ++i) variables[i] = {parameters_[i].name, call.dtypes[i]};
    return variables;
  }

  /// For a reduction or a scan, whose operation is an expression.
  Array terms(const Call& call, std::span<const Operand> inputs) {
    const DType dtype = accumulator(call.dtypes.back());
    std::vector<Variable> variables = first_variables(call, input_count_);
    if (input_count_ == 1 && operation_ == variables[0].first && inputs[0].array() != nullptr)
      return as(as(*inputs[0].array(), call.dtypes[0]), dtype);
    variables.emplace_back("nd_term", dtype);
    return record(call, variables, input_count_, inputs, {}, "nd_term = " + operation_).front();
  }

  Array finish(const Call& call, const Array& total, const std::string& statements) {
    const std::vector<Variable> variables{{"a", total.dtype()},
                                          {output_name(), call.dtypes.back()}};
    return record(call, variables, 1, std::array{Operand(total)}, {}, statements, false).front();
  }

  SnippetCall fold(const Call& call, const std::string& expression, bool ordered) {
    return {snippet(call, "fold " + expression, expression, [&](const gpu::SnippetParts& parts) {
      return gpu::fold_snippet(parts, accumulator(call.dtypes.back()), expression, ordered);
    })};
  }

 private:
  /// The common dtype of the inputs that have this parameter's letter, or else of the outputs.
  DType infer(size_t parameter, std::span<const Operand> operands, const Call& call) const {
    const std::string& letter = parameters_[parameter].type;
    std::vector<Operand> alike;
    for (size_t i = 0; i < operands.size() && (i < input_count_ || alike.empty()); ++i) {
      if (parameters_[i].type == letter) alike.push_back(operands[i]);
    }
    if (alike.empty()) fail(ErrorKind::type, name_, ": no argument says what ", letter, " is");
    return ops::common_dtype(alike, Device(call.engine));
  }

  /// It is tried on the device first, so that a mistake is the error of the call that has it.
  template <class Make>
  std::shared_ptr<const Snippet> snippet(const Call& call, std::string key, std::string_view source,
                                         const Make& make) {
    append_key(key, &call.engine);
    append_key<DType>(key, call.dtypes);
    note_site();
    const std::lock_guard lock(mutex_);
    return snippets_.get(key, [&] {
      auto made =
          std::make_shared<const Snippet>(make({name_, preamble_, parameters_, call.dtypes}));
      compile_for_user(call.engine, {gpu::trial_source(*made, call.engine.gpu().gpu_info())}, name_,
                       source);
      return made;
    });
  }

  Dims shape_of(std::span<const Operand> operands, const std::optional<Dims>& given) const {
    Dims shape = given.value_or(Dims{});
    for (const Operand& it : operands) {
      if (it.array() == nullptr) continue;
      const auto common = common_shape(shape, it.array()->shape());
      if (!common || (given && *common != *given))
        fail(ErrorKind::value, name_, ": shapes ", shape, " and ", it.array()->shape(),
             " do not broadcast");
      shape = *common;
    }
    check_shape(name_, shape, complex128);
    return shape;
  }

  Arrays record(const Call& call, std::vector<Variable> variables, size_t first_output,
                std::span<const Operand> operands, const std::optional<Dims>& given,
                const std::string& statements, bool may_index = true) {
    const Device device(call.engine);
    const Dims shape = shape_of(operands, given);
    const size_t output_count = variables.size() - first_output;
    // Several outputs are one call only if they take the very same values.
    const bool shares = output_count > 1;
    Arrays inputs;
    inputs.reserve(operands.size() + 1);
    std::vector<Argument> arguments;
    std::vector<const Layout*> layouts;
    if ((has_index_ && may_index) || operands.empty()) {
      variables.emplace(variables.begin(), "i", int64);
      first_output += 1;
      arguments.push_back(
          argument_of(inputs.emplace_back(reshape(iota(Layout{shape, {}}.size(), device), shape))));
    }
    for (const Operand& it : operands) {
      const DType dtype = variables[arguments.size()].second;
      if (it.array() == nullptr && !shares) {
        arguments.push_back(argument_of(it.scalar(), dtype));
        continue;
      }
      inputs.push_back(broadcast_to(
          it.array() != nullptr ? *it.array() : asarray(it.scalar(), dtype, device), shape));
      arguments.push_back(argument_of(inputs.back()));
      layouts.push_back(&inputs.back().layout());
    }
    SnippetCall use{snippet(call, text_of(arguments.size(), statements), statements,
                            [&](const gpu::SnippetParts& parts) {
                              return gpu::map_snippet(parts, variables, first_output,
                                                      arguments.size(), statements);
                            })};
    const Layout layout =
        layouts.empty() ? c_layout(shape) : dense_layout(shape, axis_order(layouts));
    Arrays results;
    for (; use.output < static_cast<int>(output_count); ++use.output) {
      const DType dtype = variables[first_output + use.output].second;
      results.push_back(call.engine.record({Primitive::map, Op::snippet, dtype, &use}, arguments,
                                           Layout(layout), dtype, result_mutability(shape.size())));
    }
    return results;
  }

  static constexpr size_t most_parameters = 32;

  std::string name_;
  std::string preamble_;
  std::string operation_;
  std::vector<Parameter> parameters_;
  size_t input_count_;
  bool has_index_ = false;
  std::mutex mutex_;
  LruCache<std::shared_ptr<const Snippet>> snippets_{256};
};

ElementwiseKernel::ElementwiseKernel(std::string_view in_params, std::string_view out_params,
                                     std::string_view operation, std::string_view name,
                                     std::string_view preamble)
    : definition_(std::make_shared<Definition>(in_params, out_params, operation, name, preamble)) {}

Arrays ElementwiseKernel::call(std::span<const Operand> operands,
                               const std::optional<Dims>& shape) const {
  return definition_->map(definition_->settle(operands, true), operands, shape);
}

ReductionKernel::ReductionKernel(std::string_view in_params, std::string_view out_param,
                                 std::string_view map_expr, std::string_view reduce_expr,
                                 std::string_view post_map_expr, const Scalar& identity,
                                 std::string_view name, std::string_view preamble)
    : terms_(in_params, out_param, map_expr, name, preamble),
      reduce_expr_(gpu::clean_text(name, reduce_expr)),
      post_map_expr_(gpu::clean_text(name, post_map_expr)),
      identity_(identity) {
  if (terms_.definition_->output_count() != 1) fail(ErrorKind::value, name, ": needs one output");
}

Array ReductionKernel::call(std::span<const Operand> inputs, const Axes& axis,
                            bool keepdims) const {
  auto& it = *terms_.definition_;
  const auto call = it.settle(inputs, false);
  check_argument(it.name(), "the identity", identity_, call.dtypes.back());
  const SnippetCall combine = it.fold(call, reduce_expr_, false);
  const Array total = fold(it.name(), combine, identity_, it.terms(call, inputs), {axis, keepdims});
  return it.finish(call, total, post_map_expr_);
}

ScanKernel::ScanKernel(std::string_view in_params, std::string_view out_param,
                       std::string_view map_expr, std::string_view scan_expr,
                       const Scalar& identity, std::string_view name, std::string_view preamble)
    : terms_(in_params, out_param, map_expr, name, preamble),
      scan_expr_(gpu::clean_text(name, scan_expr)),
      identity_(identity) {
  if (terms_.definition_->output_count() != 1) fail(ErrorKind::value, name, ": needs one output");
}

Array ScanKernel::call(std::span<const Operand> inputs, int64_t axis) const {
  auto& it = *terms_.definition_;
  const auto call = it.settle(inputs, false);
  check_argument(it.name(), "the identity", identity_, call.dtypes.back());
  const Array terms = it.terms(call, inputs);
  const int along = checked_axis(it.name(), axis, terms.ndim());
  return as(scan(it.fold(call, scan_expr_, true), identity_, terms, along), call.dtypes.back());
}

}  // namespace ndgpu
