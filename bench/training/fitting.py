"""Fits each clue's weight, held close to its prior, and each field's calibration."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from extraction.fields.choice import Candidate, ClueWeights

_PRIOR_SPREAD = 0.8  # The standard deviation of a weight around its prior.
_CALIBRATION_SPREAD = (0.15, 0.5)  # Of the slope around 1, and of the intercept around 0.
_ANSWERS_KEPT = 12  # Those that the priors rank lower are too unlikely to affect the fit.

Vector = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class FieldQuestion:
    """One field of one example: its candidates, and the keys of those that are right."""

    candidates: Sequence[Candidate]
    right: frozenset[str]
    none_is_right: bool
    importance: float


@dataclass(frozen=True, slots=True)
class HeldOutAnswer:
    log_odds: float
    right: bool
    importance: float


def load_priors() -> ClueWeights:
    return ClueWeights(tomllib.loads(Path(__file__).with_name("priors.toml").read_text(encoding="utf-8")))


def shortlist(
    name: str, candidates: Sequence[Candidate], right: frozenset[str], weights: ClueWeights
) -> list[Candidate]:
    """The best printing of each likely or right answer."""
    ranked = [candidate for candidate, _ in weights.choose(name, candidates).ranked]
    return [c for place, c in enumerate(ranked) if place < _ANSWERS_KEPT or c.key in right]


def fit_clues(prior: Mapping[str, float], questions: Sequence[FieldQuestion]) -> dict[str, float]:
    """Maximum a posteriori weights of a conditional logit in which any accepted answer counts as right."""
    answerable = [q for q in questions if q.none_is_right or q.right]
    if not answerable:
        return dict(prior)
    rows, right, owners = [], [], []
    for index, question in enumerate(answerable):
        rows += [[0.0] * len(prior)] + [
            [c.clues.get(clue, 0.0) for clue in prior] for c in question.candidates
        ]
        right += [question.none_is_right] + [c.key in question.right for c in question.candidates]
        owners += [index] * (len(question.candidates) + 1)
    clues, is_right, owner = np.array(rows), np.array(right), np.array(owners)
    importance = np.array([question.importance for question in answerable])
    expected = np.array(list(prior.values()), dtype=float)

    def loss(weights: Vector) -> tuple[float, Vector]:
        odds = np.exp(clues @ weights)
        of_all, of_right = np.bincount(owner, odds), np.bincount(owner, odds * is_right)
        surprise = importance[owner] * (odds / of_all[owner] - odds * is_right / of_right[owner])
        drift = (weights - expected) / _PRIOR_SPREAD
        gradient = surprise @ clues + drift / _PRIOR_SPREAD
        return importance @ np.log(of_all / of_right) + drift @ drift / 2, gradient

    fitted = minimize(loss, expected, jac=True, method="L-BFGS-B").x
    return {clue: round(float(weight), 2) for clue, weight in zip(prior, fitted, strict=True)}


def fit_calibration(outcomes: Sequence[HeldOutAnswer]) -> tuple[float, float]:
    """Platt's scaling of held-out log odds. It may temper confidence, but never sharpens it."""
    log_odds, right, importance = (
        np.array([getattr(outcome, name) for outcome in outcomes], dtype=float)
        for name in ("log_odds", "right", "importance")
    )

    def loss(scaling: Vector) -> float:
        chance = expit((scaling[0] * log_odds + scaling[1]) * (2 * right - 1))
        drift = (scaling - (1, 0)) / _CALIBRATION_SPREAD
        return float(-importance @ np.log(chance + 1e-12) + drift @ drift / 2)

    slope, intercept = minimize(loss, np.array([1.0, 0.0]), bounds=((0.3, 1), (-2, 1))).x
    return round(float(slope), 2), round(float(intercept), 2)
