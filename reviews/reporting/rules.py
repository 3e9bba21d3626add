"""The confidence interval of an error rate that was measured on a sample."""

from dataclasses import dataclass
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class ConfidenceInterval:
    low: float
    high: float


def wilson_interval(errors: int, sample: int) -> ConfidenceInterval:
    """The 95% Wilson score interval, which remains accurate for small samples and for rates near 0 or 1."""
    if not sample:
        return ConfidenceInterval(0.0, 1.0)
    centre = (errors + _Z**2 / 2) / (sample + _Z**2)
    margin = _Z * (errors * (sample - errors) / sample + _Z**2 / 4) ** 0.5 / (sample + _Z**2)
    return ConfidenceInterval(centre - margin if errors else 0.0, centre + margin if errors < sample else 1.0)
