// Factorisations on the CPU, by the Fortran interface of the LAPACK in OpenBLAS.
#include <cmath>
#include <cstring>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "ir/element.hpp"
#include "library/openblas.hpp"

namespace ndgpu::library {
namespace {

/// Fortran takes every argument by address, and after them the length of each string.
class Routine {
 public:
  explicit Routine(void* address) : address_(address) {}

  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    using Function = void (*)(decltype(pass(arguments))..., size_t, size_t);
    reinterpret_cast<Function>(address_)(pass(arguments)..., 1, 1);
  }

 private:
  static const void* pass(const int& value) { return &value; }
  static const void* pass(const void* array) { return array; }

  void* address_;
};

/// Memory that a routine works in. With a size of -1 the routine only stores the size that it
/// wants.
class Work {
 public:
  explicit Work(DType dtype, int64_t size = -1)
      : dtype_(dtype),
        size_(static_cast<int>(size)),
        memory_(std::make_unique_for_overwrite<std::byte[]>(std::max<int64_t>(size, 1) *
                                                            itemsize(dtype))) {}

  void* data() const { return memory_.get(); }
  const int& size() const { return size_; }
  /// The memory that a routine has asked for. A float32 may have been rounded down.
  Work granted() const {
    const double wanted = std::ceil(decode(data(), dtype_).real() * (1 + 0x1p-22));
    if (wanted > std::numeric_limits<int>::max()) throw std::bad_alloc();
    return Work(dtype_, static_cast<int64_t>(wanted));
  }

 private:
  DType dtype_;
  int size_;
  std::unique_ptr<std::byte[]> memory_;
};

/// Calls `run` to ask for work memory, and again with it.
template <class Run>
void with_work(DType dtype, const Run& run) {
  const Work query(dtype);
  run(query);
  run(query.granted());
}

class Lapack final : public Solver {
 public:
  explicit Lapack(SharedLibrary library)
      : library_(std::move(library)), prefix_(prefix_in(library_)) {}

  void lu(const Stack& a, const Stack& pivots, const Stack& info) override {
    each(a, "getrf", [&](Routine getrf, int64_t i) {
      getrf(a.rows, a.columns, a.at(i), a.rows, pivots.at(i), info.at(i));
    });
  }

  void solve(const Stack& lu, const Stack& pivots, const Stack& b, const Stack& info) override {
    each(b, "getrs", [&](Routine getrs, int64_t i) {
      getrs("N", b.rows, b.columns, lu.at(i), b.rows, pivots.at(i), b.at(i), b.rows, info.at(i));
    });
  }

  void cholesky(const Stack& a, const Stack& info) override {
    each(a, "potrf",
         [&](Routine potrf, int64_t i) { potrf("L", a.rows, a.at(i), a.rows, info.at(i)); });
  }

  void qr(const Stack& a, const Stack& scales, const Stack& info) override {
    each(a, "geqrf", [&](Routine geqrf, int64_t i) {
      with_work(a.dtype, [&](const Work& work) {
        geqrf(a.rows, a.columns, a.at(i), a.rows, scales.at(i), work.data(), work.size(),
              info.at(i));
      });
    });
  }

  void form_q(const Stack& a, const Stack& scales, const Stack& info) override {
    each(a, is_complex(a.dtype) ? "ungqr" : "orgqr", [&](Routine orgqr, int64_t i) {
      with_work(a.dtype, [&](const Work& work) {
        orgqr(a.rows, a.columns, scales.rows, a.at(i), a.rows, scales.at(i), work.data(),
              work.size(), info.at(i));
      });
    });
  }

  void eigh(const Stack& a, bool vectors, const Stack& values, const Stack& info) override {
    each(a, is_complex(a.dtype) ? "heevd" : "syevd", [&](Routine syevd, int64_t i) {
      const auto run = [&](const Work& work, const Work& reals, const Work& integers) {
        const auto with = [&](const auto&... more) {
          syevd(vectors ? "V" : "N", "L", a.rows, a.at(i), a.rows, values.at(i), work.data(),
                work.size(), more..., integers.data(), integers.size(), info.at(i));
        };
        is_complex(a.dtype) ? with(reals.data(), reals.size()) : with();
      };
      const Work work(a.dtype);
      const Work reals(values.dtype);
      const Work integers(int32);
      run(work, reals, integers);
      run(work.granted(), is_complex(a.dtype) ? reals.granted() : Work(values.dtype),
          integers.granted());
    });
  }

  void eig(const Stack& a, const Stack& values, const Stack& vectors, const Stack& info) override {
    const int size = a.rows;
    const DType real = part_of(a.dtype);
    const size_t bytes = itemsize(real);
    each(a, "geev", [&](Routine geev, int64_t i) {
      const char* job = vectors.data != nullptr ? "V" : "N";
      const Work reals(real, 2 * int64_t{size});
      auto* parts = static_cast<std::byte*>(reals.data());
      with_work(a.dtype, [&](const Work& work) {
        if (is_complex(a.dtype)) {
          geev("N", job, size, a.at(i), size, values.at(i), vectors.at(i), size, vectors.at(i),
               size, work.data(), work.size(), parts, info.at(i));
        } else {
          geev("N", job, size, a.at(i), size, parts, parts + size * bytes, vectors.at(i), size,
               vectors.at(i), size, work.data(), work.size(), info.at(i));
        }
      });
      for (int part = 0; part < 2 * size && !is_complex(a.dtype); ++part) {
        std::memcpy(static_cast<std::byte*>(values.at(i)) + part * bytes,
                    parts + (part % 2 * size + part / 2) * bytes, bytes);
      }
    });
  }

  void svd(const Stack& a, const Stack& values, const Stack& u, const Stack& vh,
           const Stack& info) override {
    const char* job = u.data == nullptr ? "N" : u.columns == a.columns ? "S" : "A";
    const int64_t n = a.columns;
    const int64_t real_count =
        u.data == nullptr ? 7 * n : n * std::max(5 * n + 5, 2 * (a.rows + n) + 1);
    each(a, "gesdd", [&](Routine gesdd, int64_t i) {
      const Work reals(values.dtype, is_complex(a.dtype) ? real_count : 0);
      const Work integers(int32, 8 * n);
      with_work(a.dtype, [&](const Work& work) {
        const auto with = [&](const auto&... more) {
          gesdd(job, a.rows, a.columns, a.at(i), a.rows, values.at(i), u.at(i), a.rows, vh.at(i),
                a.columns, work.data(), work.size(), more..., integers.data(), info.at(i));
        };
        is_complex(a.dtype) ? with(reals.data()) : with();
      });
    });
  }

 private:
  template <class Task>
  void each(const Stack& a, const char* name, const Task& task) const {
    void (*address)() = nullptr;
    library_.bind(address, (prefix_ + precision_letter(a.dtype) + name + '_').c_str());
    const Routine routine(reinterpret_cast<void*>(address));
    for_each_matrix(a.count, int64_t{a.rows} * a.rows * a.columns * 8,
                    [&](int64_t i) { task(routine, i); });
  }

  SharedLibrary library_;
  std::string prefix_;
};

}  // namespace

std::unique_ptr<Solver> make_lapack(const SharedLibrary& library) {
  return std::make_unique<Lapack>(library);
}

}  // namespace ndgpu::library
