"""Parameters on the whole real line, where populations are Gaussian and effects add."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cuefit.inference.space import Coordinate, Space


class Links(NamedTuple):
    """A fit's coordinates with their bounds moved to infinity. Parameters lie on the last axis.

    Away from its bounds, a link is the log odds of a probability and the log of a width.
    """

    coordinates: tuple[Coordinate, ...]
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, space: Space) -> "Links":
        return cls(tuple(space.coordinates), space.low, space.high)

    @property
    def names(self) -> list[str]:
        return [each.named.name for each in self.coordinates]

    def only(self, places: list[int]) -> "Links":
        return Links(
            tuple(self.coordinates[k] for k in places), self.low[places], self.high[places]
        )

    def bounded(self, link: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates, and their derivatives by the links."""
        u = self.low + np.logaddexp(0, link - self.low) - np.logaddexp(0, link - self.high)
        slope = expit(link - self.low) * expit(self.high - link) * -np.expm1(self.low - self.high)
        return np.clip(u, self.low, self.high), slope

    def at(self, u: np.ndarray, margin: float = 0.1) -> np.ndarray:
        """The links of coordinates, which are first brought `margin` inside their bounds."""
        room = np.minimum(margin, (self.high - self.low) / 4)
        u = np.clip(u, self.low + room, self.high - room)
        return u + np.log(np.expm1(self.low - u) / np.expm1(u - self.high))

    def values(self, link: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parameters in their own units, and their derivatives by the links."""
        u, slope = self.bounded(link)
        columns = u.reshape(-1, len(self.coordinates)).T.tolist()
        pairs = [
            list(map(each.value, us)) for each, us in zip(self.coordinates, columns, strict=True)
        ]
        values, slopes = np.array(pairs).T.reshape(2, *u.shape)
        return values, slopes * slope
