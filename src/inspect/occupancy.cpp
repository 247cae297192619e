// How many blocks of a kernel one of NVIDIA's multiprocessors holds, and what a kernel uses.
#include "core/error.hpp"
#include "driver/cuda/nvrtc.hpp"
#include "ndgpu/inspect.hpp"
#include "ops/kernel_definition.hpp"

namespace ndgpu {
namespace {

constexpr int64_t warp = 32;
constexpr int64_t largest_block = 1024;

/// From the CUDA Programming Guide's technical specifications. Sizes are in KiB, or 1,024s.
struct Architecture {
  int capability;
  int64_t warps, blocks, registers, block_registers, shared, block_shared;

  int64_t thread_registers() const { return capability == 30 ? 63 : 255; }
};
constexpr Architecture architectures[] = {
    {30, 64, 16, 64, 64, 48, 48},    {32, 64, 16, 64, 32, 48, 48},
    {35, 64, 16, 64, 64, 48, 48},    {37, 64, 16, 128, 64, 112, 48},
    {50, 64, 32, 64, 64, 64, 48},    {52, 64, 32, 64, 64, 96, 48},
    {53, 64, 32, 64, 32, 64, 48},    {60, 64, 32, 64, 64, 64, 48},
    {61, 64, 32, 64, 64, 96, 48},    {62, 64, 32, 64, 32, 64, 48},
    {70, 64, 32, 64, 64, 96, 96},    {72, 64, 32, 64, 64, 96, 96},
    {75, 32, 16, 64, 64, 64, 64},    {80, 64, 32, 64, 64, 164, 163},
    {86, 48, 16, 64, 64, 100, 99},   {87, 48, 16, 64, 64, 164, 163},
    {88, 48, 16, 64, 64, 100, 99},   {89, 48, 24, 64, 64, 100, 99},
    {90, 64, 32, 64, 64, 228, 227},  {100, 64, 32, 64, 64, 228, 227},
    {101, 48, 24, 64, 64, 228, 227}, {103, 64, 32, 64, 64, 228, 227},
    {110, 48, 24, 64, 64, 228, 227}, {120, 48, 24, 64, 64, 100, 99},
    {121, 48, 24, 64, 64, 100, 99}};

const Architecture& architecture_of(int capability) {
  const auto* found = std::ranges::find(architectures, capability, &Architecture::capability);
  if (found != std::end(architectures)) return *found;
  std::string known;
  for (const Architecture& it : architectures)
    known += text_of(' ', it.capability / 10, '.', it.capability % 10);
  fail(ErrorKind::value, "occupancy: the compute capability ", capability / 10, '.',
       std::abs(capability % 10), " is not one of", known);
}

struct Block {
  const Architecture& card;
  int64_t threads, registers, shared;

  int64_t warps() const { return ceil_div(threads, warp); }
  int64_t warp_registers() const { return round_up(registers * warp, 256); }
  /// A block must have room for as many warps in each quarter of the multiprocessor.
  int64_t launch_registers() const { return warp_registers() * round_up(warps(), 4); }

  std::string problem() const {
    if (threads > largest_block)
      return text_of("a block has at most ", largest_block, " threads, not ", threads);
    if (registers > card.thread_registers())
      return text_of("a thread has at most ", card.thread_registers(), " registers, not ",
                     registers);
    if (launch_registers() > 1024 * card.block_registers) {
      return text_of("a block has at most ", 1024 * card.block_registers, " registers, and ",
                     threads, " threads of ", registers, " take ", launch_registers());
    }
    if (shared > 1024 * card.block_shared)
      return text_of("a block has at most ", 1024 * card.block_shared,
                     " bytes of shared memory, not ", shared);
    return {};
  }

  /// The blocks that each resource allows.
  std::array<std::pair<const char*, int64_t>, 4> limits() const {
    const int64_t parts = card.capability == 60 ? 2 : 4;
    const bool fits =
        registers <= card.thread_registers() && launch_registers() <= 1024 * card.block_registers;
    // From Ampere, the system keeps a KiB of each block's.
    const int64_t bytes =
        card.capability >= 80 ? round_up(shared + 1024, 128) : round_up(shared, 256);
    return {{{"warps", threads > largest_block ? 0 : card.warps / warps()},
             {"registers", !fits            ? 0
                           : registers == 0 ? very_large
                                            : 1024 * card.registers / parts / warp_registers() *
                                                  parts / warps()},
             {"shared memory", shared > 1024 * card.block_shared ? 0
                               : bytes == 0                      ? very_large
                                                                 : 1024 * card.shared / bytes},
             {"blocks", card.blocks}}};
  }
  int64_t active() const {
    return std::ranges::min(limits(), {}, &std::pair<const char*, int64_t>::second).second;
  }

  /// The largest value of one member, below its own, with which its resource allows `wanted`
  /// blocks.
  std::optional<int64_t> cut(int64_t Block::* member, int resource, int64_t wanted,
                             int64_t most) const {
    if (limits()[resource].second >= wanted || wanted > card.blocks) return {};
    Block it = *this;
    for (it.*member = std::min(it.*member, most); it.*member > 0; it.*member -= 1) {
      if (it.limits()[resource].second >= wanted) return it.*member;
    }
    return {};
  }
};

std::vector<DType> dtypes_for(const KernelDefinition& kernel, DType generic) {
  std::vector<DType> dtypes;
  for (const gpu::Parameter& it : kernel.parameters()) dtypes.push_back(it.dtype.value_or(generic));
  return dtypes;
}

}  // namespace

Occupancy occupancy(int capability, int64_t threads, int64_t registers, int64_t shared_bytes) {
  const Architecture& card = architecture_of(capability);
  if (threads < 1 || std::min(registers, shared_bytes) < 0 ||
      std::max({threads, registers, shared_bytes}) > 1 << 28) {
    fail(ErrorKind::value, "occupancy: ", threads, " threads, ", registers, " registers and ",
         shared_bytes, " shared bytes are not a block");
  }
  const Block block{card, threads, registers, shared_bytes};
  const int64_t blocks = block.active();
  const auto fewer = block.cut(&Block::threads, 0, blocks + 1, largest_block);
  const Block smaller{card, fewer.value_or(threads), registers, shared_bytes};
  Occupancy it{
      .active_blocks = blocks,
      .active_warps = blocks * block.warps(),
      .active_threads = blocks * threads,
      .occupancy = static_cast<double>(blocks * block.warps()) / static_cast<double>(card.warps),
      .cut_threads_to = fewer,
      .cut_registers_to = smaller.cut(&Block::registers, 1, blocks + 1, 255),
      .cut_shared_to = block.cut(&Block::shared, 2, blocks + 1, 1024 * card.block_shared),
      .problem = block.problem()};
  for (const auto& [name, allowed] : block.limits()) {
    if (allowed == blocks) it.limit += text_of(it.limit.empty() ? "" : ", ", name);
  }
  std::pair<int64_t, int64_t> best{1, -very_large};
  for (int64_t size = warp; size <= largest_block; size += warp) {
    const std::pair merit(size * Block{card, size, registers, shared_bytes}.active(),
                          -std::abs(size - threads));
    if (merit > best) it.best_block = size;
    best = std::max(best, merit);
  }
  return it;
}

KernelResources resources(const Kernel& kernel, int capability, DType dtype) {
  const KernelDefinition& it = kernel.definition();
  const int64_t most_shared = 1024 * architecture_of(capability).block_shared;
  if (!it.is_portable() && it.language() != Language::cuda)
    fail(ErrorKind::value, it.name(),
         ": PTX and OpenCL C are compiled by a device's driver; name a device");
  const auto nvrtc = cuda::Nvrtc::find(capability, 13);
  if (!nvrtc) {
    fail(ErrorKind::device, it.name(), ": no NVRTC was found that compiles for sm_", capability,
         "; pip has nvidia-cuda-nvrtc",
         capability >= 75   ? ""
         : capability >= 50 ? "-cu12"
                            : "-cu11");
  }
  const Resources found =
      nvrtc->compile(it.program(dtypes_for(it, dtype), {.has_ptx = true}, false), true).resources;
  return {capability,        found.registers, found.spill_bytes,
          found.group_bytes, largest_block,   most_shared};
}

KernelResources resources(const Kernel* kernel, Device device, DType dtype) {
  Engine& engine = device.engine();
  if (engine.is_cpu()) fail(ErrorKind::value, "occupancy: the device 'cpu' has no blocks");
  const GpuInfo& gpu = engine.gpu().gpu_info();
  KernelResources it{.capability = gpu.capability,
                     .largest_block = gpu.largest_group,
                     .most_shared_bytes = gpu.group_bytes};
  if (kernel == nullptr) return it;
  const Resources found = kernel->definition()
                              .variant(engine, dtypes_for(kernel->definition(), dtype), false)
                              .function->resources();
  return {gpu.capability,    found.registers,     found.spill_bytes,
          found.group_bytes, found.largest_group, gpu.group_bytes};
}

}  // namespace ndgpu
