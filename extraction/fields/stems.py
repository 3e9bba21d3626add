"""Parts of words that turn a title into another: "Retourengutschrift" is in no vocabulary."""

import tomllib
from pathlib import Path
from typing import Literal

_STEMS = {
    meaning: stems.split()
    for meaning, stems in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    ).items()
}


def speaks_of(meaning: Literal["credit", "provisional", "correction", "self_billing"], folded: str) -> bool:
    return any(stem in folded for stem in _STEMS[meaning])
