"""Expressions that must give NumPy's results, by family. `xp` is the namespace.

The inputs are v (7,), m (4, 5) and t (2, 3, 4), which are floats; g, which is m with NaNs; z,
complex like v; i (9,) and k (4, 5), small integers with repeats; and b, bool like m.
"""

CALLS = {
    "indexing": """
        v[[1, -1, 1]]; v[i]; m[[0, 2]]; m[:, [4, 0]]; m[[0, 1], [2, 3]]; m[[[0], [3]], [1, 2]]
        v[[]]; t[[0, 1], :, [1, 2]]; t[:, [0, 2], [1, 3]]; t[0, :, [1, 2]]; t[..., [1], None]
        m.T[::-1][i % 5]; t[None, [1], ..., 2]; t[[1, 0], None, [0, 1]]; v[k]
        v[np.array([2], 'uint8')]; v[(1, 2),]; m[b]; m.T[b.T]; m[b[:, 0]]; m[:, b[0]]
        t[t[:, :, 0] > 0]; t[:, t[0] > 0]; m[m > 9]; m[True]; m[False]; t[[True, False], :, [1, 2]]
        t.T[:, t.T[0] > 0]; z[z.real > 0]; xp.take(m, [1, 7]); m.take(k[0] % 4, 0)
        xp.take(v, [9, -9], mode='wrap'); xp.take(v, 2); xp.take(v, [9, -9], mode='clip')
        xp.take_along_axis(m, k % 5, 1); xp.take_along_axis(m, k[:1] % 4, 0); xp.nonzero(b)
        xp.where(b); xp.flatnonzero(i); xp.argwhere(t > 0); xp.count_nonzero(k, axis=0)
        xp.compress([True, False, True], m, 1); xp.extract(b, m); xp.choose(k % 3, [m, -m, 0.5])
        xp.select([m > 0.5, m > 0], [m, k], 7); xp.unravel_index(i, (2, 4))
        m[xp.ix_([0, 2], [1, 3])]; xp.ravel_multi_index((k % 2, k % 3), (2, 3))
        xp.delete(m, [0, -1], 1); xp.delete(v, np.s_[::2]); xp.insert(v, 2, 9)
        xp.delete(m, -1, 0); xp.delete(m, [0], 1); xp.insert(m, -1, 7, 1); xp.insert(v, len(v), 9)
        xp.insert(m, [1, 1, 4], 0, 0); xp.insert(m, 1, [1, 2, 3, 4], 1); m.flat[[3, 9]]
    """,
    "scans": """
        v.cumsum(); m.cumsum(); t.cumsum(1); xp.cumsum(m.T, 0); xp.cumprod(m, 1); b.cumsum(1)
        z.cumprod(); xp.cumsum(k, 0, 'int8'); xp.cumulative_sum(v, include_initial=True)
        xp.cumsum(v[:1]); xp.cumsum(v[:0]); xp.cumulative_prod(m, axis=0, include_initial=True)
        xp.nancumsum(g, 1); xp.nancumprod(g); xp.maximum.accumulate(g, 1); xp.minimum.accumulate(i)
        xp.logical_xor.accumulate(b); xp.subtract.accumulate(v); xp.add.reduce(m)
        xp.maximum.reduce(t, (0, 2)); xp.subtract.reduce(m, 1); xp.bitwise_or.reduce(k, None)
        xp.logical_and.reduce(b, 1); xp.multiply.outer(v, m); xp.gcd.reduce(i * 6)
        xp.add.reduce(m, 1, initial=3, where=b); xp.logaddexp.reduce(v); xp.less.outer(i, i)
    """,
    "sorting": """
        xp.sort(v); xp.sort(g, 0); xp.sort(t, None); xp.sort(z); xp.sort(b)
        xp.argsort(i, stable=True); xp.argsort(k, 0, 'stable'); xp.argsort(g, stable=True)
        xp.sort(m.astype('float16')); xp.sort(v[:0]); xp.lexsort((k[0], k[1] % 2)); xp.lexsort(k)
        xp.partition(v, 3)[3]; v[xp.argpartition(v, 2)[2]]; xp.searchsorted(xp.sort(i), k)
        xp.searchsorted(xp.sort(i), k, 'right'); xp.searchsorted(v[:0], m)
        xp.searchsorted(v, 0.1, sorter=xp.argsort(v)); xp.searchsorted(xp.sort(g, None), g[0])
        xp.digitize(m, [-0.5, 0, 0.5]); xp.digitize(k, [5, 3, 1], True); xp.median(v)
        xp.median(t, (0, 2)); xp.median(k, 0, keepdims=True); xp.median(g, 1); xp.nanmedian(g, 0)
        xp.quantile(m, [0, 0.3, 1], 1); xp.percentile(i, 35); xp.nanpercentile(g, [10, 60], 0)
        xp.quantile(i, 0.4, method='lower')
        [xp.quantile(v, [0, 0.1, 0.5, 3 / 7, 0.93, 1], method=it) for it in METHODS]
    """,
    "sets and histograms": """
        xp.unique(k); xp.unique(g); xp.unique(k, True, True, True)
        xp.unique(k % 2, True, True, True, 1); xp.unique(i, return_counts=True)
        xp.unique(i[:0], True, True, True); tuple(xp.unique_all(g)); xp.isin(k, [1, 2])
        xp.isin(k, xp.arange(0, 200, 2), invert=True); xp.union1d(i, k + 3)
        xp.intersect1d(i, k + 3); xp.setdiff1d(k, i[:3]); xp.setxor1d(i, k + 3); xp.bincount(i)
        xp.bincount(i[:7], v, 12); xp.histogram(m); xp.histogram(k, 3)
        xp.histogram(m, [-1, 0, 0.2, 1]); xp.histogram(m, 4, (0, 1), True)
        xp.histogram(m, 3, weights=m); xp.histogram(v[:0], 2); xp.histogram(v * 0)
        xp.histogram_bin_edges(v, 3); xp.histogram2d(m[0], m[1], (2, 3))
        xp.histogram2d(m.ravel(), k.ravel(), [[-1, 0, 1], 3], density=True)
    """,
    "linalg": """
        xp.linalg.norm(t); xp.linalg.norm(z, 3); xp.linalg.norm(k, 1, 0); xp.linalg.norm(v, 0)
        xp.linalg.norm(t, 'nuc', (2, 0), True); xp.linalg.vector_norm(t, axis=(0, 2), ord=-np.inf)
        [xp.linalg.norm(m, it) for it in (None, 'fro', 1, -1, 2, -2, np.inf, -np.inf)]
        xp.linalg.matrix_norm(t, keepdims=True); xp.linalg.matrix_power(k[:, :4], 5)
        xp.linalg.matrix_power(m[:, :4], -2); xp.linalg.matrix_power(t[..., :3], 0)
        xp.linalg.matrix_rank(xp.outer(v, v)); xp.linalg.matrix_rank(t, 0.7); xp.linalg.pinv(t)
        xp.linalg.pinv(m, rtol=0.5); xp.linalg.lstsq(m.T, v[:5]); xp.linalg.lstsq(m, k)
        xp.linalg.lstsq(xp.ones((3, 2)), v[:3], -1)[3]; xp.linalg.cond(m); xp.linalg.trace(t)
        xp.linalg.cond(m[:, :4], 1); xp.linalg.multi_dot([v[:4], m, k.T, m, v[:5]])
        xp.linalg.diagonal(t, offset=1); xp.linalg.outer(v, z); xp.linalg.det(k[:, :4]) / 1000
        xp.matvec(t, v[:4]); xp.vecmat(z[:3], t); xp.einsum('ij,kj', k, m, dtype=complex)
    """,
    "joining and views": """
        xp.concatenate([m, k]); xp.concat((m, t), axis=None); xp.stack([v, v * 2], -1)
        xp.concatenate([m.T, m.T], 1).strides; xp.pad(m.T, 1).strides; xp.stack([m.T] * 2).strides
        xp.vstack([v, v]); xp.hstack([m, b]); xp.hstack([v, 1]); xp.dstack([m, m])
        xp.column_stack([m[:, 0], m]); xp.append(v, 3); xp.block([[m, k], [xp.ones((1, 10))]])
        xp.split(t, 2, 2); xp.split(v, [2, 5, 9]); xp.array_split(v, 3); xp.hsplit(m, [1])
        xp.vsplit(m, 2); xp.dsplit(t, 4); xp.unstack(m, axis=1); xp.atleast_3d(v)
        xp.atleast_2d(1, v); xp.broadcast_arrays(m, v[:5]); xp.moveaxis(t, [0, 1], [-1, 0])
        xp.flip(t, (0, 2)); xp.flipud(m); xp.fliplr(m); xp.rot90(t, -1, (2, 1)); m.diagonal(1)
        xp.diagonal(t, -1, 2, 0); xp.lib.stride_tricks.sliding_window_view(m, (2, 3))
        xp.lib.stride_tricks.sliding_window_view(m, 2, 0)
        xp.lib.stride_tricks.as_strided(v, (3, 2), (16, 8)); m.view('int64'); m.view('uint8')
        xp.lib.stride_tricks.as_strided(v[::2], (3,)); xp.lib.stride_tricks.as_strided(m, (3, 2))
        z.view(float); m[:, :4].copy().view(complex); (m + 1).view('uint32')[1:] // 3
        xp.ascontiguousarray(m.T).strides; xp.asfortranarray(m).strides; t.T.argmax(1).strides
        xp.array([v[0], 2, v[1] * 2]); xp.array([[v], [v]]); xp.array(v, ndmin=3)
        m.reshape(5, 4, order='F'); m.ravel('F'); m.T.flatten('K'); m.copy('F').strides
        xp.copy(m.T).strides; xp.zeros((2, 3), order='F').strides; xp.ones_like(m, shape=3)
        m.astype('f', order='F').strides
    """,
    "rearranging and grids": """
        xp.roll(v, 2); xp.roll(m, -7); xp.roll(t, (1, -1), (0, 2)); xp.roll(m.T, 1, 0)
        xp.roll(t.transpose(2, 0, 1), (1, 2), (0, 2)); xp.roll(m.T, 1, 1).strides
        xp.tile(m, (2, 1, 2)); xp.tile(m, 2); xp.tile(v[0], 3); xp.repeat(m, 2, 1); m.repeat(2)
        xp.repeat(v, i[:7]); xp.resize(v, (3, 4)); xp.pad(m, 1)
        xp.pad(k, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))); xp.pad(v, (0, 0), 'edge')
        [xp.pad(it, ((2, 9), (6, 1)), mode) for it in (m, k) for mode in PAD_MODES]
        xp.pad(m, 3, 'linear_ramp', end_values=(1, 2)); xp.identity(3); xp.tri(3, 4, -1)
        xp.tril(t, 1); xp.triu(b); xp.tril_indices(4, -1); xp.triu_indices(3, 1, 5); xp.diag(v, -2)
        xp.diag(m, 1); xp.diagflat(k[:2, :2]); m.trace(); xp.trace(t, 0, 1, 2); xp.vander(v, 3)
        xp.vander(i, increasing=True); xp.meshgrid(v, i, v[:2])
        xp.meshgrid(v, i, indexing='ij', sparse=True); xp.indices((2, 3))
        xp.indices((2, 3), sparse=True); xp.mgrid[:2, 0:1:3j]; xp.ogrid[1:3, :4]; xp.mgrid[0:1:0.25]
        xp.r_[0, v, 1:3]; xp.c_[v, v]; xp.fromfunction(lambda r, c: r * 10 + c, (2, 3))
        xp.logspace(0, 2, 5, base=2); xp.geomspace(-1, -100, 4); xp.linspace(0, 1, 5, retstep=True)
        xp.linspace(v[:2], 3, 4, axis=1); m[xp.diag_indices(3)]; xp.apply_along_axis(xp.sort, 1, t)
        xp.apply_along_axis(xp.sum, 0, m)
    """,
    "products and calculus": """
        m @ m.T; t @ m; v @ v; v[:4] @ m; m @ v[:5]; k @ k.T; b @ b.T; m[:, :0] @ m[:0]
        xp.dot(t, m); xp.dot(2, v); xp.inner(m, m); xp.vdot(z, z * 2j); xp.outer(v, m)
        xp.vecdot(z, z + 1); xp.tensordot(t, t, ([0, 2], [0, 2])); xp.tensordot(t, m, 1)
        xp.kron(m, v); xp.cross(m[:, :3], v[:3]); xp.diff(m, 2, 0); xp.diff(b)
        xp.diff(v, prepend=0, append=v[:2]); xp.gradient(m); xp.gradient(i, 0.5, edge_order=2)
        xp.gradient(t, xp.asarray([0, 1, 3, 7]), axis=2, edge_order=2); xp.gradient(v, xp.sort(v))
        xp.trapezoid(m, dx=0.1, axis=0); xp.trapezoid(m, v[:5]); xp.interp(m, xp.sort(v), i[:7])
        xp.interp(k, [1, 2, 4], [0, 1j, 3], -1, 9); xp.interp(0.3, [0, 1], [2, 4])
        xp.polyval([1, -2, 3], m); xp.interp(m * 9, [1, 5, 3], [0, 1, 4], period=6)
        xp.polyval(v, 2); xp.unwrap(m * 9)
    """,
    "statistics and numerics": """
        xp.ptp(m, 0); xp.average(m); xp.average(m, 1, v[:5], True); xp.average(k, weights=k + 1)
        xp.cov(m); xp.cov(v, z); xp.cov(m, rowvar=False, ddof=0); xp.cov(v)
        xp.cov(m, fweights=k[0] + 1, aweights=abs(m[0])); xp.corrcoef(m); xp.corrcoef(v, v**2)
        xp.nansum(g, 0); xp.nanprod(g); xp.nanmean(g, 1); xp.nanvar(g, 0); xp.nanstd(g, ddof=1)
        xp.fmin.reduce(g, 1); xp.fmax.accumulate(g); xp.fmax.reduce(k); xp.fmin.accumulate(k)
        xp.nanmin(g, 0); xp.nanmax(g); xp.nanargmin(g, 1); xp.nanargmax(g); xp.nanmean(k)
        m.sum(where=b); m.max(1, initial=0.2); xp.min(k, where=b, initial=3)
        m.mean(0, where=m > -0.9); xp.std(m, where=b); xp.all(b, where=b); xp.max(v[:0], initial=-1)
        xp.isclose(g, m + 1e-9); xp.isclose(g, g, equal_nan=True); xp.allclose(v, v + 1e-3)
        xp.array_equal(k, k * 1.0); 3 in k; xp.nan_to_num(g / (k > 2))
        xp.nan_to_num(g, nan=-1, posinf=2); xp.round(m, 2); (k * 17).round(-1); z.round(1)
        xp.angle(z, True); xp.sinc(k / 2); xp.isposinf(1 / (k * 1.0)); xp.isreal(z)
        xp.float_power(k, -2); xp.ldexp(m, k); xp.frexp(m * k); xp.modf(m * 9); xp.spacing(m)
        xp.divmod(k, 3); xp.clip(m, a_max=0, a_min=-0.5); xp.add(m, 1, out=xp.ones((4, 5)), where=b)
        xp.add(k, k, dtype='float32'); xp.i0(m); xp.multiply(m, 9, out=k.copy(), casting='unsafe')
        xp.cumsum(v, out=xp.empty(7)); round(v[0], 1); round(v[0] * 9)
    """,
}

# Each changes x, which starts as a copy of m.
STATEMENTS = """
    x[[0, 2]] = 1; x[[0, 1, 0, 1]] = m; x[:, [1, 1, 3]] += 1; x[k % 4, k % 5] = m; x[b] = x[b] * 2
    x[b[:, 0]] = v[:5]; x[:, b[0]] = 0; x.T[[4, 0], ::-1] = x[:, :2].T
    x[[1, 2], 1:] = x[[2, 1], :-1]; x[[]] = 0; x[b] = [7]; x[0, [1, 2]] = [[3, 4]]
    xp.add.at(x, (k % 4, k % 2), m); xp.add.at(x, [0, 1, 1], 1); xp.maximum.at(x, (0, i % 5), i)
    xp.subtract.at(x[0], i % 5, 2); xp.multiply.at(x, ([1, 1], [2, 2]), 3)
    xp.put(x, [0, 7, -1], [1, 2]); x.T.put([22, 3], 5, mode='wrap')
    xp.put_along_axis(x, k[:, :1] % 5, 9, 1); xp.putmask(x, b, [1, 2, 3]); xp.place(x, b, [1, 2, 3])
    xp.fill_diagonal(x, [1, 2]); xp.copyto(x, k, where=b); x.sort(0); x.flat[::6] = 0
    x.flat = [1, 2]; x.view('int64')[1] ^= -2**63; x.view('uint8')[:, 7::8] = 64
    x[:, :4] @= m[:, 1:]; x.ravel().view(complex).imag = 3
    xp.nan_to_num(xp.sqrt(x, out=x), copy=False)
"""
