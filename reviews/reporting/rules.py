"""A share measured on a sample, and how far from it the true share may lie."""

from dataclasses import dataclass
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Interval:
    low: float
    high: float


def wilson_interval(found: int, sample: int) -> Interval:
    """The 95% Wilson score interval, which stays honest for small samples and for shares near 0 or 1."""
    if not sample:
        return Interval(0.0, 1.0)
    centre = (found + _Z**2 / 2) / (sample + _Z**2)
    margin = _Z * (found * (sample - found) / sample + _Z**2 / 4) ** 0.5 / (sample + _Z**2)
    return Interval(centre - margin if found else 0.0, centre + margin if found < sample else 1.0)
