// The C interface to checks, profiles and occupancy.
#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

struct ndgpu_profile {
  nd::Profile it;
  std::vector<nd::ProfileRow> rows{};
  std::vector<ndgpu_profile_row> views{};
};

ndgpu_status ndgpu_set_checking(const ndgpu_check_options* options) {
  return guard(__func__, [&] {
    if (options == nullptr) return void(nd::set_checking({}));
    nd::CheckOptions it{!options->allow_nans, !options->no_cross_check, !options->no_repeat};
    if (options->loop_limit != 0) it.loop_limit = options->loop_limit;
    if (options->log != nullptr) it.log = options->log;
    if (options->save != nullptr) it.save = options->save;
    it.save_all = options->save_all;
    nd::set_checking(it);
  });
}

ndgpu_status ndgpu_take_findings(const char** text, int* count) {
  return guard(__func__, [&] {
    required(text);
    required(count) = 0;
    std::string all;
    for (const std::string& it : nd::take_findings()) {
      all += it + '\n';
      *count += 1;
    }
    *text = keep(all);
  });
}

ndgpu_status ndgpu_replay(const char* folder, const char* device, ndgpu_array** results,
                          int capacity, int* count) {
  NDGPU_GUARD(hand_over(nd::replay(&required(folder), to_device(device)), results, capacity,
                        required(count)));
}

ndgpu_status ndgpu_profile_start(ndgpu_profile** result) { NDGPU_PRODUCE(nd::Profile()); }

ndgpu_status ndgpu_profile_rows(ndgpu_profile* profile, const ndgpu_profile_row** rows,
                                int* count) {
  return guard(__func__, [&] {
    if (required(profile).rows.empty()) profile->rows = profile->it.rows();
    for (const nd::ProfileRow& it : std::span(profile->rows).subspan(profile->views.size())) {
      profile->views.push_back({it.kind.c_str(), it.name.c_str(), it.device.c_str(),
                                it.lines.c_str(), it.calls, it.bytes, it.registers.value_or(-1),
                                it.spill_bytes.value_or(-1), it.seconds,
                                it.bandwidth_share.value_or(-1), it.occupancy.value_or(-1)});
    }
    required(rows) = profile->views.data();
    required(count) = static_cast<int>(profile->views.size());
  });
}

ndgpu_status ndgpu_profile_table(ndgpu_profile* profile, const char** text) {
  NDGPU_GUARD(required(text) = keep(required(profile).it.table()));
}
ndgpu_status ndgpu_profile_save_trace(ndgpu_profile* profile, const char* path) {
  NDGPU_GUARD(required(profile).it.save_trace(&required(path)));
}
void ndgpu_profile_release(ndgpu_profile* profile) { delete profile; }

ndgpu_status ndgpu_explain(const ndgpu_array* x, bool code, const char** text) {
  NDGPU_GUARD(required(text) = keep(nd::explain(to_array(x), code)));
}

ndgpu_status ndgpu_timeit(ndgpu_function function, void* context, int result_count,
                          double* seconds) {
  return guard(__func__, [&] {
    check_function(function, result_count);
    required(seconds) = nd::timeit([&] { return call(function, context, result_count, {}); });
  });
}

ndgpu_status ndgpu_test_device(const char* device, double* bytes_per_second,
                               double* launch_seconds) {
  return guard(__func__, [&] {
    const nd::DeviceFigures it = nd::test_device(nd::or_default(to_device(device)));
    required(bytes_per_second) = it.bytes_per_second;
    required(launch_seconds) = it.launch_seconds;
  });
}

ndgpu_status ndgpu_occupancy(int capability, int64_t threads, int64_t registers,
                             int64_t shared_bytes, ndgpu_occupancy_figures* result) {
  return guard(__func__, [&] {
    const nd::Occupancy it = nd::occupancy(capability, threads, registers, shared_bytes);
    const char* both = keep(it.limit + '\0' + it.problem);
    required(result) = {it.active_blocks,
                        it.active_warps,
                        it.active_threads,
                        it.best_block,
                        it.cut_threads_to.value_or(-1),
                        it.cut_registers_to.value_or(-1),
                        it.cut_shared_to.value_or(-1),
                        it.occupancy,
                        both,
                        both + it.limit.size() + 1};
  });
}
