// The length of each row, in one kernel.
#include <iostream>
#include <ndgpu/ndgpu.hpp>

namespace nd = ndgpu;

int main() {
  try {
    const nd::Array points = nd::reshape(nd::asarray({3.0F, 4.0F, 5.0F, 12.0F}), {2, 2});
    std::cout << nd::sqrt(nd::sum(points * points, {.axis = 1})) << '\n';  // [ 5. 13.]
  } catch (const nd::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
