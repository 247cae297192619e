/* Expands the parameters of a row of catalog.h. */
#ifndef NDGPU_PARAMETERS_H
#define NDGPU_PARAMETERS_H

/* clang-format off */

/* `(kind, name)` becomes NDGPU_REQUIRED(kind, name), and with a default NDGPU_OPTIONAL(kind, name, default). */
#define NDGPU_PARAMETER(...) NDGPU_FOURTH(__VA_ARGS__, NDGPU_OPTIONAL, NDGPU_REQUIRED, ~)(__VA_ARGS__)
#define NDGPU_FOURTH(a, b, c, chosen, ...) chosen

/* Up to eight parameters, as `each` expands them, with commas between. */
#define NDGPU_EACH(each, ...) NDGPU_NINTH(__VA_ARGS__, NDGPU_8, NDGPU_7, NDGPU_6, NDGPU_5, NDGPU_4, NDGPU_3, NDGPU_2, NDGPU_1, ~)(each, __VA_ARGS__)
#define NDGPU_NINTH(a, b, c, d, e, f, g, h, chosen, ...) chosen
#define NDGPU_1(each, first) each first
#define NDGPU_2(each, first, ...) each first, NDGPU_1(each, __VA_ARGS__)
#define NDGPU_3(each, first, ...) each first, NDGPU_2(each, __VA_ARGS__)
#define NDGPU_4(each, first, ...) each first, NDGPU_3(each, __VA_ARGS__)
#define NDGPU_5(each, first, ...) each first, NDGPU_4(each, __VA_ARGS__)
#define NDGPU_6(each, first, ...) each first, NDGPU_5(each, __VA_ARGS__)
#define NDGPU_7(each, first, ...) each first, NDGPU_6(each, __VA_ARGS__)
#define NDGPU_8(each, first, ...) each first, NDGPU_7(each, __VA_ARGS__)

#define NDGPU_PARAMETERS(...) NDGPU_EACH(NDGPU_PARAMETER, __VA_ARGS__)

/* clang-format on */

#endif
