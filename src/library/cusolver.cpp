// Factorisations on CUDA. Small matrices go through the batched routines of cuBLAS and cuSOLVER,
// and others through cuSOLVER one at a time.
#include "core/dtype.hpp"
#include "core/lru_cache.hpp"
#include "library/nvidia.hpp"

namespace ndgpu::library {
namespace {

/// The most rows that the batched Jacobi methods take.
constexpr int most_rotated_rows = 32;
/// Some batched routines put the batch along an axis of the grid that holds at most 65,535.
constexpr int64_t largest_batch = 65535;

/// A routine's four forms, bound to a handle.
template <class Signature>
class Routine;
template <class... Parameters>
class Routine<int(Parameters...)> {
 public:
  Routine(const SharedLibrary& library, const Caller& call, void* const& handle,
          const std::string& stem, const char* real, const char* complex)
      : call_(call), handle_(handle), name_(real) {
    for (int i = 0; i < 4; ++i)
      library.bind(forms_[i], (stem + "SDCZ"[i] + (i < 2 ? real : complex)).c_str());
  }

  void operator()(DType dtype, Parameters... arguments) const {
    call_(name_, forms_[(is_complex(dtype) ? 2 : 0) + (needs_float64(dtype) ? 1 : 0)], handle_,
          arguments...);
  }

 private:
  const Caller& call_;
  void* const& handle_;
  const char* name_;
  std::array<int (*)(void*, Parameters...), 4> forms_{};
};

class Cusolver final : public Solver {
 public:
  Cusolver(SharedLibrary library, SharedLibrary cublas, GpuDriver& driver, MemoryPool& pool)
      : driver_(driver),
        pool_(pool),
        cusolverDn_{std::move(library), {driver, "cuSOLVER", cusolver_out_of_memory}},
        cublas_{std::move(cublas), {driver, "cuBLAS", cublas_out_of_memory}} {
    cublas_.handle = make_cublas_handle(CublasApi(cublas_.library), cublas_.call);
    const CusolverApi api(cusolverDn_.library);
    Caller& call = cusolverDn_.call;
    call("start", api.cusolverDnCreate, &cusolverDn_.handle);
    call.follow_streams(cusolverDn_.handle, api.cusolverDnSetStream);
    call("start", api.cusolverDnCreateParams, &options_);
    call("start", api.cusolverDnCreateSyevjInfo, &eigh_options_);
    call("start", api.cusolverDnCreateGesvdjInfo, &svd_options_);
  }

  void lu(const Stack& a, const Stack& pivots, const Stack& info) override {
    const int n = a.rows;
    if (is_batched(a)) {
      in_batches(a, [&](int64_t i, int count) {
        getrfBatched(a.dtype, n, addresses(a, i, count), n, pivots.at(i), info.at(i), count);
      });
      return;
    }
    int size = 0;
    getrf_bufferSize(a.dtype, n, n, a.data, n, &size);
    one_by_one(a, size, [&](int64_t i, void* work) {
      getrf(a.dtype, n, n, a.at(i), n, work, pivots.at(i), info.at(i));
    });
  }

  void solve(const Stack& lu, const Stack& pivots, const Stack& b, const Stack& info) override {
    const int n = b.rows;
    if (is_batched(lu) && b.columns <= 256) {
      in_batches(b, [&](int64_t i, int count) {
        int bad_argument = 0;
        getrsBatched(b.dtype, as_it_is, n, b.columns, addresses(lu, i, count), n, pivots.at(i),
                     addresses(b, i, count), n, &bad_argument, count);
      });
      return;
    }
    one_by_one(b, 0, [&](int64_t i, void* /*work*/) {
      getrs(b.dtype, as_it_is, n, b.columns, lu.at(i), n, pivots.at(i), b.at(i), n, info.at(i));
    });
  }

  void cholesky(const Stack& a, const Stack& info) override {
    const int n = a.rows;
    if (a.count > 1 && is_batched(a)) {
      in_batches(a, [&](int64_t i, int count) {
        potrfBatched(a.dtype, lower_triangle, n, addresses(a, i, count), n, info.at(i), count);
      });
      return;
    }
    int size = 0;
    potrf_bufferSize(a.dtype, lower_triangle, n, a.data, n, &size);
    one_by_one(a, size, [&](int64_t i, void* work) {
      potrf(a.dtype, lower_triangle, n, a.at(i), n, work, size, info.at(i));
    });
  }

  void qr(const Stack& a, const Stack& scales, const Stack& info) override {
    int size = 0;
    geqrf_bufferSize(a.dtype, a.rows, a.columns, a.data, a.rows, &size);
    one_by_one(a, size, [&](int64_t i, void* work) {
      geqrf(a.dtype, a.rows, a.columns, a.at(i), a.rows, scales.at(i), work, size, info.at(i));
    });
  }

  void form_q(const Stack& a, const Stack& scales, const Stack& info) override {
    int size = 0;
    orgqr_bufferSize(a.dtype, a.rows, a.columns, scales.rows, a.data, a.rows, scales.data, &size);
    one_by_one(a, size, [&](int64_t i, void* work) {
      orgqr(a.dtype, a.rows, a.columns, scales.rows, a.at(i), a.rows, scales.at(i), work, size,
            info.at(i));
    });
  }

  void eigh(const Stack& a, bool vectors, const Stack& values, const Stack& info) override {
    const int n = a.rows;
    const int job = vectors ? with_vectors : without_vectors;
    int size = 0;
    if (rotates(n)) {
      in_batches(a, [&](int64_t i, int count) {
        syevjBatched_bufferSize(a.dtype, job, lower_triangle, n, a.at(i), n, values.at(i), &size,
                                eigh_options_, count);
        syevjBatched(a.dtype, job, lower_triangle, n, a.at(i), n, values.at(i),
                     work_for(a, size).data(), size, info.at(i), eigh_options_, count);
      });
      return;
    }
    syevd_bufferSize(a.dtype, job, lower_triangle, n, a.data, n, values.data, &size);
    one_by_one(a, size, [&](int64_t i, void* work) {
      syevd(a.dtype, job, lower_triangle, n, a.at(i), n, values.at(i), work, size, info.at(i));
    });
  }

  void eig(const Stack& a, const Stack& values, const Stack& vectors, const Stack& info) override {
    const CusolverEigApi api(cusolverDn_.library);
    const int type = data_type_of(a.dtype);
    const auto call = [&](auto* function, int64_t i, auto... rest) {
      cusolverDn_.call("geev", function, cusolverDn_.handle, options_, without_vectors,
                       vectors.data != nullptr ? with_vectors : without_vectors, a.rows, type,
                       a.at(i), a.rows, data_type_of(values.dtype), values.at(i), type, nullptr,
                       a.rows, type, vectors.at(i), a.rows, type, rest...);
    };
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    call(api.cusolverDnXgeev_bufferSize, 0, &device_bytes, &host_bytes);
    const Workspace work(pool_, static_cast<int64_t>(device_bytes));
    std::vector<std::byte> host_work(host_bytes);
    for (int64_t i = 0; i < a.count; ++i) {
      call(api.cusolverDnXgeev, i, work.data(), device_bytes, host_work.data(), host_bytes,
           info.at(i));
      driver_.synchronize();
    }
  }

  void svd(const Stack& a, const Stack& values, const Stack& u, const Stack& vh,
           const Stack& info) override {
    const int m = a.rows;
    const int n = a.columns;
    int size = 0;
    if (rotates(m)) {
      in_batches(a, [&](int64_t i, int count) {
        gesvdjBatched_bufferSize(a.dtype, with_vectors, m, n, a.at(i), m, values.at(i), u.at(i), m,
                                 vh.at(i), n, &size, svd_options_, count);
        gesvdjBatched(a.dtype, with_vectors, m, n, a.at(i), m, values.at(i), u.at(i), m, vh.at(i),
                      n, work_for(a, size).data(), size, info.at(i), svd_options_, count);
      });
      return;
    }
    const signed char job = u.data == nullptr ? 'N' : u.columns == n ? 'S' : 'A';
    gesvd_bufferSize(a.dtype, m, n, &size);
    one_by_one(a, size, [&](int64_t i, void* work) {
      gesvd(a.dtype, job, job, m, n, a.at(i), m, values.at(i), u.at(i), m, vh.at(i), n, work, size,
            nullptr, info.at(i));
    });
  }

  bool rotates(int64_t rows) const override { return rows <= most_rotated_rows; }

 private:
  struct Session {
    SharedLibrary library;
    Caller call;
    void* handle = nullptr;
  };

  static bool is_batched(const Stack& a) { return a.rows <= std::min<int64_t>(64 * a.count, 512); }

  Workspace work_for(const Stack& a, int elements) const {
    return {pool_, int64_t{elements} * itemsize(a.dtype)};
  }

  template <class Task>
  void one_by_one(const Stack& a, int work_size, const Task& task) const {
    const Workspace work = work_for(a, work_size);
    for (int64_t i = 0; i < a.count; ++i) task(i, work.data());
  }

  template <class Task>
  static void in_batches(const Stack& a, const Task& task) {
    for (int64_t first = 0; first < a.count; first += largest_batch)
      task(first, static_cast<int>(std::min(a.count - first, largest_batch)));
  }

  /// Those of `count` matrices, on the device. A loop gets the same buffers from the pool each
  /// time.
  void* addresses(const Stack& a, int64_t first, int count) {
    std::string key;
    append_key(key, std::array{a.at(first), a.at(first + 1), a.at(first + count)});
    if (const auto* known = address_lists_.find(key)) {
      pool_.order().use(known->get(), false);
      return known->get();
    }
    std::vector<void*> list(count);
    for (int i = 0; i < count; ++i) list[i] = a.at(first + i);
    const auto bytes = static_cast<int64_t>(std::span(list).size_bytes());
    void* copy = driver_.allocate(bytes);
    if (copy == nullptr) fail(ErrorKind::memory, "cuSOLVER: out of memory");
    address_lists_.insert(std::move(key), {copy, [this](void* it) { driver_.release(it); }});
    pool_.order().use(copy, true);
    driver_.upload(copy, static_cast<const void*>(list.data()), bytes);
    return copy;
  }

  GpuDriver& driver_;
  MemoryPool& pool_;
  Session cusolverDn_;
  Session cublas_;
  LruCache<std::shared_ptr<void>> address_lists_{64};
  void* options_ = nullptr;
  void* eigh_options_ = nullptr;
  void* svd_options_ = nullptr;
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDGPU_ROW(stem, real, complex, parameters)                            \
  Routine<int parameters> real{stem##_.library, stem##_.call, stem##_.handle, \
                               #stem,           #real,        #complex};
  NDGPU_CUBLAS_ROUTINES(NDGPU_ROW)
  NDGPU_CUSOLVER_ROUTINES(NDGPU_ROW)
#undef NDGPU_ROW
  // NOLINTEND(bugprone-macro-parentheses)
};

}  // namespace

std::unique_ptr<Solver> make_cusolver(const SharedLibrary& library, const SharedLibrary& cublas,
                                      GpuDriver& driver, MemoryPool& pool) {
  return std::make_unique<Cusolver>(library, cublas, driver, pool);
}

}  // namespace ndgpu::library
