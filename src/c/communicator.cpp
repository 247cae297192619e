// The C interface to collectives.
#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

struct ndgpu_communicator {
  nd::Communicator it;
};

namespace {

static_assert(NDGPU_COMMUNICATOR_ID_BYTES == nd::Communicator::id_bytes);
nd::Combine to_combine(ndgpu_combine how) { return to_member(how, nd::Combine::max); }

}  // namespace

ndgpu_status ndgpu_communicator_id(char* id) {
  NDGPU_GUARD(char* start = &required(id); std::ranges::copy(nd::Communicator::make_id(), start));
}
ndgpu_status ndgpu_communicator_create(const char* id, int rank, int size, const char* device,
                                       ndgpu_communicator** result) {
  NDGPU_PRODUCE(
      nd::Communicator({&required(id), nd::Communicator::id_bytes}, rank, size, to_device(device)));
}
void ndgpu_communicator_release(ndgpu_communicator* group) { delete group; }

ndgpu_status ndgpu_all_reduce(const ndgpu_communicator* group, const ndgpu_array* x,
                              ndgpu_combine how, ndgpu_array** result) {
  NDGPU_PRODUCE(required(group).it.all_reduce(to_array(x), to_combine(how)));
}
ndgpu_status ndgpu_reduce(const ndgpu_communicator* group, const ndgpu_array* x, int root,
                          ndgpu_combine how, ndgpu_array** result) {
  return guard(__func__, [&] {
    required(result) = nullptr;
    if (const auto it = required(group).it.reduce(to_array(x), root, to_combine(how)))
      *result = new ndgpu_array{*it};  // NOLINT(bugprone-unhandled-exception-at-new)
  });
}
ndgpu_status ndgpu_reduce_scatter(const ndgpu_communicator* group, const ndgpu_array* x,
                                  ndgpu_combine how, ndgpu_array** result) {
  NDGPU_PRODUCE(required(group).it.reduce_scatter(to_array(x), to_combine(how)));
}
ndgpu_status ndgpu_broadcast(const ndgpu_communicator* group, const ndgpu_array* x, int root,
                             ndgpu_array** result) {
  NDGPU_PRODUCE(required(group).it.broadcast(to_array(x), root));
}
ndgpu_status ndgpu_all_gather(const ndgpu_communicator* group, const ndgpu_array* x,
                              ndgpu_array** result) {
  NDGPU_PRODUCE(required(group).it.all_gather(to_array(x)));
}
ndgpu_status ndgpu_send(const ndgpu_communicator* group, const ndgpu_array* x, int to) {
  NDGPU_GUARD(required(group).it.send(to_array(x), to));
}
ndgpu_status ndgpu_receive(const ndgpu_communicator* group, ndgpu_array* out, int from) {
  NDGPU_GUARD(required(group).it.receive(to_array(out), from));
}
ndgpu_status ndgpu_send_receive(const ndgpu_communicator* group, const ndgpu_array* x, int to,
                                int from, ndgpu_array** result) {
  NDGPU_PRODUCE(required(group).it.send_receive(to_array(x), to, from));
}
