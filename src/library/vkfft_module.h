// A module of its own around VkFFT, which is a header that calls OpenCL directly. So only those who
// use it need OpenCL's loader.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C includes this too.

#ifdef __cplusplus
extern "C" {
#endif

// `lengths` are outermost first. Each function returns VkFFT's status, which is 0 for success.
int ndgpu_vkfft_plan(void** plan, void* device, void* context, const int64_t* lengths, int rank,
                     int64_t count, int doubles, int backward);
int ndgpu_vkfft_run(void* plan, void* queue, void* buffer);
void ndgpu_vkfft_destroy(void* plan);

#ifdef __cplusplus
}
#endif
