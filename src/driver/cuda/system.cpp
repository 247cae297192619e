// Opens the CUDA driver, and asks it about each card.
#include "driver/cuda/system.hpp"

#include "core/error.hpp"
#include "driver/cuda/cuda_driver.hpp"
#include "driver/fork.hpp"

namespace ndgpu::cuda {
namespace {

void add_card(System& it, const SharedLibrary& library, int number, int version) {
  const DriverApi& api = *it.api;
  Card card;
  it.check(api.cuDeviceGet(&card.handle, number), "find a device");
  const auto attribute = [&](int which) {
    int value = 0;
    it.check(api.cuDeviceGetAttribute(&value, which, card.handle), "query a device");
    return value;
  };
  std::array<char, 256> name{};
  std::size_t memory = 0;
  it.check(api.cuDeviceGetName(name.data(), name.size() - 1, card.handle), "query a device");
  it.check(api.cuDeviceTotalMem_v2(&memory, card.handle), "query a device");
  const int capability = 10 * attribute(capability_major) + attribute(capability_minor);
  // On other cards, the host faults if it touches managed memory while any kernel runs.
  card.has_unified_memory = attribute(pages_on_demand) != 0;
  if (capability >= 90) card.hopper.emplace(library);
  card.nvrtc = Nvrtc::find(capability, version / 1000);
  card.gpu_info = {.dialect = Dialect::cuda,
                   .has_ptx = true,
                   .argument_bytes = 4096,
                   .items_per_unit = attribute(threads_per_multiprocessor),
                   .largest_group = 1024,
                   .groups_progress = true,
                   .compiler = card.nvrtc ? card.nvrtc->identity() : "",
                   .group_bytes = std::max(attribute(most_shared_bytes), 48 << 10),
                   .capability = capability};
  DeviceCandidate candidate{{.description = name.data(),
                             .memory_bytes = static_cast<int64_t>(memory),
                             .largest_buffer = static_cast<int64_t>(memory),
                             .units = attribute(multiprocessors),
                             .is_gpu = true},
                            {}};
  if (card.nvrtc) {
    it.discovery.cuda_major = card.nvrtc->major();
    it.discovery.notes.push_back(text_of(card.nvrtc->description(), " compiles for cuda:", number));
  } else {
    candidate.problem = explain_missing_nvrtc(capability, version / 1000);
  }
  it.cards.push_back(card);
  it.discovery.devices.push_back(candidate);
}

void start(System& it) {
  const auto library = SharedLibrary::open("libcuda.so.1");
  if (!library) {
    fail(ErrorKind::device, "CUDA driver: missing, since libcuda.so.1 was not found; with an ",
         "NVIDIA GPU, install NVIDIA's driver, then: pip install 'ndgpu[cuda13]'");
  }
  note_driver_start();
  const DriverApi& api = it.api.emplace(*library);
  it.check(api.cuInit(0), "start the driver");
  int version = 0;
  int count = 0;
  it.check(api.cuDriverGetVersion(&version), "query the driver");
  it.check(api.cuDeviceGetCount(&count), "count the devices");
  if (version >= 12020) it.hints.emplace(*library);
  it.discovery.notes.push_back(text_of("CUDA driver ", version / 1000, '.', version % 1000 / 10));
  for (int number = 0; number < count; ++number) add_card(it, *library, number, version);
}

}  // namespace

void System::check(int status, const char* action, std::string_view detail) const {
  if (status == 0) return;
  if (has_inherited_drivers()) refuse_after_fork();
  // After these, the driver's manual says, every call fails.
  constexpr int lasting[] = {
      illegal_address,     timed_out,           failed_assertion,    stack_error,
      illegal_instruction, misaligned_address,  wrong_address_space, wrong_program_counter,
      launch_failed,       uncorrectable_memory};
  if (std::ranges::contains(lasting, status)) detail = lost_device;
  const char* text = nullptr;
  api->cuGetErrorString(status, &text);
  fail(status == out_of_memory ? ErrorKind::memory : ErrorKind::device, "CUDA: cannot ", action,
       ": ", text != nullptr ? text : "unknown error", " (", status, ')',
       detail.empty() ? "" : "\n", detail);
}

const System& system() {
  static const System* const instance = [] {
    auto* found = new System;
    try {
      start(*found);
    } catch (const Error& error) {
      found->discovery.notes.emplace_back(error.what());
    }
    return found;
  }();
  return *instance;
}

const Discovery& discover() { return system().discovery; }

int device_number_of(const void* memory) {
  const System& it = system();
  if (it.cards.empty()) fail(ErrorKind::device, it.discovery.notes.back());
  const auto attribute = [&](int which) {
    int value = 0;
    it.check(it.api->cuPointerGetAttribute(&value, which, std::bit_cast<DevicePointer>(memory)),
             "find a pointer's device");
    return value;
  };
  if (attribute(memory_type) != device_memory || attribute(is_managed) != 0)
    fail(ErrorKind::buffer, "CUDA: managed and pinned memory are shared only by DLPack");
  return attribute(device_ordinal);
}

}  // namespace ndgpu::cuda
