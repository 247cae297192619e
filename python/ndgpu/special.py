"""Special functions, under SciPy's names."""

from numpy.typing import ArrayLike

from ndgpu import _core
from ndgpu._core import Array

betainc = _core._betainc
erf = _core._erf
erfc = _core._erfc
erfinv = _core._erfinv
gamma = _core._gamma
gammainc = _core._gammainc
gammaincc = _core._gammaincc
i0 = _core._i0
i0e = _core._i0e
i1 = _core._i1
i1e = _core._i1e
j0 = _core._j0
j1 = _core._j1
k0 = _core._k0
k0e = _core._k0e
k1 = _core._k1
k1e = _core._k1e
log_softmax = _core._log_softmax
logit = _core._logit
logsumexp = _core._logsumexp
ndtr = _core._ndtr
ndtri = _core._ndtri
polygamma = _core._polygamma
rsqrt = _core._rsqrt
softmax = _core._softmax
y0 = _core._y0
y1 = _core._y1
digamma = psi = _core._digamma
expit = sigmoid = _core._expit
gammaln = lgamma = _core._gammaln


def zeta(x: ArrayLike, q: ArrayLike | None = None, out: Array | None = None) -> Array:
    """Hurwitz's zeta function, or without `q` Riemann's."""
    return _core._riemann_zeta(x, out=out) if q is None else _core._zeta(x, q, out=out)
