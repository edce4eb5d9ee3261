"""The values printed in the paper, to stand beside ours. Nothing is computed from them."""

import pandas as pd

TABLE_1 = pd.DataFrame(
    [
        ("human", "sigma_auditory", 3.95, 0.60),
        ("human", "sigma_visual", 1.47, 0.02),
        ("human", "sigma_prior", 23.17, 2.94),
        ("human", "p_common", 0.60, 0.09),
        ("human", "lapse", 0.09, 0.05),
        ("monkey", "sigma_auditory", 6.09, 0.33),
        ("monkey", "sigma_visual", 1.52, 0.09),
        ("monkey", "sigma_prior", 18.81, 2.40),
        ("monkey", "p_common", 0.52, 0.06),
        ("monkey", "lapse", 0.25, 0.03),
    ],
    columns=["species", "parameter", "published", "published_se"],
)

# Those that the text gives in figures; the rest can only be read off its Figure 5.
PROTECTED_EXCEEDANCE = pd.DataFrame(
    [
        ("human", "unity", "Bay", 0.98),
        ("human", "localization", "MA", 0.73),
        ("human", "localization", "MS", 0.18),
        ("human", "localization", "PF", 0.09),
        ("human", "joint", "PF", 0.13),
        ("monkey", "unity", "Bay", 0.76),
        ("monkey", "localization", "MA", 0.14),
        ("monkey", "localization", "MS", 0.71),
        ("monkey", "localization", "PF", 0.15),
        ("monkey", "joint", "PF", 0.24),
    ],
    columns=["species", "task", "model", "published"],
)

UNISENSORY = pd.DataFrame(
    [
        ("auditory", "sd", 4.07, 0.36),
        ("auditory", "absolute_error", 4.80, 1.61),
        ("visual", "sd", 1.08, 0.07),
        ("visual", "absolute_error", 0.49, 0.19),
    ],
    columns=["cue", "measure", "published", "published_se"],
)
