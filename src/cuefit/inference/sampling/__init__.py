"""Posterior sampling, for one subject or a population. Only `nuts` needs NumPyro."""
