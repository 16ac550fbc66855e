"""A simulated X-ray scan, whose darkest rays are its noisiest rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from werm._inputs.arguments import check_count, check_number
from werm._inputs.types import Array, ArrayLike, Seed
from werm.dgp._inputs import features, sampler

# Each ellipse is drawn over those before it: its centre, half-axes and attenuation.
_ELLIPSES = [
    ((0.0, 0.0), (0.92, 0.72), 2.0),  # the body
    ((-0.5, 0.0), (0.17, 0.2), 11.0),  # two bones
    ((0.5, 0.0), (0.17, 0.2), 11.0),
    ((0.0, 0.02), (0.11, 0.11), 2.6),  # a faint spot between them
    ((-0.15, 0.42), (0.22, 0.12), 1.2),
    ((0.2, -0.4), (0.14, 0.14), 2.8),
]
_PENALTIES = 0.04 / 2.5 ** np.arange(10)


@dataclass(frozen=True)
class LowDoseScan:
    """A CT scan of a slice of soft tissue that holds two dense bones.

    A row is a random ray through the square from -1 to 1. Its two features are an
    angle in radians, and an offset: the ray is the line
    ``u * cos(angle) + v * sin(angle) = offset``. The number of photons that arrive is
    Poisson, and y is minus the log of their share of those sent. Half a photon is
    added to each count, which keeps y finite and removes most of the log's bias.

    Parameters
    ----------
    photons : float, default=30000
        The dose: the mean number of photons that are sent along each ray.
    size : int, default=64
        Pixels along each side of the image.

    See Also
    --------
    werm.dgp.SineRegression : The paper's regression experiment.

    Examples
    --------
    >>> from werm.dgp import LowDoseScan
    >>> through_air, through_bones = [0.0, 0.99], [1.57, 0.0]
    >>> LowDoseScan().weight([through_air, through_bones]).round().tolist()
    [30000.0, 3.0]
    """

    photons: float = 30_000
    size: int = 64

    def __post_init__(self) -> None:
        check_number(self.photons, "photons", 0)
        check_count(self.size, "size")

    def sample(self, n: int, random_state: Seed = None) -> tuple[Array, Array]:
        """Draw X of shape (n, 2) and y of shape (n,)."""
        rng = sampler(n, random_state)
        X = rng.uniform([0, -1], [np.pi, 1], (n, 2))
        return X, -np.log((rng.poisson(self.weight(X)) + 0.5) / self.photons)

    def image(self) -> Array:
        """Return each pixel's attenuation. Rows follow v, and columns follow u."""
        centres = (2 * np.arange(self.size) + 1) / self.size - 1
        u, v = np.meshgrid(centres, centres)
        image = np.zeros_like(u)
        for (u0, v0), (width, height), attenuation in _ELLIPSES:
            image[np.hypot((u - u0) / width, (v - v0) / height) < 1] = attenuation
        return image

    def lengths(self, X: ArrayLike) -> sparse.csr_array:
        """Return the length of each ray in each pixel of the flattened image."""
        angle, offset = features(X, 2).T[:, :, np.newaxis]
        # At distance t along a ray, u is u0 + t * du, and v is v0 + t * dv.
        u0 = offset * np.cos(angle)
        v0 = offset * np.sin(angle)
        du = -np.sin(angle)
        dv = np.cos(angle)
        edges = np.linspace(-1, 1, self.size + 1)
        with np.errstate(divide="ignore", invalid="ignore"):  # parallel to an edge
            crossings = np.hstack([(edges - u0) / du, (edges - v0) / dv])
        t = np.sort(np.nan_to_num(crossings).clip(-2, 2))
        middle = (t[:, 1:] + t[:, :-1]) / 2
        length = np.diff(t)
        u = u0 + middle * du
        v = v0 + middle * dv
        inside = (np.maximum(abs(u), abs(v)) < 1) & (length > 0)
        column, row = (np.digitize(each[inside], edges[1:-1]) for each in (u, v))
        # Products with the matrix are faster when its indices are small.
        ray, pixel = np.array([inside.nonzero()[0], row * self.size + column], np.int32)
        return sparse.csr_array((length[inside], (ray, pixel)), (len(t), self.size**2))

    def reconstruct(
        self, lengths: sparse.csr_array, y: Array, weights: Array | None = None
    ) -> Array:
        """Fit the flattened image to rays with these :meth:`lengths`.

        It is least squares with a penalty on the differences between neighbouring
        pixels. The penalty falls until the error on the first fifth of the rays, which
        are held out, stops falling. :doc:`/book/measurements` builds it from scratch.
        """
        weights = np.ones(len(y)) if weights is None else weights / np.median(weights)
        cut = len(y) // 5
        image = np.zeros(self.size**2)
        least = np.inf
        for penalty in _PENALTIES:
            image = self._solve(lengths[cut:], y[cut:], weights[cut:], penalty, image)
            error = np.mean((lengths[:cut] @ image - y[:cut]) ** 2)
            if error > least:
                break
            least = error
            best = penalty
        return self._solve(lengths, y, weights, best, image)

    def _solve(
        self,
        lengths: sparse.csr_array,
        y: Array,
        weights: Array,
        penalty: float,
        start: Array,
    ) -> Array:
        shape = self.size - 1, self.size
        step = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=shape)
        roughness = penalty * sparse.kronsum(step.T @ step, step.T @ step)

        def curvature(image: Array) -> Array:
            return lengths.T @ (weights * (lengths @ image)) + roughness @ image

        scaling = sparse.diags_array(
            1 / (lengths.power(2).T @ weights + roughness.diagonal())
        )
        system = LinearOperator(roughness.shape, curvature)
        return cg(system, lengths.T @ (weights * y), start, M=scaling)[0]

    def bayes(self, X: ArrayLike) -> Array:
        """Return the attenuation along each ray, which is y without its noise."""
        return self.lengths(X) @ self.image().ravel()

    def weight(self, X: ArrayLike) -> Array:
        """Return the mean count of photons.

        That is close to one over the variance of y, unless only a few arrive.
        """
        return self.photons * np.exp(-self.bayes(X))
