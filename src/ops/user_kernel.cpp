// Checks a launch of a user's kernel against its signature, and makes it.
#include <cstring>

#include "gpu/user_source.hpp"
#include "ndgpu/kernel.hpp"
#include "ops/compose.hpp"
#include "ops/kernel_definition.hpp"
#include "ops/launch_shape.hpp"
#include "runtime/checker.hpp"

namespace ndgpu {
namespace {

using namespace ops;
using gpu::Parameter;
using gpu::Passing;

/// A launch whose buffers and draws are still to be filled in.
class BoundLaunch {
 public:
  std::shared_ptr<GpuFunction> function;
  LaunchShape shape;

  explicit BoundLaunch(size_t parameters) {
    pieces_.reserve(2 * parameters + 1);
    bytes_.reserve(16 * parameters);
  }

  template <class T>
  void add_bytes(std::span<const T> values) {
    pieces_.push_back({Source::bytes, bytes_.size(), values.size_bytes()});
    append_key(bytes_, values);
  }
  void add_buffer(size_t use, int64_t byte_offset) {
    pieces_.push_back({Source::buffer, use, static_cast<size_t>(byte_offset)});
  }
  void add_draw(size_t first_scalar) { pieces_.push_back({Source::draw, first_scalar}); }
  void add_group_memory(int64_t bytes) {
    pieces_.push_back({Source::group_memory, 0, static_cast<size_t>(bytes)});
  }

  void operator()(std::span<void* const> handles, std::span<const ElementBits> scalars) const {
    thread_local std::vector<LaunchArgument> arguments;
    thread_local std::vector<ElementBits> filled;
    arguments.clear();
    filled.resize(pieces_.size());
    for (const auto& [source, place, size] : pieces_) {
      ElementBits& room = filled[arguments.size()];
      if (source == Source::buffer) room[0] = std::bit_cast<uint64_t>(handles[place]) + size;
      if (source == Source::draw) room = {scalars[place][0], scalars[place + 1][0]};
      arguments.push_back(source == Source::bytes    ? LaunchArgument{&bytes_[place], size}
                          : source == Source::buffer ? LaunchArgument{&room, sizeof(void*)}
                          : source == Source::draw   ? LaunchArgument{&room, sizeof room}
                                                     : LaunchArgument{nullptr, size});
    }
    function->launch(shape, arguments);
  }

 private:
  enum class Source : std::uint8_t { bytes, buffer, draw, group_memory };
  struct Piece {
    Source source;
    size_t place = 0;
    size_t size = 0;
  };
  std::vector<Piece> pieces_;
  std::string bytes_;
};

/// Fits one call's arguments to a kernel.
class Fitter {
 public:
  explicit Fitter(KernelDefinition& kernel) : kernel_(kernel), language_(kernel.language()) {}

  Engine& check(std::span<const KernelArgument> arguments, std::vector<DType>& dtypes) const {
    if (arguments.size() != parameters().size())
      fail(ErrorKind::type, name(), ": takes ", parameters().size(), " arguments, not ",
           arguments.size());
    thread_local std::vector<Operand> operands;
    operands.assign(arguments.begin(), arguments.end());
    Engine& engine = compiling_engine(name(), operands);
    dtypes.resize(arguments.size());
    for (size_t i = 0; i < dtypes.size(); ++i) dtypes[i] = checked_dtype(i, arguments, engine);
    return engine;
  }

  std::optional<LaunchShape> launch(std::span<const KernelArgument> arguments, const Launch& how,
                                    const Array* report) const {
    std::vector<DType> dtypes;
    Engine& engine = check(arguments, dtypes);
    note_site();
    BoundLaunch bound(arguments.size());
    const auto variant = kernel_.variant(engine, dtypes, report != nullptr);
    bound.function = variant.function;
    std::vector<Use> uses;
    uses.reserve(arguments.size());
    std::vector<ElementBits> draws;
    const int64_t group_bytes = bind(bound, arguments, dtypes, uses, engine);
    if (report != nullptr) {
      bound.add_buffer(uses.size(), 0);
      uses.push_back({report->storage(), true});
    }
    const auto first = std::ranges::find_if(arguments, &Operand::array);
    const auto shape = launch_shape(
        {name(), *bound.function, engine.gpu(), group_bytes + checked_shared_bytes(how),
         variant.usual_block, kernel_.folds_groups() ? gpu::largest_folding_group : very_large},
        how, first != arguments.end() ? std::optional(first->array()->size()) : std::nullopt);
    if (!shape) return {};
    bound.shape = *shape;
    for (const KernelArgument& it : arguments) {
      if (it.generator() == nullptr) continue;
      for (const ElementBits& bits : engine.draw(*it.generator(), 1)) draws.push_back(bits);
    }
    engine.launch(name(), std::move(bound), uses, draws);
    return shape;
  }

 private:
  const std::string& name() const { return kernel_.name(); }
  const std::vector<Parameter>& parameters() const { return kernel_.parameters(); }
  bool is_portable() const { return kernel_.is_portable(); }
  template <class... Parts>
  [[noreturn]] void refuse(ErrorKind kind, const Parameter& it, const Parts&... parts) const {
    fail(kind, name(), ": ", it.name, ' ', parts...);
  }

  int64_t checked_shared_bytes(const Launch& how) const {
    if (how.shared_bytes < 0 ||
        (how.shared_bytes != 0 && language_ != Language::cuda && language_ != Language::ptx)) {
      fail(ErrorKind::value, name(),
           ": shared_bytes is a count for CUDA C++ and PTX; other languages take a LOCAL pointer");
    }
    return std::min(how.shared_bytes, very_large);
  }

  /// That of the first array with this letter, or else the common one of the numbers.
  DType infer(const std::string& letter, std::span<const KernelArgument> arguments,
              Engine& engine) const {
    std::vector<Operand> numbers;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (parameters()[i].type != letter || parameters()[i].passing == Passing::local) continue;
      if (const Array* array = arguments[i].array()) return array->dtype();
      numbers.push_back(arguments[i]);
    }
    if (numbers.empty()) fail(ErrorKind::type, name(), ": no argument says what ", letter, " is");
    return common_dtype(numbers, Device(engine));
  }

  DType checked_dtype(size_t position, std::span<const KernelArgument> arguments,
                      Engine& engine) const {
    const Parameter& it = parameters()[position];
    const KernelArgument& given = arguments[position];
    const Array* array = given.array();
    if ((it.passing == Passing::generator) != (given.generator() != nullptr))
      refuse(ErrorKind::type, it,
             given.generator() != nullptr ? "does not take a generator" : "takes a generator");
    if (it.passing == Passing::generator) return uint64;
    if (it.passing == Passing::word)
      return array == nullptr && given.scalar().real() < 0 ? int64 : uint64;
    if (it.takes_array() != (array != nullptr))
      refuse(ErrorKind::type, it,
             array != nullptr ? "takes a number, not an array; use item()"
                              : "takes an array, not a number");
    const DType dtype = it.dtype        ? *it.dtype
                        : is_portable() ? infer(it.type, arguments, engine)
                                        : array->dtype();
    engine.check_dtype(dtype);
    if (array == nullptr) return dtype;
    if (array->dtype() != dtype)
      refuse(ErrorKind::type, it, "takes ", dtype, ", not ", array->dtype(), "; use astype");
    if (!it.constant && array->mutability() != Mutability::writable)
      refuse(ErrorKind::value, it, "is not const, and the array is read-only");
    if (it.passing == Passing::strided && array->ndim() != it.rank)
      refuse(ErrorKind::value, it, "takes ", it.rank, " axes, not shape ", array->shape());
    return dtype;
  }

  /// Returns the bytes of group memory that the arguments ask for.
  int64_t bind(BoundLaunch& bound, std::span<const KernelArgument> arguments,
               std::span<const DType> dtypes, std::vector<Use>& uses, const Engine& engine) const {
    int64_t group_bytes = 0;
    size_t draws = 0;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Parameter& it = parameters()[i];
      const Scalar& number = arguments[i].scalar();
      if (const Array* array = arguments[i].array()) {
        bind_array(bound, it, *array, uses);
      } else if (it.passing == Passing::generator) {
        bound.add_draw(2 * draws++);
      } else if (it.passing == Passing::local) {
        check_argument(name(), it.name, number, uint32);
        const int64_t bytes =
            round_up(std::max<int64_t>(number.as<int64_t>(), 1) * itemsize(dtypes[i]), 16);
        if (is_portable()) {
          bound.add_bytes<int64_t>(std::array{group_bytes / 16, number.as<int64_t>()});
        } else {
          bound.add_group_memory(bytes);
        }
        group_bytes += bytes;
      } else {
        check_argument(name(), it.name, number,
                       language_ == Language::ptx ? ptx_dtype(number, dtypes[i]) : dtypes[i]);
        const ElementBits bits = encode(number, dtypes[i]);
        bound.add_bytes(std::span(reinterpret_cast<const char*>(bits.data()), itemsize(dtypes[i])));
      }
    }
    if (is_portable() && group_bytes != 0 && !engine.has_pointers())
      bound.add_group_memory(group_bytes);
    return group_bytes;
  }

  /// PTX declares most integers as unsigned, whatever they are.
  static DType ptx_dtype(const Scalar& number, DType declared) {
    if (!is_integer(declared)) return declared;
    constexpr DType by_size[][2] = {
        {uint8, int8}, {uint16, int16}, {uint32, int32}, {uint64, int64}};
    return by_size[log2_of(itemsize(declared))][number.real() < 0 ? 1 : 0];
  }

  void bind_array(BoundLaunch& bound, const Parameter& it, const Array& array,
                  std::vector<Use>& uses) const {
    const Layout& layout = array.layout();
    const int64_t offset = array.size() == 0 ? 0 : layout.offset;
    if (it.passing != Passing::strided && !array.is_contiguous()) {
      refuse(ErrorKind::value, it, "takes contiguous elements, not shape ", layout.shape,
             " with strides ", layout.strides, "; copy them",
             is_portable() ? ", or declare it as an ARRAY" : "");
    }
    if (language_ == Language::opencl && offset != 0)
      refuse(
          ErrorKind::value, it,
          "cannot start inside a buffer in OpenCL C; copy the view, or use the portable dialect");
    bound.add_buffer(uses.size(), is_portable() ? 0 : offset * itemsize(array.dtype()));
    uses.push_back({array.storage(), !it.constant && array.mutability() == Mutability::writable,
                    array.nbytes()});
    if (!is_portable()) return;
    std::array<int64_t, 2 + 2 * max_rank> view;
    view[0] = offset;
    view[1] = array.size();
    std::copy_n(layout.strides.begin(), it.rank,
                std::copy_n(layout.shape.begin(), it.rank, &view[2]));
    bound.add_bytes(std::span<const int64_t>(view).first(2 + 2 * it.rank));
  }

  KernelDefinition& kernel_;
  Language language_;
};

}  // namespace

Engine& check_arguments(KernelDefinition& kernel, std::span<const KernelArgument> arguments) {
  std::vector<DType> dtypes;
  return Fitter(kernel).check(arguments, dtypes);
}

std::optional<LaunchShape> launch_kernel(KernelDefinition& kernel,
                                         std::span<const KernelArgument> arguments,
                                         const Launch& how, const Array* report) {
  return Fitter(kernel).launch(arguments, how, report);
}

Kernel::Kernel(std::string_view source, std::string_view name, Language language,
               std::vector<std::string> options)
    : definition_(std::make_shared<KernelDefinition>(source, name, language, std::move(options))) {}

const std::string& Kernel::name() const { return definition_->name(); }

void Kernel::launch(std::span<const KernelArgument> arguments, const Launch& launch) const {
  if (const auto checks = checker()) return checks->launch(*definition_, arguments, launch);
  launch_kernel(*definition_, arguments, launch);
}

}  // namespace ndgpu
