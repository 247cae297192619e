"""What the sweep times: a call of each public function, by family.

`xp` is the namespace, and sweep_operands.py says what the other names are. A call that gives None
has changed `z`.
"""

UNARY = """
    abs arccos arcsin arcsinh arctan arctanh cbrt ceil conj cos cosh deg2rad exp exp2 expm1 fabs fix
    floor i0 imag invert isfinite isinf isnan log log10 log1p log2 logical_not negative positive
    rad2deg real reciprocal rint sign signbit sin sinh sqrt square tan tanh trunc angle sinc
    isposinf isneginf isreal iscomplex frexp modf spacing nan_to_num
"""
BINARY = """
    add arctan2 bitwise_and bitwise_or bitwise_xor copysign divide divmod equal floor_divide fmax
    fmin fmod gcd greater greater_equal heaviside hypot lcm less less_equal logaddexp logaddexp2
    logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal remainder
    subtract isclose allclose array_equal array_equiv
"""
REDUCTIONS = """
    sum prod mean var std min max argmin argmax all any count_nonzero ptp average nansum nanprod
    nanmean nanvar nanstd nanmin nanmax nanargmin nanargmax median nanmedian
"""
SPECIAL = """
    digamma erf erfc erfinv expit gamma gammaln i0 i0e i1 i1e j0 j1 k0 k0e k1 k1e logit ndtr ndtri
    y0 y1
"""


def each(names: str, *forms: str) -> str:
    return "".join(f"{form.format(name)}; " for name in names.split() for form in forms)


FAMILIES = {
    "elementwise": each(UNARY, "xp.{}(x)")
    + each(BINARY, "xp.{}(x, y)")
    + """
        xp.arccosh(x + 1); xp.power(x, k); xp.power(x, 3); xp.float_power(x, k); xp.ldexp(x, k)
        xp.left_shift(x, k); xp.right_shift(x, k); xp.round(x, 2); xp.clip(x, 0.25, 0.75)
        xp.where(b, x, y); x + 1; x * x[0]; x - x[:, :1]; x // 3; x % 3; z.__iadd__(y)
        xp.add(x, y, out=z); xp.astype(x, xp.int16); xp.copy(x); xp.copyto(z, x); z.fill(1)
    """,
    "chains": """
        2 * x + 3 * y; x * x + y * y - 2 * x * y; xp.where(x > y, x - y, y * 2)
        xp.sqrt(x * x + y * y); xp.sin(x) ** 2 + xp.cos(y) ** 2; 1 / (1 + xp.exp(-x))
        xp.sum((x - y) ** 2, axis=1); x / xp.sum(x, axis=1, keepdims=True)
        (x - xp.mean(x, axis=0)) / xp.std(x, axis=0); x[2:, 1:-1] + x[:-2, 1:-1] - 2 * x[1:-1, 1:-1]
    """,
    "special": each(SPECIAL, "special.{}(x)")
    + each("softmax log_softmax logsumexp", "special.{}(x, 0)", "special.{}(x, 1)")
    + """
        special.betainc(2, y + 1, x); special.gammainc(y + 1, x); special.gammaincc(y + 1, x)
        special.polygamma(1, xp.astype(x, xp.float64)); special.zeta(x + 1, y)
    """,
    "reductions": each(REDUCTIONS, "xp.{}(x)", "xp.{}(x, axis=0)", "xp.{}(x, axis=1)")
    + """
        xp.average(x, 1, y); xp.trace(s); xp.add.reduce(x); xp.bitwise_or.reduce(x, 1)
        xp.linalg.norm(x); xp.linalg.vector_norm(x, axis=1); xp.linalg.matrix_norm(x, ord=1)
        xp.linalg.trace(s); xp.trapezoid(x); xp.sum(t, axis=1); xp.max(t, axis=0)
    """,
    "scans": """
        xp.cumsum(v, 0); xp.cumsum(x, 0); xp.cumsum(x, 1); xp.cumprod(x, 1); xp.nancumsum(x, 1)
        xp.nancumprod(x, 0); xp.cumulative_sum(x, axis=1, include_initial=True)
        xp.cumulative_prod(x, axis=0); xp.maximum.accumulate(v); xp.unwrap(x * 9)
    """,
    "sorting": """
        xp.sort(v, 0); xp.sort(x, 0); xp.sort(x, 1); xp.argsort(v, stable=True)
        xp.argsort(x, 1, stable=True); xp.lexsort(xp.stack([v, w])); xp.partition(v, 9)[9]
        v[xp.argpartition(v, 9)[9]]; xp.partition(x, 2, 1)[:, 2]; xp.top_k(v, 9)[0]
        xp.searchsorted(g, v); xp.digitize(v, g); xp.quantile(v, 0.3); xp.percentile(x, 30, 1)
        xp.nanquantile(v, 0.3); xp.nanpercentile(v, 30)
    """,
    "sets and histograms": """
        xp.unique(v); xp.unique(k); xp.unique_all(v); xp.unique_counts(v); xp.unique_inverse(v)
        xp.sort(xp.unique_values(k), 0); xp.isin(v, g); xp.isin(v, w); xp.union1d(v, w)
        xp.intersect1d(v, w); xp.setdiff1d(v, w); xp.setxor1d(v, w); xp.bincount(i)
        xp.bincount(i % 100, v); xp.histogram(v, 100); xp.histogram(v, g)
        xp.histogram_bin_edges(v); xp.histogram2d(v, w)
    """,
    "indexing": """
        v[i]; x[j]; x.T[j % columns]; x[j, j % columns]; x[b]; xp.take(v, i); xp.take(x, j, 0)
        xp.take_along_axis(x, xp.astype(k, i.dtype), 1); xp.nonzero(b); xp.flatnonzero(b)
        xp.argwhere(b); xp.compress(b[:, 0], x, 0); xp.extract(b, x); xp.choose(k, [x, y, x])
        xp.select([b, x > y], [x, y]); xp.unravel_index(i, (rows, columns))
        xp.ravel_multi_index((k, k), (3, 3)); x[xp.ix_(j, j % columns)[0]]; xp.delete(x, 1, 1)
        xp.insert(x, 1, 0, 0); z.__setitem__(b, 0); z.__setitem__(j, 0); xp.put(z, i, 1)
        xp.put_along_axis(z, j[:, None] % columns, 0, 1); xp.putmask(z, b, y); xp.place(z, b, f)
        xp.fill_diagonal(z, 0); xp.add.at(z, j, y); xp.maximum.at(z, j, y)
    """,
    "joining and rearranging": each("concatenate stack vstack hstack dstack", "xp.{}([x, y])")
    + """
        xp.column_stack([v, w]); xp.append(x, y); xp.block([[x, y], [y, x]]); xp.roll(v, 7)
        xp.roll(x, 2, 1); xp.tile(x, (1, 2)); xp.repeat(x, 2, 1); xp.repeat(v, i % 3)
        xp.resize(x, (columns, rows + 1)); xp.pad(x, 2); xp.pad(x, 2, 'reflect'); xp.tril(x)
        xp.triu(x); xp.diag(u); xp.diagflat(u); xp.vander(x[:, 0], 3); xp.meshgrid(u, u)
        xp.ascontiguousarray(x.T); xp.asfortranarray(x); xp.array(x); x.flatten('C')
        xp.fft.fftshift(x); xp.fft.ifftshift(v); xp.apply_along_axis(xp.sum, 1, x[:3])
        xp.diff(x); xp.gradient(x); xp.interp(v, g, g); xp.polyval(f[:3], x)
    """,
    "views": each(
        "asarray atleast_1d atleast_2d atleast_3d ravel transpose matrix_transpose flip flipud "
        "fliplr rot90 diagonal linalg.diagonal linalg.matrix_transpose",
        "xp.{}(x)",
    )
    + """
        x[1:, ::2]; x.T; xp.reshape(x, (columns, rows)); xp.squeeze(x[:1]); xp.expand_dims(x, 0)
        xp.swapaxes(x, 0, 1); xp.moveaxis(x, 0, 1); xp.permute_dims(x, (1, 0)); xp.split(x[:2], 2)
        xp.array_split(x, 3); xp.hsplit(x, [1]); xp.vsplit(x, [1]); xp.dsplit(t, [1])
        xp.unstack(x[:3]); xp.broadcast_to(x[0], (rows, columns)); xp.broadcast_arrays(x, x[0])
        xp.lib.stride_tricks.sliding_window_view(v, 3); xp.lib.stride_tricks.as_strided(v, (9,))
    """,
    "creation": """
        xp.zeros(n, dtype=dtype); xp.ones(n, dtype=dtype); xp.full((n,), 3, dtype=dtype)
        xp.add(v, w, out=xp.empty(n, dtype=dtype)); xp.add(x, y, out=xp.empty_like(x))
        xp.zeros_like(x); xp.ones_like(x)
        xp.full_like(x, 3); xp.arange(n, dtype=dtype); xp.linspace(0, 1, n, dtype=dtype)
        xp.logspace(0, 1, n, dtype=dtype); xp.geomspace(1, 9, n, dtype=dtype)
        xp.eye(rows, columns, dtype=dtype); xp.identity(len(u), dtype=dtype); xp.indices(x.shape)
        xp.tri(rows, columns, dtype=dtype); xp.tril_indices(len(u)); xp.triu_indices(len(u))
        xp.tril_indices_from(s); xp.triu_indices_from(s); xp.diag_indices(n)
        xp.diag_indices_from(s); xp.fromfunction(xp.add, (rows, columns), dtype=dtype)
        xp.fft.fftfreq(n); xp.fft.rfftfreq(n)
    """,
    "products": """
        s @ s; xp.matmul(x, x[0]); xp.matmul(x[:, 0], x); xp.dot(v, w); xp.dot(s, s.T)
        xp.inner(s, s); xp.vdot(x, y); xp.outer(u, u); xp.vecdot(x, y); xp.matvec(x, x[0])
        xp.vecmat(x[:, 0], x); xp.tensordot(x, y, 2); xp.kron(x, x[:1, :2]); xp.multiply.outer(u, u)
        xp.cross(t[..., 0], t[..., 1]); xp.einsum('ij,ij->j', x, y); xp.einsum('aij,aik->ajk', t, t)
        t @ s[:4, :4]; xp.cov(s); xp.corrcoef(s); xp.convolve(v, f); xp.correlate(v, f)
        signal.convolve(x, s[:3, :3], 'same', 'direct'); signal.convolve2d(x, s[:3, :3])
        signal.correlate(v, f, 'valid', 'direct'); xp.linalg.multi_dot([s, s, s[0]])
        xp.linalg.matrix_power(q, 3); xp.linalg.matmul(s, s); xp.linalg.vecdot(x, y)
        xp.linalg.outer(u, u); xp.linalg.tensordot(s, s, axes=1)
        xp.linalg.cross(t[..., 0], t[..., 1])
    """,
    "linalg": each(
        "inv det slogdet cholesky eigvalsh svdvals pinv matrix_rank cond", "xp.linalg.{}(q)"
    )
    + """
        xp.linalg.solve(q, q[0]); xp.linalg.eigh(q)[0]; xp.linalg.svd(q)[1]; abs(xp.linalg.qr(q)[1])
        xp.linalg.lstsq(q, q[0])[0]; abs(xp.linalg.eig(q)[0]).max(); abs(xp.linalg.eigvals(q)).max()
    """,
    "fft": each("fft ifft rfft irfft hfft ihfft", "xp.fft.{}(x)")
    + each("fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn", "xp.fft.{}(x)"),
    "random": """
        rng.random(n, dtype); rng.standard_normal(n, dtype); rng.standard_exponential(n, dtype)
        rng.integers(0, 1000, n, dtype); rng.uniform(1, 2, n); rng.normal(1, 2, n)
        rng.lognormal(0, 0.5, n); rng.exponential(2, n); rng.standard_gamma(2.5, n, dtype)
        rng.gamma(0.5, 2, n); rng.chisquare(3, n); rng.beta(2, 3, n); rng.poisson(4, n)
        rng.poisson(400, n); rng.binomial(50, 0.3, n); rng.choice(v, n); rng.permutation(v)
        rng.permutation(x); rng.shuffle(z)
    """,
}

# Functions that NumPy and SciPy lack, and what a peer does in their place.
FOR_PEERS = {
    "special.rsqrt(x)": "1 / xp.sqrt(x)",
    "xp.cumulative_max(v)": "xp.maximum.accumulate(v)",
    "xp.cumulative_min(x, axis=1)": "xp.minimum.accumulate(x, 1)",
}
FAMILIES["additions"] = "; ".join(FOR_PEERS)

CALLS = {
    call.strip(): family
    for family, text in FAMILIES.items()
    for call in text.replace("\n", ";").split(";")
    if call.strip()
}
