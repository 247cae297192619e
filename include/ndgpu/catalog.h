/* The composite functions, under NumPy's names and with its meaning. The C++, C and Python
 * interfaces are all expanded from these rows, so this file has no include guard.
 *
 *     NDGPU_FUNCTION(result, name, (kind, parameter), (kind, parameter, default), ...)
 *
 * functions.hpp and ndgpu.h say what each kind is in their language. The includer defines
 * NDGPU_FUNCTION, NDGPU_REQUIRED and NDGPU_OPTIONAL, which are undefined again at the end. */
#include "ndgpu/parameters.h"

/* clang-format off */

/* Indexing. A mode is "raise", "wrap" or "clip". */
NDGPU_FUNCTION(Array, take, (Array, a), (Indices, indices), (MaybeInt, axis, NDGPU_NONE), (Text, mode, "raise"))
NDGPU_FUNCTION(void, put, (Array, a), (Indices, ind), (Value, v), (Text, mode, "raise"))
NDGPU_FUNCTION(Array, take_along_axis, (Array, arr), (Indices, indices), (MaybeInt, axis, -1))
NDGPU_FUNCTION(void, put_along_axis, (Array, arr), (Indices, indices), (Value, values), (MaybeInt, axis))
NDGPU_FUNCTION(Array, choose, (Indices, a), (Arrays, choices), (Text, mode, "raise"))
NDGPU_FUNCTION(Array, select, (Arrays, condlist), (Arrays, choicelist), (Value, fallback, 0))
NDGPU_FUNCTION(void, putmask, (Array, a), (Array, mask), (Value, values))
NDGPU_FUNCTION(void, place, (Array, arr), (Array, mask), (Value, vals))
NDGPU_FUNCTION(void, fill_diagonal, (Array, a), (Value, val))
NDGPU_FUNCTION(Arrays, unravel_index, (Indices, indices), (Dims, shape))
NDGPU_FUNCTION(Array, ravel_multi_index, (Arrays, multi_index), (Dims, dims), (Text, mode, "raise"))
NDGPU_FUNCTION(Array, insert, (Array, arr), (Indices, obj), (Value, values), (MaybeInt, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, count_nonzero, (Array, a), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false))
/* These wait for the number of their results. `erase` is NumPy's `delete`. */
NDGPU_FUNCTION(Arrays, nonzero, (Array, a))
NDGPU_FUNCTION(Array, flatnonzero, (Array, a))
NDGPU_FUNCTION(Array, argwhere, (Array, a))
NDGPU_FUNCTION(Array, compress, (Array, condition), (Array, a), (MaybeInt, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, extract, (Array, condition), (Array, arr))
NDGPU_FUNCTION(Array, erase, (Array, arr), (Indices, obj), (MaybeInt, axis, NDGPU_NONE))

/* Running totals. */
NDGPU_FUNCTION(Array, cumulative_sum, (Array, x), (MaybeInt, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Bool, include_initial, false))
NDGPU_FUNCTION(Array, cumulative_prod, (Array, x), (MaybeInt, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Bool, include_initial, false))
NDGPU_FUNCTION(Array, cumulative_min, (Array, x), (MaybeInt, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, cumulative_max, (Array, x), (MaybeInt, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, cumsum, (Array, a), (MaybeInt, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, cumprod, (Array, a), (MaybeInt, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, nancumsum, (Array, a), (MaybeInt, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, nancumprod, (Array, a), (MaybeInt, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE))

/* The methods of a binary ufunc, which is given by its name in tables.h, such as "maximum". */
NDGPU_FUNCTION(Array, ufunc_reduce, (Text, ufunc), (Array, array), (Axes, axis, 0), (DType, dtype, NDGPU_NONE), (Bool, keepdims, false), (MaybeValue, initial, NDGPU_NONE), (MaybeArray, where, NDGPU_NONE))
NDGPU_FUNCTION(Array, ufunc_accumulate, (Text, ufunc), (Array, array), (Int, axis, 0), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, ufunc_outer, (Text, ufunc), (Array, a), (Array, b))

/* Sorting and searching. Every sort is stable, and puts NaNs last. */
NDGPU_FUNCTION(Array, sort, (Array, a), (MaybeInt, axis, -1), (Text, kind, NDGPU_NONE), (Bool, stable, true), (Bool, descending, false))
NDGPU_FUNCTION(Array, argsort, (Array, a), (MaybeInt, axis, -1), (Text, kind, NDGPU_NONE), (Bool, stable, true), (Bool, descending, false))
NDGPU_FUNCTION(Array, lexsort, (Arrays, keys), (Int, axis, -1))
NDGPU_FUNCTION(Array, partition, (Array, a), (Dims, kth), (MaybeInt, axis, -1))
NDGPU_FUNCTION(Array, argpartition, (Array, a), (Dims, kth), (MaybeInt, axis, -1))
NDGPU_FUNCTION(Arrays, top_k, (Array, a), (Int, k), (MaybeInt, axis, -1), (Text, mode, "largest"), (Bool, sorted, true))
NDGPU_FUNCTION(Array, searchsorted, (Array, a), (Value, v), (Text, side, "left"), (MaybeArray, sorter, NDGPU_NONE))
NDGPU_FUNCTION(Array, digitize, (Array, x), (Array, bins), (Bool, right, false))
NDGPU_FUNCTION(Array, median, (Array, a), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanmedian, (Array, a), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, quantile, (Array, a), (Value, q), (Axes, axis, NDGPU_NONE), (Text, method, "linear"), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, percentile, (Array, a), (Value, q), (Axes, axis, NDGPU_NONE), (Text, method, "linear"), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanquantile, (Array, a), (Value, q), (Axes, axis, NDGPU_NONE), (Text, method, "linear"), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanpercentile, (Array, a), (Value, q), (Axes, axis, NDGPU_NONE), (Text, method, "linear"), (Bool, keepdims, false))

/* Sets. `unique` gives the sorted values, then whichever of the other three are asked for. */
NDGPU_FUNCTION(Arrays, unique, (Array, ar), (Bool, return_index, false), (Bool, return_inverse, false), (Bool, return_counts, false), (MaybeInt, axis, NDGPU_NONE), (Bool, equal_nan, true))
NDGPU_FUNCTION(Array, isin, (Value, element), (Value, test_elements), (Bool, assume_unique, false), (Bool, invert, false))
NDGPU_FUNCTION(Array, union1d, (Array, ar1), (Array, ar2))
NDGPU_FUNCTION(Array, intersect1d, (Array, ar1), (Array, ar2), (Bool, assume_unique, false))
NDGPU_FUNCTION(Array, setdiff1d, (Array, ar1), (Array, ar2), (Bool, assume_unique, false))
NDGPU_FUNCTION(Array, setxor1d, (Array, ar1), (Array, ar2), (Bool, assume_unique, false))

/* Histograms. Bins are given by their number or their edges. */
NDGPU_FUNCTION(Array, bincount, (Array, x), (MaybeArray, weights, NDGPU_NONE), (Int, minlength, 0))
NDGPU_FUNCTION(Array, histogram_bin_edges, (Array, a), (Value, bins, 10), (MaybeHostArray, range, NDGPU_NONE))
NDGPU_FUNCTION(Arrays, histogram, (Array, a), (Value, bins, 10), (MaybeHostArray, range, NDGPU_NONE), (Bool, density, false), (MaybeArray, weights, NDGPU_NONE))
NDGPU_FUNCTION(Arrays, histogram2d, (Array, x), (Array, y), (Value, x_bins, 10), (Value, y_bins, 10), (MaybeHostArray, range, NDGPU_NONE), (Bool, density, false), (MaybeArray, weights, NDGPU_NONE))

/* Joining and splitting. */
NDGPU_FUNCTION(Array, concat, (Arrays, arrays), (MaybeInt, axis, 0), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, stack, (Arrays, arrays), (Int, axis, 0), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, vstack, (Arrays, tup), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, hstack, (Arrays, tup), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, dstack, (Arrays, tup))
NDGPU_FUNCTION(Array, column_stack, (Arrays, tup))
NDGPU_FUNCTION(Array, append, (Array, arr), (Array, values), (MaybeInt, axis, NDGPU_NONE))
NDGPU_FUNCTION(Arrays, unstack, (Array, x), (Int, axis, 0))
NDGPU_FUNCTION(Arrays, split, (Array, ary), (Int, sections), (Int, axis, 0))
NDGPU_FUNCTION(Arrays, array_split, (Array, ary), (Int, sections), (Int, axis, 0))

/* Views. `as_strided` takes strides in bytes, and is read-only if its elements may repeat. */
NDGPU_FUNCTION(Array, atleast_1d, (Array, a))
NDGPU_FUNCTION(Array, atleast_2d, (Array, a))
NDGPU_FUNCTION(Array, atleast_3d, (Array, a))
NDGPU_FUNCTION(Arrays, broadcast_arrays, (Arrays, arrays))
NDGPU_FUNCTION(Array, moveaxis, (Array, a), (Dims, source), (Dims, destination))
NDGPU_FUNCTION(Array, flip, (Array, m), (Axes, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, flipud, (Array, m))
NDGPU_FUNCTION(Array, fliplr, (Array, m))
NDGPU_FUNCTION(Array, rot90, (Array, m), (Int, k, 1), (Axes, axes, NDGPU_NONE))
NDGPU_FUNCTION(Array, diagonal, (Array, a), (Int, offset, 0), (Int, axis1, 0), (Int, axis2, 1))
NDGPU_FUNCTION(Array, sliding_window_view, (Array, x), (Dims, window_shape), (Axes, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, as_strided, (Array, x), (Axes, shape, NDGPU_NONE), (Axes, strides, NDGPU_NONE), (Bool, writeable, true))
NDGPU_FUNCTION(Array, view_as, (Array, x), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, ascontiguousarray, (Array, a), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, asfortranarray, (Array, a), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(bool, may_share_memory, (Array, a), (Array, b))

/* Copies that shift, repeat or pad. `values` are the constants of "constant", or the ends of "linear_ramp". */
NDGPU_FUNCTION(Array, roll, (Array, a), (Dims, shift), (Axes, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, tile, (Array, a), (Dims, reps))
NDGPU_FUNCTION(Array, repeat, (Array, a), (Value, repeats), (MaybeInt, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, resize, (Array, a), (Dims, new_shape))
NDGPU_FUNCTION(Array, pad, (Array, array), (Dims, before), (Dims, after), (Text, mode, "constant"), (MaybeValue, values, NDGPU_NONE))
/* Every patch of this shape, `steps` apart, along a new first axis. */
NDGPU_FUNCTION(Array, extract_patches, (Array, x), (Dims, patch_shape), (Axes, steps, NDGPU_NONE))
/* Spreads the elements `steps` apart, with zeros between. */
NDGPU_FUNCTION(Array, inflate, (Array, x), (Dims, steps))

/* Triangles, diagonals and grids. */
NDGPU_FUNCTION(Array, identity, (Int, n), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, tri, (Int, N), (MaybeInt, M, NDGPU_NONE), (Int, k, 0), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, tril, (Array, m), (Int, k, 0))
NDGPU_FUNCTION(Array, triu, (Array, m), (Int, k, 0))
NDGPU_FUNCTION(Arrays, tril_indices, (Int, n), (Int, k, 0), (MaybeInt, m, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Arrays, triu_indices, (Int, n), (Int, k, 0), (MaybeInt, m, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, diag, (Array, v), (Int, k, 0))
NDGPU_FUNCTION(Array, diagflat, (Array, v), (Int, k, 0))
NDGPU_FUNCTION(Array, trace, (Array, a), (Int, offset, 0), (Int, axis1, 0), (Int, axis2, 1), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, vander, (Array, x), (MaybeInt, N, NDGPU_NONE), (Bool, increasing, false))
NDGPU_FUNCTION(Arrays, meshgrid, (Arrays, arrays), (Text, indexing, "xy"), (Bool, sparse, false), (Bool, copy, true))
NDGPU_FUNCTION(Array, indices, (Dims, dimensions), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, logspace, (Value, start), (Value, stop), (Int, num, 50), (Bool, endpoint, true), (Real, base, 10.0), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, geomspace, (Value, start), (Value, stop), (Int, num, 50), (Bool, endpoint, true), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
/* `linspace` with ends that may be arrays. The samples lie along a new first axis. */
NDGPU_FUNCTION(Array, linspace_between, (Value, start), (Value, stop), (Int, num, 50), (Bool, endpoint, true), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))

/* Products. */
NDGPU_FUNCTION(Array, matmul, (Array, x1), (Array, x2))
NDGPU_FUNCTION(Array, dot, (Array, a), (Array, b))
NDGPU_FUNCTION(Array, inner, (Array, a), (Array, b))
NDGPU_FUNCTION(Array, vdot, (Array, a), (Array, b))
NDGPU_FUNCTION(Array, outer, (Array, a), (Array, b))
NDGPU_FUNCTION(Array, vecdot, (Array, x1), (Array, x2), (Int, axis, -1))
NDGPU_FUNCTION(Array, matvec, (Array, x1), (Array, x2))
NDGPU_FUNCTION(Array, vecmat, (Array, x1), (Array, x2))
NDGPU_FUNCTION(Array, tensordot, (Array, a), (Array, b), (Dims, a_axes), (Dims, b_axes))
NDGPU_FUNCTION(Array, kron, (Array, a), (Array, b))
NDGPU_FUNCTION(Array, cross, (Array, a), (Array, b), (Int, axis, -1))
/* A path has a row for each step: the places of two operands, whose contraction goes to the end of the list. The
 * order is "C", or "K" for the quickest. */
NDGPU_FUNCTION(Array, einsum, (Text, subscripts), (Arrays, operands), (MaybeHostArray, path, NDGPU_NONE), (Text, order, "K"))
NDGPU_FUNCTION(Array, einsum_path, (Text, subscripts), (Arrays, operands))

/* Convolution: NumPy's, then SciPy's in any number of dimensions. A mode is "full", "same" or "valid". With
 * channels, the operands are (batch..., in, space...) and (out, in, space...). */
NDGPU_FUNCTION(Array, convolve, (Array, a), (Array, v), (Text, mode, "full"))
NDGPU_FUNCTION(Array, correlate, (Array, a), (Array, v), (Text, mode, "valid"))
NDGPU_FUNCTION(Array, signal_convolve, (Array, in1), (Array, in2), (Text, mode, "full"), (Axes, strides, NDGPU_NONE), (Bool, channels, false))
NDGPU_FUNCTION(Array, signal_correlate, (Array, in1), (Array, in2), (Text, mode, "full"), (Axes, strides, NDGPU_NONE), (Bool, channels, false))

/* Linear algebra, on stacks of matrices. Each is the function of `numpy.linalg` that follows "linalg_". A matrix
 * norm is "fro", "nuc", or a number as text: "1", "-2", "inf". */
NDGPU_FUNCTION(Array, linalg_solve, (Array, a), (Array, b))
NDGPU_FUNCTION(Array, linalg_inv, (Array, a))
NDGPU_FUNCTION(Array, linalg_det, (Array, a))
NDGPU_FUNCTION(Arrays, linalg_slogdet, (Array, a))
NDGPU_FUNCTION(Array, linalg_cholesky, (Array, a), (Bool, upper, false))
NDGPU_FUNCTION(Arrays, linalg_qr, (Array, a), (Text, mode, "reduced"))
NDGPU_FUNCTION(Arrays, linalg_eigh, (Array, a), (Text, UPLO, "L"))
NDGPU_FUNCTION(Array, linalg_eigvalsh, (Array, a), (Text, UPLO, "L"))
NDGPU_FUNCTION(Arrays, linalg_eig, (Array, a))
NDGPU_FUNCTION(Array, linalg_eigvals, (Array, a))
NDGPU_FUNCTION(Arrays, linalg_svd, (Array, a), (Bool, full_matrices, true))
NDGPU_FUNCTION(Array, linalg_svdvals, (Array, x))
NDGPU_FUNCTION(Arrays, linalg_lstsq, (Array, a), (Array, b), (MaybeValue, rcond, NDGPU_NONE))
NDGPU_FUNCTION(Array, linalg_pinv, (Array, a), (MaybeValue, rtol, NDGPU_NONE))
NDGPU_FUNCTION(Array, linalg_matrix_rank, (Array, A), (MaybeValue, tol, NDGPU_NONE), (MaybeValue, rtol, NDGPU_NONE))
NDGPU_FUNCTION(Array, linalg_matrix_power, (Array, a), (Int, n))
NDGPU_FUNCTION(Array, linalg_multi_dot, (Arrays, arrays))
NDGPU_FUNCTION(Array, linalg_vector_norm, (Array, x), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false), (Real, ord, 2.0))
NDGPU_FUNCTION(Array, linalg_matrix_norm, (Array, x), (Bool, keepdims, false), (Text, ord, "fro"))
NDGPU_FUNCTION(Array, linalg_cond, (Array, x), (Text, p, "2"))

/* Fourier transforms. Each is the function of `numpy.fft` that follows "fft_". */
#define NDGPU_LINE (Array, a), (MaybeInt, n, NDGPU_NONE), (Int, axis, -1), (Text, norm, NDGPU_NONE)
#define NDGPU_BLOCK (Array, a), (Axes, s, NDGPU_NONE), (Axes, axes, NDGPU_NONE), (Text, norm, NDGPU_NONE)
NDGPU_FUNCTION(Array, fft_fft, NDGPU_LINE)
NDGPU_FUNCTION(Array, fft_ifft, NDGPU_LINE)
NDGPU_FUNCTION(Array, fft_rfft, NDGPU_LINE)
NDGPU_FUNCTION(Array, fft_irfft, NDGPU_LINE)
NDGPU_FUNCTION(Array, fft_hfft, NDGPU_LINE)
NDGPU_FUNCTION(Array, fft_ihfft, NDGPU_LINE)
NDGPU_FUNCTION(Array, fft_fft2, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_ifft2, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_rfft2, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_irfft2, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_fftn, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_ifftn, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_rfftn, NDGPU_BLOCK)
NDGPU_FUNCTION(Array, fft_irfftn, NDGPU_BLOCK)
#undef NDGPU_LINE
#undef NDGPU_BLOCK
NDGPU_FUNCTION(Array, fft_fftfreq, (Int, n), (Real, d, 1.0), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, fft_rfftfreq, (Int, n), (Real, d, 1.0), (DType, dtype, NDGPU_NONE), (Device, device, NDGPU_NONE))
NDGPU_FUNCTION(Array, fft_fftshift, (Array, x), (Axes, axes, NDGPU_NONE))
NDGPU_FUNCTION(Array, fft_ifftshift, (Array, x), (Axes, axes, NDGPU_NONE))

/* Calculus. `gradient` is along one axis, whose spacing is a step or the coordinates. */
NDGPU_FUNCTION(Array, diff, (Array, a), (Int, n, 1), (Int, axis, -1), (MaybeValue, prepend, NDGPU_NONE), (MaybeValue, append, NDGPU_NONE))
NDGPU_FUNCTION(Array, gradient, (Array, f), (Value, spacing, 1), (Int, axis, -1), (Int, edge_order, 1))
NDGPU_FUNCTION(Array, trapezoid, (Array, y), (MaybeArray, x, NDGPU_NONE), (Value, dx, 1.0), (Int, axis, -1))
NDGPU_FUNCTION(Array, interp, (Array, x), (Array, xp), (Array, fp), (MaybeValue, left, NDGPU_NONE), (MaybeValue, right, NDGPU_NONE), (MaybeValue, period, NDGPU_NONE))
NDGPU_FUNCTION(Array, polyval, (Array, p), (Array, x))
NDGPU_FUNCTION(Array, unwrap, (Array, p), (MaybeValue, discont, NDGPU_NONE), (Int, axis, -1), (Real, period, 6.283185307179586))
/* `unwrap` with an integer period, which keeps a signed integer dtype. */
NDGPU_FUNCTION(Array, unwrap_integers, (Array, p), (Int, period), (MaybeValue, discont, NDGPU_NONE), (Int, axis, -1))

/* Statistics. `average` gives the sum of the weights too. */
NDGPU_FUNCTION(Array, ptp, (Array, a), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Arrays, average, (Array, a), (Axes, axis, NDGPU_NONE), (MaybeArray, weights, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, cov, (Array, m), (MaybeArray, y, NDGPU_NONE), (Bool, rowvar, true), (Bool, bias, false), (MaybeInt, ddof, NDGPU_NONE), (MaybeArray, fweights, NDGPU_NONE), (MaybeArray, aweights, NDGPU_NONE), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, corrcoef, (Array, x), (MaybeArray, y, NDGPU_NONE), (Bool, rowvar, true), (DType, dtype, NDGPU_NONE))
NDGPU_FUNCTION(Array, nansum, (Array, a), (Axes, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanprod, (Array, a), (Axes, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanmean, (Array, a), (Axes, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanvar, (Array, a), (Axes, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Real, ddof, 0.0), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanstd, (Array, a), (Axes, axis, NDGPU_NONE), (DType, dtype, NDGPU_NONE), (Real, ddof, 0.0), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanmin, (Array, a), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanmax, (Array, a), (Axes, axis, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanargmin, (Array, a), (MaybeInt, axis, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, nanargmax, (Array, a), (MaybeInt, axis, NDGPU_NONE), (Bool, keepdims, false))

/* Elementwise functions that are made of others, and comparisons. */
NDGPU_FUNCTION(Array, isclose, (Value, a), (Value, b), (Value, rtol, 1e-5), (Value, atol, 1e-8), (Bool, equal_nan, false))
NDGPU_FUNCTION(bool, allclose, (Value, a), (Value, b), (Value, rtol, 1e-5), (Value, atol, 1e-8), (Bool, equal_nan, false))
NDGPU_FUNCTION(bool, array_equal, (Array, a1), (Array, a2), (Bool, equal_nan, false))
NDGPU_FUNCTION(Array, nan_to_num, (Array, x), (Bool, copy, true), (Value, nan, 0.0), (MaybeValue, posinf, NDGPU_NONE), (MaybeValue, neginf, NDGPU_NONE))
NDGPU_FUNCTION(Array, around, (Array, a), (Int, decimals, 0))
NDGPU_FUNCTION(Array, angle, (Array, z), (Bool, deg, false))
NDGPU_FUNCTION(Array, sinc, (Array, x))
NDGPU_FUNCTION(Array, isposinf, (Array, x))
NDGPU_FUNCTION(Array, isneginf, (Array, x))
NDGPU_FUNCTION(Array, isreal, (Array, x))
NDGPU_FUNCTION(Array, iscomplex, (Array, x))
NDGPU_FUNCTION(Array, float_power, (Value, x1), (Value, x2))
NDGPU_FUNCTION(Array, ldexp, (Array, x1), (Array, x2))
NDGPU_FUNCTION(Arrays, frexp, (Array, x))
NDGPU_FUNCTION(Arrays, modf, (Array, x))
NDGPU_FUNCTION(Array, spacing, (Array, x))

/* Special functions, under SciPy's names. Most are in tables.h. */
NDGPU_FUNCTION(Array, betainc, (Value, a), (Value, b), (Value, x))
NDGPU_FUNCTION(Array, polygamma, (Array, n), (Array, x))
NDGPU_FUNCTION(Array, riemann_zeta, (Array, x))
NDGPU_FUNCTION(Array, logsumexp, (Array, a), (Axes, axis, NDGPU_NONE), (MaybeArray, b, NDGPU_NONE), (Bool, keepdims, false))
NDGPU_FUNCTION(Array, softmax, (Array, x), (Axes, axis, NDGPU_NONE))
NDGPU_FUNCTION(Array, log_softmax, (Array, x), (Axes, axis, NDGPU_NONE))

/* Random arrays. Each is the method of NumPy's Generator that follows "random_". Without a size, the
 * parameters give the shape. `random_bits` is the stream itself, as uint32 or uint64. */
#define NDGPU_SIZE (Axes, size, NDGPU_NONE)
#define NDGPU_DEVICE (Device, device, NDGPU_NONE)
NDGPU_FUNCTION(Array, random_bits, (Generator, generator), NDGPU_SIZE, (DType, dtype, NDGPU_NONE), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_random, (Generator, generator), NDGPU_SIZE, (DType, dtype, NDGPU_NONE), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_uniform, (Generator, generator), (Value, low, 0.0), (Value, high, 1.0), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_integers, (Generator, generator), (Value, low), (MaybeValue, high, NDGPU_NONE), NDGPU_SIZE, (DType, dtype, NDGPU_NONE), (Bool, endpoint, false), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_standard_normal, (Generator, generator), NDGPU_SIZE, (DType, dtype, NDGPU_NONE), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_normal, (Generator, generator), (Value, loc, 0.0), (Value, scale, 1.0), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_lognormal, (Generator, generator), (Value, mean, 0.0), (Value, sigma, 1.0), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_standard_exponential, (Generator, generator), NDGPU_SIZE, (DType, dtype, NDGPU_NONE), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_exponential, (Generator, generator), (Value, scale, 1.0), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_standard_gamma, (Generator, generator), (Value, shape), NDGPU_SIZE, (DType, dtype, NDGPU_NONE), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_gamma, (Generator, generator), (Value, shape), (Value, scale, 1.0), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_chisquare, (Generator, generator), (Value, df), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_beta, (Generator, generator), (Value, a), (Value, b), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_poisson, (Generator, generator), (Value, lam, 1.0), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_binomial, (Generator, generator), (Value, n), (Value, p), NDGPU_SIZE, NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_choice, (Generator, generator), (Value, a), NDGPU_SIZE, (Bool, replace, true), (MaybeArray, p, NDGPU_NONE), (Int, axis, 0), NDGPU_DEVICE)
NDGPU_FUNCTION(Array, random_permutation, (Generator, generator), (Value, x), (Int, axis, 0), NDGPU_DEVICE)
NDGPU_FUNCTION(void, random_shuffle, (Generator, generator), (Array, x), (Int, axis, 0))
#undef NDGPU_SIZE
#undef NDGPU_DEVICE

/* clang-format on */

#undef NDGPU_FUNCTION
#undef NDGPU_REQUIRED
#undef NDGPU_OPTIONAL
