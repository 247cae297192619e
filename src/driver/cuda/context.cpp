// Launches, one at a time or gathered into graphs.
#include "driver/cuda/context.hpp"

#include "core/error.hpp"

namespace ndgpu::cuda {
namespace {

/// A graph costs about as much to send as two launches, and far more to build.
constexpr int fewest_in_graph = 3;
constexpr int sightings_to_build = 3;
/// So that the device starts on a long replay before the host has finished with it.
constexpr int most_gathered = 256;

std::array<unsigned, 3> narrowed(const std::array<int64_t, 3>& sizes) {
  return {static_cast<unsigned>(sizes[0]), static_cast<unsigned>(sizes[1]),
          static_cast<unsigned>(sizes[2])};
}

}  // namespace

Context::Context(const Card& card) : card_(card) {
  system_.check(api_.cuDevicePrimaryCtxRetain(&handle_, card.handle), "start the device");
}

int Context::launch_at_once(const Header& header, void** arguments, void* stream) const {
  const auto [x, y, z] = narrowed(header.shape.groups);
  const auto [width, height, depth] = narrowed(header.shape.group_size);
  const auto bytes = static_cast<unsigned>(header.shape.group_bytes);
  if (header.awaits == 0 || !card_.hopper || nests_.load(std::memory_order_relaxed)) {
    return api_.cuLaunchKernel(header.function, x, y, z, width, height, depth, bytes, stream,
                               arguments, nullptr);
  }
  static constexpr LaunchAttribute early{early_start, 1};
  const LaunchConfig config{{x, y, z}, {width, height, depth}, bytes, stream, &early, 1};
  return card_.hopper->cuLaunchKernelEx(&config, header.function, arguments, nullptr);
}

void Context::launch(void* function, const LaunchShape& shape,
                     std::span<const LaunchArgument> arguments, void* stream, bool awaits) {
  const auto [x, y, z] = shape.groups;
  if (x >= int64_t{1} << 31 || std::max(y, z) >= 1 << 16) {
    fail(ErrorKind::value, "CUDA: a grid of ", Dims{x, y, z},
         " blocks is past the limit of (2147483647, 65535, 65535)");
  }
  const Header header{function, shape, arguments.size(), awaits ? 1U : 0U};
  if (!replaying_) {
    pointers_.clear();
    for (const LaunchArgument& it : arguments) pointers_.push_back(const_cast<void*>(it.data));
    run("launch a kernel", [&] { return launch_at_once(header, pointers_.data(), stream); });
    return;
  }
  std::unique_lock lock(mutex_);
  append_key(gathered_, header);
  for (const LaunchArgument& it : arguments) {
    append_key(gathered_, it.bytes);
    gathered_.append(static_cast<const char*>(it.data), it.bytes);
  }
  gathered_stream_ = stream;
  has_gathered_.store(true, std::memory_order_release);
  if (++gathered_count_ < most_gathered) return;
  lock.unlock();
  send_gathered();
}

template <class Visit>
int Context::for_each_gathered(const Visit& visit) {
  std::vector<void*> arguments;
  char* next = gathered_.data();
  const auto read = [&](auto& value) {
    std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
  };
  int status = 0;
  for (int i = 0; i < gathered_count_ && status == 0; ++i) {
    Header header{};
    read(header);
    arguments.resize(header.argument_count);
    for (void*& argument : arguments) {
      size_t bytes = 0;
      read(bytes);
      argument = std::exchange(next, next + bytes);
    }
    status = visit(header, arguments.data());
  }
  return status;
}

Owned Context::build_graph() {
  void* graph = nullptr;
  void* last = nullptr;
  void* runnable = nullptr;
  if (api_.cuGraphCreate(&graph, 0) != 0) return nullptr;
  const int status = for_each_gathered([&](const Header& header, void** arguments) {
    const auto [x, y, z] = narrowed(header.shape.groups);
    const auto [width, height, depth] = narrowed(header.shape.group_size);
    const auto bytes = static_cast<unsigned>(header.shape.group_bytes);
    const KernelNode node{header.function, {x, y, z}, {width, height, depth},
                          bytes,           arguments, nullptr};
    void* const before = last;
    return api_.cuGraphAddKernelNode(&last, graph, &before, before != nullptr ? 1 : 0, &node);
  });
  const bool built = status == 0 && api_.cuGraphInstantiateWithFlags(&runnable, graph, 0) == 0;
  api_.cuGraphDestroy(graph);
  return built ? Owned(runnable, api_.cuGraphExecDestroy) : nullptr;
}

void Context::send_gathered() noexcept {
  const std::lock_guard lock(mutex_);
  const int status = enter_at_once([&] {
    if (gathered_count_ >= fewest_in_graph) {
      Graph& graph = graphs_.get(gathered_, [] { return Graph{}; });
      if (graph.sightings == sightings_to_build - 1) graph.runnable = build_graph();
      if (graph.sightings < sightings_to_build) ++graph.sightings;
      if (graph.runnable) return api_.cuGraphLaunch(graph.runnable.get(), gathered_stream_);
    }
    return for_each_gathered([&](const Header& header, void** arguments) {
      return launch_at_once(header, arguments, gathered_stream_);
    });
  });
  if (status_ == 0) status_ = status;
  gathered_.clear();
  gathered_count_ = 0;
  has_gathered_.store(false, std::memory_order_release);
}

void Context::end_replay() {
  replaying_ = false;
  send_gathered();
  const std::lock_guard lock(mutex_);
  system_.check(std::exchange(status_, 0), "launch a kernel");
}

void Context::forget_graphs() {
  const std::lock_guard lock(mutex_);
  graphs_ = LruCache<Graph>(most_graphs);
}

}  // namespace ndgpu::cuda
