/* An OpenCL layer that makes the real device odd or faulty. The loader takes it from OPENCL_LAYERS.
 *
 * The ODD_ variables set limits, which it reports and enforces. A test sets the exported variables
 * through ctypes. With ODD_SOURCE_DIRECTORY, the source of each program is saved there. */
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* The call of each kind at which it counts down to 0 fails. */
EXPORTED atomic_long allocations_left, compiles_left, launches_left, waits_left;

static cl_icd_dispatch real, odd;
static _Thread_local size_t argument_bytes;

static int is_due(atomic_long* left) { return atomic_fetch_sub(left, 1) == 1; }

static size_t limit(const char* name) {
  const char* text = getenv(name);
  return text != nullptr ? strtoull(text, nullptr, 10) : SIZE_MAX;
}

static void lower(void* value, const char* name) {
  if (value != nullptr && *(size_t*)value > limit(name)) *(size_t*)value = limit(name);
}

static void hide(char* extensions, const char* extension, const char* name) {
  char* found = strstr(extensions, extension);
  if (found != nullptr && getenv(name) != nullptr) *found = '_';
}

static void clear_feature(void* features, cl_device_fp_config feature, const char* name) {
  if (getenv(name) != nullptr) *(cl_device_fp_config*)features &= ~feature;
}

static cl_int device_info(cl_device_id device, cl_device_info what, size_t size, void* value,
                          size_t* written) {
  const cl_int status = real.clGetDeviceInfo(device, what, size, value, written);
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE) lower(value, "ODD_GROUP");
  if (what == CL_DEVICE_LOCAL_MEM_SIZE) lower(value, "ODD_LOCAL_BYTES");
  if (what == CL_DEVICE_MAX_PARAMETER_SIZE) lower(value, "ODD_PARAMETER_BYTES");
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE) lower(value, "ODD_BUFFER_BYTES");
  if (what == CL_DEVICE_TYPE && value != nullptr && getenv("ODD_GPU") != nullptr)
    *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
  if (what == CL_DRIVER_VERSION && value != nullptr && getenv("ODD_NEWER") != nullptr)
    ++*(char*)value;
  if (what == CL_DEVICE_VERSION && value != nullptr && getenv("ODD_OPENCL_1_1") != nullptr)
    snprintf(value, size, "OpenCL 1.1 Mesa");
  if (what == CL_DEVICE_SINGLE_FP_CONFIG && value != nullptr) {
    clear_feature(value, CL_FP_DENORM, "ODD_NO_SUBNORMALS");
    clear_feature(value, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, "ODD_INEXACT_DIVISION");
  }
  if (what == CL_DEVICE_EXTENSIONS && value != nullptr) {
    hide(value, "cl_khr_int64_base_atomics", "ODD_NO_INT64_ATOMICS");
    hide(value, "cl_khr_fp64", "ODD_NO_FP64");
    /* ndgpu knows that NVIDIA's devices take larger buffers than they report. */
    hide(value, "cl_nv_device_attribute_query", "ODD_BUFFER_BYTES");
  }
  return status;
}

static cl_int kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                          size_t size, void* value, size_t* written) {
  const cl_int status = real.clGetKernelWorkGroupInfo(kernel, device, what, size, value, written);
  if (what == CL_KERNEL_WORK_GROUP_SIZE) lower(value, "ODD_GROUP");
  return status;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                            cl_int* status) {
  *status =
      bytes > limit("ODD_BUFFER_BYTES") ? CL_INVALID_BUFFER_SIZE : CL_MEM_OBJECT_ALLOCATION_FAILURE;
  /* Once they have run out they stay so, since a caller may try again. */
  if (*status == CL_INVALID_BUFFER_SIZE || allocations_left == 1) return nullptr;
  allocations_left -= 1;
  return real.clCreateBuffer(context, flags, bytes, host, status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices,
                    const char* options, void (*notify)(cl_program, void*), void* data) {
  if (is_due(&compiles_left)) return CL_OUT_OF_HOST_MEMORY;
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

static void save_source(const char* text) {
  const char* directory = getenv("ODD_SOURCE_DIRECTORY");
  if (directory == nullptr) return;
  char path[4096];
  snprintf(path, sizeof path, "%s/XXXXXX.cl", directory);
  const int file = mkstemps(path, 3);
  if (dprintf(file, "%s", text) < 0) abort();
  close(file);
}

static const char* if_set(const char* name, const char* text) {
  return getenv(name) != nullptr ? text : "\n";
}

static cl_program create_program(cl_context context, cl_uint count, const char** texts,
                                 const size_t* lengths, cl_int* status) {
  if (count != 1) return real.clCreateProgramWithSource(context, count, texts, lengths, status);
  if (lengths == nullptr) save_source(texts[0]);
  const char* parts[] = {
      if_set("ODD_NO_FP64", "#undef cl_khr_fp64\n#define double no_such_type\n"),
      if_set("ODD_NO_INT64_ATOMICS",
             "#undef cl_khr_int64_base_atomics\n#define atom_add no_such_function\n"
             "#define atom_xchg no_such_function\n#define atom_cmpxchg no_such_function\n"),
      if_set("ODD_MISCOMPILES", "#define get_group_id(axis) 0\n"), "#line 1\n", texts[0]};
  const size_t sizes[] = {0, 0, 0, 0, lengths != nullptr ? lengths[0] : 0};
  return real.clCreateProgramWithSource(context, 5, parts, sizes, status);
}

static cl_int set_argument(cl_kernel kernel, cl_uint position, size_t bytes, const void* value) {
  argument_bytes = (position == 0 ? 0 : argument_bytes) + (value != nullptr ? bytes : sizeof value);
  if (argument_bytes > limit("ODD_PARAMETER_BYTES")) return CL_OUT_OF_RESOURCES;
  return real.clSetKernelArg(kernel, position, bytes, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count,
                     const cl_event* after, cl_event* event) {
  size_t items = 1;
  for (cl_uint axis = 0; axis < rank && local != nullptr; ++axis) items *= local[axis];
  if (items > limit("ODD_GROUP")) return CL_INVALID_WORK_GROUP_SIZE;
  cl_ulong bytes = 0;
  real.clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                nullptr);
  if (bytes > limit("ODD_LOCAL_BYTES") || is_due(&launches_left)) return CL_OUT_OF_RESOURCES;
  return real.clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, count, after,
                                     event);
}

static cl_int finish(cl_command_queue queue) {
  const cl_int status = real.clFinish(queue);
  return is_due(&waits_left) ? CL_OUT_OF_RESOURCES : status;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                               size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value_size >= sizeof version) *(cl_layer_api_version*)param_value = version;
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                            cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = sizeof odd / sizeof(void*);
  if (num_entries < *num_entries_ret) return CL_INVALID_VALUE;
  real = *target_dispatch;
  odd.clGetDeviceInfo = device_info;
  odd.clGetKernelWorkGroupInfo = kernel_info;
  odd.clCreateBuffer = create_buffer;
  odd.clCreateProgramWithSource = create_program;
  odd.clBuildProgram = build;
  odd.clSetKernelArg = set_argument;
  odd.clEnqueueNDRangeKernel = launch;
  odd.clFinish = finish;
  *layer_dispatch_ret = &odd;
  return CL_SUCCESS;
}
