"""Huo et al. 2023 (doi:10.1016/j.isci.2023.106706): matching a seen or a felt hand."""
