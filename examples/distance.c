/* The length of each row, in one kernel. */
#include <ndgpu/ndgpu.h>
#include <stdio.h>

int main(void) {
  const float data[] = {3, 4, 5, 12};
  const int64_t shape[] = {2, 2};
  const int64_t axis = 1;
  const ndgpu_reduce_options along_rows = {.axes = &axis, .axis_count = 1};
  ndgpu_array *points = NULL, *squares = NULL, *sums = NULL, *lengths = NULL;
  const char* text = NULL;

  const bool failed = ndgpu_asarray(data, shape, 2, NDGPU_FLOAT32, NULL, &points) ||
                      ndgpu_square(ndgpu_of(points), &squares) ||
                      ndgpu_sum(squares, &along_rows, &sums) ||
                      ndgpu_sqrt(ndgpu_of(sums), &lengths);
  /* A result that is released before anything is read is never stored. */
  ndgpu_release(points);
  ndgpu_release(squares);
  ndgpu_release(sums);
  if (failed || ndgpu_array_str(lengths, &text)) {
    fprintf(stderr, "%s\n", ndgpu_last_error());
    return 1;
  }
  puts(text); /* [ 5. 13.] */
  ndgpu_release(lengths);
  return 0;
}
