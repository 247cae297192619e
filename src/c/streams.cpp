// The C interface to streams, events, and pinned and unified memory.
#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

struct ndgpu_stream {
  nd::Stream it;
};
struct ndgpu_event {
  nd::Event it;
};

ndgpu_status ndgpu_stream_create(int priority, const char* device, ndgpu_stream** result) {
  NDGPU_PRODUCE(nd::Stream(priority, to_device(device)));
}
ndgpu_status ndgpu_stream_adopt(void* queue, const char* device, ndgpu_stream** result) {
  NDGPU_PRODUCE(nd::Stream::adopt(queue, to_device(device)));
}
ndgpu_status ndgpu_stream_current(const char* device, ndgpu_stream** result) {
  NDGPU_PRODUCE(nd::Stream::current(to_device(device)));
}
ndgpu_status ndgpu_stream_make_current(const ndgpu_stream* stream) {
  NDGPU_GUARD(required(stream).it.make_current());
}
ndgpu_status ndgpu_stream_handle(const ndgpu_stream* stream, void** queue) {
  NDGPU_GUARD(required(queue) = required(stream).it.handle());
}
ndgpu_status ndgpu_stream_record(const ndgpu_stream* stream, ndgpu_event** result) {
  NDGPU_PRODUCE(required(stream).it.record());
}
ndgpu_status ndgpu_stream_wait(const ndgpu_stream* stream, const ndgpu_event* event) {
  NDGPU_GUARD(required(stream).it.wait(required(event).it));
}
ndgpu_status ndgpu_stream_synchronize(const ndgpu_stream* stream) {
  NDGPU_GUARD(required(stream).it.synchronize());
}
void ndgpu_stream_release(ndgpu_stream* stream) { delete stream; }

ndgpu_status ndgpu_event_is_done(const ndgpu_event* event, bool* done) {
  NDGPU_GUARD(required(done) = required(event).it.is_done());
}
ndgpu_status ndgpu_event_synchronize(const ndgpu_event* event) {
  NDGPU_GUARD(required(event).it.synchronize());
}
ndgpu_status ndgpu_event_seconds_since(const ndgpu_event* event, const ndgpu_event* earlier,
                                       double* seconds) {
  NDGPU_GUARD(required(seconds) = required(event).it.seconds_since(required(earlier).it));
}
void ndgpu_event_release(ndgpu_event* event) { delete event; }

ndgpu_status ndgpu_empty_pinned(const int64_t* shape, int ndim, ndgpu_dtype dtype,
                                const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::empty_pinned(to_dims(shape, ndim), to_maybe_dtype(dtype), to_device(device)));
}
ndgpu_status ndgpu_copy_async(ndgpu_array* destination, const ndgpu_array* source) {
  NDGPU_GUARD(nd::copy_async(to_array(destination), to_array(source)));
}
ndgpu_status ndgpu_empty_unified(const int64_t* shape, int ndim, ndgpu_dtype dtype,
                                 const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::empty_unified(to_dims(shape, ndim), to_maybe_dtype(dtype), to_device(device)));
}
ndgpu_status ndgpu_is_unified(const ndgpu_array* x, bool* result) {
  NDGPU_GUARD(required(result) = nd::is_unified(to_array(x)));
}
ndgpu_status ndgpu_host_view(const ndgpu_array* x, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::host_view(to_array(x)));
}
ndgpu_status ndgpu_prefetch(const ndgpu_array* x, const char* device) {
  NDGPU_GUARD(nd::prefetch(to_array(x), to_device(device)));
}
ndgpu_status ndgpu_advise(const ndgpu_array* x, ndgpu_advice advice) {
  NDGPU_GUARD(nd::advise(to_array(x), to_member(advice, nd::Advice::prefer_host)));
}
