// Complex transforms in place, by VkFFT's OpenCL back end.
#define _POSIX_C_SOURCE 200809L  // NOLINT(bugprone-reserved-identifier)
#include "library/vkfft_module.h"

#include <locale.h>
#include <stdlib.h>

// VkFFT sets the whole process's locale while it prints its kernels. Only the thread's is set here.
static char* keep_locale(void) { return "C"; }
#define setlocale(category, name) keep_locale()
#define VKFFT_BACKEND 3
#define CL_TARGET_OPENCL_VERSION 120
#include <vkFFT.h>

typedef struct {
  VkFFTApplication application;
  cl_device_id device;
  cl_context context;
  cl_mem buffer;
  uint64_t bytes;
  int backward;
} Plan;

int ndgpu_vkfft_plan(void** plan, void* device, void* context, const int64_t* lengths, int rank,
                     int64_t count, int doubles, int backward) {
  Plan* it = calloc(1, sizeof(Plan));
  const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  if (it == nullptr || plain == nullptr) {
    free(it);
    return VKFFT_ERROR_MALLOC_FAILED;
  }
  it->device = device;
  it->context = context;
  it->bytes = count * (doubles ? 16 : 8);
  it->backward = backward;
  VkFFTConfiguration wanted = {.FFTdim = rank,
                               .device = &it->device,
                               .context = &it->context,
                               .bufferSize = &it->bytes,
                               .numberBatches = count,
                               .doublePrecision = doubles,
                               // A GPU's quick sine is too coarse.
                               .useLUT = 1,
                               .makeForwardPlanOnly = !backward,
                               .makeInversePlanOnly = backward};
  for (int axis = 0; axis < rank; ++axis) {
    wanted.size[rank - 1 - axis] = lengths[axis];
    it->bytes *= lengths[axis];
  }
  const locale_t before = uselocale(plain);
  const VkFFTResult status = initializeVkFFT(&it->application, wanted);
  uselocale(before);
  freelocale(plain);
  if (status != VKFFT_SUCCESS) free(it);
  *plan = status == VKFFT_SUCCESS ? it : nullptr;
  return (int)status;
}

int ndgpu_vkfft_run(void* plan, void* queue, void* buffer) {
  Plan* it = plan;
  cl_command_queue own_queue = queue;
  it->buffer = buffer;
  VkFFTLaunchParams launch = {.commandQueue = &own_queue, .buffer = &it->buffer};
  return (int)VkFFTAppend(&it->application, it->backward ? 1 : -1, &launch);
}

void ndgpu_vkfft_destroy(void* plan) {
  deleteVkFFT(&((Plan*)plan)->application);
  free(plan);
}
