"""Mohl, Pearson & Groh 2020 (doi:10.1152/jn.00046.2020): one or two saccades."""
