"""Where thresholds cut a slice, along which the evidence for one cause rises and falls again.

The distance between the measurements does that, and so do Gaussian log odds, both as parabolas.
Under constant noise the log odds do it for any prior on independent sources, because a Gaussian
kernel adds no change of sign to what it smooths.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import normal, roots
from cuefit.likelihood.chances import BLUR
from cuefit.likelihood.task import Window
from cuefit.observer.parameters import Array
from cuefit.observer.percept import Signal
from cuefit.observer.priors import StimulusPrior
from cuefit.observer.senses import Senses

Along = Callable[[Array], Array]
"""A signal at places along each slice. Arrays are slices x places x rows."""
Crossings = Callable[[Array], tuple[Array, Array]]
"""Where a signal rises above a level and falls below it; one place twice, if it stays below."""
_N_PROBES = 12

stop = jax.lax.stop_gradient


def is_parabola(senses: Senses, signal: Signal) -> bool:
    return senses.gaussian or signal == "closeness"


def has_one_peak(senses: Senses, signal: Signal) -> bool:
    """A prior on a few stimuli leaves plateaus, on which a crossing is ill defined."""
    dense = not isinstance(senses.prior, StimulusPrior)
    return is_parabola(senses, signal) or (senses.assumes_constant_noise and dense)


def tilt(signal: Along, centre: Array, spread: Array) -> Array:
    """A slope to add to the signal in each slice, whose mass lies within some `spread` of `centre`.

    An edge that runs along the slices would fall between two of them, where no rule can place it.
    Such an edge is tilted until it crosses a few. Any other stays as it is.
    """
    middle, slope, bend = _parabola(lambda k: signal(centre + spread * k))
    along = slope**2 + 4 * bend**2 + 1e-24
    across = (BLUR * jnp.asarray(jnp.gradient(middle, axis=0))) ** 2
    lacking = along * jnp.expm1(jnp.log1p(jnp.minimum(across / along, 1e24) ** 6) / 6)
    steeper = jnp.sqrt(slope**2 + lacking + 1e-30) - jnp.abs(slope)
    return jnp.where(slope < 0, -steeper, steeper) / spread


def pieces(
    crossings: Crossings,
    window: Window,
    low: Array,
    high: Array,
    rounding: Array | None,
) -> tuple[Array, Array]:
    """The starts and ends of the stretches from `low` to `high` with the signal in its window.

    Where a crossing passes an end there is a corner. It is rounded over the slices' spacing, but
    no wider than `rounding`.
    """

    def inside(level: Array) -> list[Array]:
        if rounding is None:
            return [jnp.clip(x, low, high) for x in crossings(level)]
        return [
            low + _ramp(x - low, rounding) - _ramp(x - high, rounding) for x in crossings(level)
        ]

    least, most = window
    first, last = (low, high) if least is None else inside(least)
    edges = jnp.broadcast_arrays(first, *(() if most is None else inside(most)), last)
    return jnp.concatenate(edges[::2], axis=-2), jnp.concatenate(edges[1::2], axis=-2)


def _ramp(x: Array, widest: Array) -> Array:
    """The larger of x and 0, as the integral of a blurred edge."""
    share = (BLUR / widest * jnp.asarray(jnp.gradient(x, axis=0))) ** 2 + 1e-20
    blur = widest * jnp.sqrt(share / (1 + share))
    z = jax.lax.clamp(-40.0, x / blur, 40.0)
    return x * normal.above(-z) + blur * normal.density(z) / 2


def of_parabola(signal: Along, centre: Array, step: Array, level: Array) -> tuple[Array, Array]:
    middle, slope, bend = _parabola(lambda k: signal(centre + step * k))
    bend = jnp.maximum(bend, 1e-13)  # Under a very narrow prior it is flat.
    offset = slope / (2 * bend)
    half_width = roots.of_square((middle - level) / bend + offset * offset)
    return centre + step * (offset - half_width), centre + step * (offset + half_width)


def of_peak(
    signal: Along, still: Along, low: Array, high: Array, level: Array
) -> tuple[Array, Array]:
    """By root searches on either side of the top. `still` has nothing in it to differentiate."""
    top = _top(still, *stop((low, high)))
    sides = np.array([[1.0], [-1.0]])
    far = jnp.concatenate(jnp.broadcast_arrays(low, high, top)[:2], axis=-2)
    ends = stop((jnp.minimum(far, top), jnp.maximum(far, top)))

    def rising(signal: Along, x: Array) -> Array:
        return sides * signal(x)

    root = roots.search(partial(rising, still), sides * level, (far + top) / 2, *ends)
    root = roots.polish(partial(rising, signal), partial(rising, still), sides * level, root)
    # Where the signal is flat, rounding must not decide between the top and the far end.
    root = jnp.where(still(stop(far)) >= level, far, jnp.clip(root, *ends))
    root = jnp.where(still(top) > level, root, top)
    return root[..., :1, :], root[..., 1:, :]


def _top(signal: Along, low: Array, high: Array) -> Array:
    """The highest of some probes, moved to the top of the parabola through its neighbours."""
    step = (high - low) / (_N_PROBES - 1)
    values = signal(low + step * np.arange(_N_PROBES)[:, None])
    best = values.argmax(axis=-2, keepdims=True)
    inner = jnp.clip(best, 1, _N_PROBES - 2)
    _, slope, bend = _parabola(lambda k: jnp.take_along_axis(values, inner + k, axis=-2))
    return low + step * jnp.where(bend > 1e-9, inner + jnp.clip(slope / (2 * bend), -1, 1), best)


def _parabola(at: Callable[[int], Array]) -> tuple[Array, Array, Array]:
    """`middle + slope * k - bend * k²`, through the values at k = −1, 0 and 1."""
    left, middle, right = map(at, (-1, 0, 1))
    return middle, (right - left) / 2, middle - (left + right) / 2
