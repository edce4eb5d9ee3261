"""A representational dissimilarity matrix as an image."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cuefit.trials import label


def plot_rdm(matrix: pd.DataFrame, ax: Axes | None = None, largest: float | None = None) -> Axes:
    """Draw an RDM, in blocks by the first level of its conditions; `largest` fixes the scale."""
    ax = ax or plt.subplots(layout="constrained")[1]
    image = ax.imshow(matrix.to_numpy(), vmin=0, vmax=largest, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, shrink=0.75)
    blocks = np.array([label(value) for value in matrix.index.get_level_values(0)])
    starts = np.flatnonzero(np.r_[True, blocks[1:] != blocks[:-1]])
    centres = (starts + np.r_[starts[1:], len(blocks)] - 1) / 2
    ax.set_xticks(centres, blocks[starts], parse_math=False)
    ax.set_yticks(centres, blocks[starts], parse_math=False, rotation=90, va="center")
    ax.tick_params(length=0)
    if matrix.index.nlevels > 1:
        for edge in starts[1:] - 0.5:
            ax.axhline(edge, color="white", linewidth=1)
            ax.axvline(edge, color="white", linewidth=1)
    return ax
