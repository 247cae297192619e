// Copies a launch's arguments to the host, and runs the kernel on copies of those between guard
// zones.
#include "inspect/host_launch.hpp"

#include <cstdio>
#include <list>

#include "ndgpu/stream.hpp"
#include "ops/compose.hpp"

namespace ndgpu {
namespace {

constexpr int64_t guard = 1 << 16;
/// Unlike poison, it is not what a kernel stores by copying -1 or a NaN.
constexpr char guard_byte = '\xfb';

}  // namespace

HostLaunch copy_launch(std::span<const KernelArgument> arguments, const Launch& how,
                       Arrays& spans) {
  HostLaunch launch{.how = how};
  std::vector<const Array*> owners;
  std::vector<std::array<int64_t, 2>> ends;
  for (const KernelArgument& it : arguments) {
    const Array* array = it.array();
    if (it.generator() != nullptr) launch.arguments.emplace_back(*it.generator()->state());
    if (it.generator() == nullptr && array == nullptr) launch.arguments.emplace_back(it.scalar());
    if (array == nullptr) continue;
    const size_t memory =
        std::ranges::find(owners, array->storage(), &Array::storage) - owners.begin();
    if (memory == owners.size()) {
      owners.push_back(array);
      ends.push_back({very_large, 0});
    }
    launch.arguments.emplace_back(HostLaunch::View{memory, array->dtype(), array->layout(),
                                                   array->mutability() == Mutability::writable});
    if (array->size() == 0) continue;
    const auto [first, end] = span_of(array->layout());
    // The start stays aligned as it was.
    ends[memory] = {std::min(ends[memory][0], first * itemsize(array->dtype()) / 16 * 16),
                    std::max(ends[memory][1], end * itemsize(array->dtype()))};
  }
  for (size_t memory = 0; memory < owners.size(); ++memory) {
    int64_t& first = ends[memory][0];
    first = std::min(first, ends[memory][1]);
    spans.push_back(hold(*owners[memory]->storage(), {{ends[memory][1] - first}, {1}, first}, uint8,
                         Mutability::writable));
    launch.memories.push_back({std::string(spans.back().size(), '\0'), owners[memory]->dtype()});
    spans.back().copy_to_host(launch.memories.back().bytes.data());
  }
  for (HostLaunch::Argument& it : launch.arguments) {
    auto* view = std::get_if<HostLaunch::View>(&it);
    if (view != nullptr)
      view->layout.offset =
          view->layout.size() == 0
              ? 0
              : view->layout.offset - ends[view->memory][0] / itemsize(view->dtype);
  }
  return launch;
}

HostLaunch::Outcome HostLaunch::run(KernelDefinition& kernel, Device device,
                                    const gpu::Report& report) const {
  // OpenCL C takes only the start of a buffer.
  const int64_t before = kernel.language() == Language::opencl ? 0 : guard;
  Arrays copies;
  for (const Memory& it : memories) {
    const std::string padded =
        std::string(before, guard_byte) + it.bytes + std::string(guard, guard_byte);
    copies.push_back(asarray(padded.data(), {std::ssize(padded)}, uint8, device));
  }
  std::list<Array> views;
  std::list<Generator> generators;
  std::vector<KernelArgument> given;
  for (const Argument& it : arguments) {
    if (const auto* view = std::get_if<View>(&it)) {
      Layout layout = view->layout;
      layout.offset += before / itemsize(view->dtype);
      given.emplace_back(
          views.emplace_back(hold(*copies[view->memory].storage(), std::move(layout), view->dtype,
                                  view->writable ? Mutability::writable : Mutability::read_only)));
    } else if (const auto* state = std::get_if<Generator::State>(&it)) {
      given.emplace_back(generators.emplace_back(state->key, state->counter, state->children));
    } else {
      given.emplace_back(std::get<Scalar>(it));
    }
  }
  const DeviceScope scope(device);
  const Array reported = asarray(&report, {sizeof report}, uint8, device);
  Outcome outcome{launch_kernel(kernel, given, how, kernel.is_portable() ? &reported : nullptr)};
  Stream::current(device).synchronize();
  std::fflush(stdout);
  reported.copy_to_host(&outcome.report);
  for (const Array& it : copies) {
    std::string padded(it.size(), '\0');
    it.copy_to_host(padded.data());
    const auto is_whole = [&](int64_t first, int64_t count) {
      return std::string_view(padded).substr(first, count).find_first_not_of(guard_byte) ==
             std::string_view::npos;
    };
    outcome.guards.push_back({is_whole(0, before), is_whole(it.size() - guard, guard)});
    outcome.bytes.push_back(padded.substr(before, it.size() - before - guard));
  }
  return outcome;
}

std::string HostLaunch::words(const KernelDefinition& kernel) const {
  std::string text;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto* view = std::get_if<View>(&arguments[i]);
    const auto* number = std::get_if<Scalar>(&arguments[i]);
    text += text_of(i == 0 ? "" : ", ", kernel.parameters()[i].name, '=',
                    view != nullptr     ? text_of(view->dtype, view->layout.shape)
                    : number != nullptr ? words_for(*number)
                                        : "a generator");
  }
  return text;
}

}  // namespace ndgpu
