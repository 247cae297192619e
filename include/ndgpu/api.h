/* Marks the names that the shared library exports. */
#ifndef NDGPU_API_H
#define NDGPU_API_H

#define NDGPU_API __attribute__((visibility("default")))

#endif
