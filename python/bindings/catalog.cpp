// The functions of the catalogue. Each kind of parameter has a type here that says what Python
// passes, and converts it.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <format>
#include <forward_list>

#include "convert.hpp"

namespace ndgpu::python {
namespace {

/// Functions that the package wraps or files elsewhere. Here their names start with an underscore.
constexpr std::string_view inner_names[] = {"array_split",
                                            "as_strided",
                                            "atleast_1d",
                                            "atleast_2d",
                                            "atleast_3d",
                                            "average",
                                            "betainc",
                                            "broadcast_arrays",
                                            "cross",
                                            "erase",
                                            "gradient",
                                            "histogram2d",
                                            "log_softmax",
                                            "logsumexp",
                                            "meshgrid",
                                            "pad",
                                            "polygamma",
                                            "select",
                                            "sliding_window_view",
                                            "softmax",
                                            "split",
                                            "tensordot",
                                            "ufunc_accumulate",
                                            "ufunc_outer",
                                            "ufunc_reduce",
                                            "unique",
                                            "view_as",
                                            "indices",
                                            "einsum",
                                            "einsum_path",
                                            "insert",
                                            "nan_to_num",
                                            "linspace_between",
                                            "riemann_zeta",
                                            "unwrap",
                                            "unwrap_integers"};

constexpr std::string_view inner_modules[] = {"fft_", "linalg_", "random_", "signal_"};

/// Functions whose `dtype` defaults to the common dtype of their array and their `out`.
constexpr std::string_view accumulating_names[] = {
    "cumprod",   "cumsum",           "cumulative_prod", "cumulative_sum", "nancumprod",
    "nancumsum", "nanmean",          "nanprod",         "nansum",         "ptp",
    "trace",     "ufunc_accumulate", "ufunc_reduce"};

/// How a function's arguments depend on one another.
struct Conversions {
  /// The first array must be an ndgpu array, since a write to a copy would be lost.
  bool writes_array = false;
  /// A list of values is converted straight to its dtype, so that large integers stay exact.
  bool stores_values = false;
  bool accumulates = false;
  /// It accumulates but has no `dtype`, so its array is cast to that default.
  bool casts_array = false;
  /// Python's scalars in a list of choices take the dtype of the other choices.
  bool has_weak_choices = false;
};

/// What one call's conversions share.
class Call {
 public:
  Call(std::string_view name, Conversions conversions, const Array* out)
      : name_(name), conversions_(conversions), out_(out) {}

  /// Lists and NumPy arrays go to the device of the first array among the arguments.
  template <class T>
  void notice(const T& argument) {
    if constexpr (std::same_as<T, ArrayLike> || std::same_as<T, ArraysLike>) {
      if (!device_) device_ = device_in(argument);
    }
  }

  Array array(nb::handle object, MaybeDType dtype = {}) {
    const bool is_ndgpu_array = as_array(object) != nullptr;
    if (conversions_.writes_array && !first_dtype_ && !is_ndgpu_array) {
      throw Error(ErrorKind::type, std::format("{}: the destination must be an ndgpu array, not {}",
                                               name_, nb::inst_name(object).c_str()));
    }
    Array converted = is_ndgpu_array ? to_array(object) : to_array(object, dtype, device_);
    if (!first_dtype_) first_dtype_ = converted.dtype();
    if (conversions_.casts_array && out_ != nullptr) return converted.astype(*get_default_dtype());
    return converted;
  }
  Array indices(nb::handle object) const { return to_indices(object, device_); }

  Operand operand(nb::handle object) {
    if (const auto scalar = as_scalar(object)) return *scalar;
    return kept_.emplace_front(
        array(object, conversions_.stores_values ? first_dtype_ : MaybeDType()));
  }

  Arrays convert_arrays(nb::handle list) {
    Arrays converted;
    std::vector<std::pair<std::size_t, Scalar>> weak;
    for (const nb::handle it : list) {
      if (conversions_.has_weak_choices && as_array(it) == nullptr) {
        if (const auto scalar = as_scalar(it); scalar && !scalar->dtype())
          weak.emplace_back(converted.size(), *scalar);
      }
      converted.push_back(array(it));
    }
    if (weak.empty() || weak.size() == converted.size()) return converted;
    std::vector<Operand> operands(converted.begin(), converted.end());
    for (const auto& [index, scalar] : weak) operands[index] = scalar;
    const DType dtype = result_type(operands);
    // These two are the defaults of floats anyway, and a device may lack them.
    if (dtype == float64 || dtype == complex128) return converted;
    for (const auto& [index, scalar] : weak) converted[index] = asarray(scalar, dtype, device_);
    return converted;
  }

  MaybeDType get_default_dtype() const {
    if (!conversions_.accumulates || out_ == nullptr) return {};
    const DType common = promote_types(*first_dtype_, out_->dtype());
    return common != float64 || out_->device().has_float64() ? common : out_->dtype();
  }

  /// NumPy has `out` in positions where these functions have `keepdims` or `dtype`.
  void reject_positional_output(nb::handle object) const {
    const Array* array = as_array(object);
    if (array == nullptr || array->mutability() == Mutability::value) return;
    throw Error(
        ErrorKind::type,
        std::format("{}: an array is neither a flag nor a dtype; pass an output as out=", name_));
  }

 private:
  std::string_view name_;
  Conversions conversions_;
  const Array* out_;
  MaybeDType first_dtype_;
  MaybeDevice device_;
  std::forward_list<Array> kept_;
};

template <class Python, auto function>
struct Kind {
  using Given = Python;
  static decltype(auto) convert(Call& call, const Given& given) { return function(call, given); }
};

template <class T>
struct Plain {
  using Given = T;
  static T convert(Call& /*call*/, T given) { return given; }
};

Array one_array(Call& call, nb::handle it) { return call.array(it); }
Array indices(Call& call, nb::handle it) { return call.indices(it); }
MaybeArray maybe_array(Call& call, nb::handle it) {
  return it.is_none() ? MaybeArray() : call.array(it);
}
MaybeArray maybe_host_array(Call& /*call*/, nb::handle it) {
  return it.is_none() ? MaybeArray() : to_array(it, {}, "cpu");
}
Operand value(Call& call, nb::handle it) { return call.operand(it); }
MaybeOperand maybe_value(Call& call, nb::handle it) {
  return it.is_none() ? MaybeOperand() : call.operand(it);
}
std::int64_t integer(Call& /*call*/, nb::handle it) { return to_integer(it, PyExc_OverflowError); }
MaybeInt maybe_integer(Call& call, nb::handle it) {
  return it.is_none() ? MaybeInt() : integer(call, it);
}
bool truth(Call& call, nb::handle it) {
  call.reject_positional_output(it);
  return static_cast<bool>(nb::bool_(it));
}
std::string_view text(Call& /*call*/, std::optional<std::string_view> it) {
  return it.value_or("");
}
Dims dims(Call& /*call*/, nb::handle it) { return to_dims(it); }
Axes axes(Call& /*call*/, nb::handle it) { return to_axes(it); }
MaybeDType dtype(Call& call, nb::handle it) {
  call.reject_positional_output(it);
  return it.is_none() ? call.get_default_dtype() : to_dtype(it);
}
MaybeDevice device(Call& /*call*/, nb::handle it) { return to_device(it); }

Arrays arrays(Call& call, nb::handle list) { return call.convert_arrays(list); }

using ArrayKind = Kind<ArrayLike, one_array>;
using IndicesKind = Kind<ArrayLike, indices>;
using MaybeArrayKind = Kind<ArrayLike, maybe_array>;
using MaybeHostArrayKind = Kind<ArrayLike, maybe_host_array>;
using ArraysKind = Kind<ArraysLike, arrays>;
using ValueKind = Kind<ArrayLike, value>;
using MaybeValueKind = Kind<ArrayLike, maybe_value>;
using IntKind = Kind<IntLike, integer>;
using MaybeIntKind = Kind<MaybeIntLike, maybe_integer>;
using RealKind = Plain<double>;
using BoolKind = Kind<BoolLike, truth>;
using TextKind = Kind<std::optional<std::string_view>, text>;
using DimsKind = Kind<DimsLike, dims>;
using AxesKind = Kind<AxesLike, axes>;
using DTypeKind = Kind<DTypeLike, dtype>;
using DeviceKind = Kind<DeviceLike, device>;
using GeneratorKind = Plain<Generator&>;

/// As `deliver_copy`, but an integer result wraps into any integer output, as NumPy's totals and
/// indices do.
ArrayObject deliver_result(std::string_view name, const Array& result, nb::handle out) {
  const Array* target = to_out(out);
  if (target == nullptr) return make_object([&] { return result; });
  const ndgpu::Kind kind = kind_of(result.dtype());
  const bool wraps = kind == ndgpu::Kind::signed_integer &&
                     kind_of(target->dtype()) == ndgpu::Kind::unsigned_integer;
  if (!wraps && kind > kind_of(target->dtype())) {
    throw Error(ErrorKind::type,
                std::format("{}: cannot cast the {} result to the output's {} by the 'same_kind' "
                            "rule; use astype",
                            name, name_of(result.dtype()), name_of(target->dtype())));
  }
  return deliver_copy(std::string(name), wraps ? result.astype(target->dtype()) : result, out);
}

template <class... Kinds>
struct Signature {
  /// Any of these functions may wait for the device, so they run without Python's lock.
  template <class Function>
  static auto invoke(Function function, Call call, const typename Kinds::Given&... given) {
    (call.notice(given), ...);
    const std::tuple<decltype(Kinds::convert(call, given))...> converted{
        Kinds::convert(call, given)...};
    const Released released;
    return std::apply(function, converted);
  }

  template <class Result, class... Parameters, class... Names>
  static void bind(nb::module_& module, std::string_view name, Result (*function)(Parameters...),
                   const Names&... names) {
    const auto is_in = [&](std::string_view prefix) { return name.starts_with(prefix); };
    const bool is_inner =
        std::ranges::any_of(inner_modules, is_in) || std::ranges::contains(inner_names, name);
    const std::string attribute = std::string(is_inner ? "_" : "").append(name);
    const Conversions conversions{.writes_array = std::is_void_v<Result>,
                                  .stores_values = std::is_void_v<Result> || name == "insert",
                                  .accumulates = std::ranges::contains(accumulating_names, name),
                                  .casts_array = name == "ptp",
                                  .has_weak_choices = name == "choose" || name == "select"};
    if constexpr (std::same_as<Result, Array>) {
      const auto call = [function, name, conversions](const typename Kinds::Given&... given,
                                                      const ArrayObject& out) {
        return deliver_result(name, invoke(function, {name, conversions, to_out(out)}, given...),
                              out);
      };
      module.def(attribute.c_str(), call, names..., nb::kw_only(), "out"_a = nb::none());
    } else {
      const auto call = [function, name, conversions](const typename Kinds::Given&... given) {
        if constexpr (std::same_as<Result, Arrays>) {
          return from_arrays(invoke(function, {name, conversions, nullptr}, given...));
        } else {
          return invoke(function, {name, conversions, nullptr}, given...);
        }
      };
      module.def(attribute.c_str(), call, names...);
    }
  }
};

/// Every default has the same type, so that functions of one signature share their code.
template <class T>
nb::object default_of(const T& value) {
  return nb::cast(value);
}

}  // namespace

void bind_catalog(nb::module_& module) {
#define NDGPU_NONE nb::none()
#define NDGPU_KIND(kind, ...) kind##Kind
#define NDGPU_REQUIRED(kind, name) nb::arg(#name).none()
#define NDGPU_OPTIONAL(kind, name, value) nb::arg(#name).none() = default_of(value)
#define NDGPU_TYPE(kind, ...) NDGPU_CPP_##kind
#define NDGPU_FUNCTION(Result, name, ...)                                                        \
  Signature<NDGPU_EACH(NDGPU_KIND, __VA_ARGS__)>::bind(                                          \
      module, #name, static_cast<Result (*)(NDGPU_EACH(NDGPU_TYPE, __VA_ARGS__))>(&ndgpu::name), \
      NDGPU_PARAMETERS(__VA_ARGS__));
#include "ndgpu/catalog.h"

  nb::class_<Generator>(module, "Philox", "The stream of bits behind a `Generator`.")
      .def(nb::init<std::optional<std::uint64_t>>(), "seed"_a = nb::none())
      .def(nb::init<std::uint64_t, std::uint64_t, std::uint64_t>(), "key"_a, "counter"_a,
           "children"_a)
      .def("spawn", &Generator::spawn)
      .def("_become", [](Generator& self, const Generator& other) { self = other; })
      .def_prop_ro("key", &Generator::key)
      .def_prop_ro("counter", &Generator::counter)
      .def_prop_ro("children", &Generator::children)
      .def("__getstate__",
           [](const Generator& it) { return std::tuple(it.key(), it.counter(), it.children()); })
      .def("__setstate__",
           [](Generator* self,
              const std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>& state) {
             new (self) Generator(std::make_from_tuple<Generator>(state));
           });
}

}  // namespace ndgpu::python
