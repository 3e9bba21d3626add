"""Parts of words that turn a title into another: "Retourengutschrift" is in no vocabulary."""

import re
from pathlib import Path
from typing import Literal

import msgspec

_LISTS = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, str])
_STEMS = {meaning: stems.split() for meaning, stems in _LISTS.items()}


def speaks_of(meaning: Literal["credit", "provisional", "correction", "self_billing"], folded: str) -> bool:
    ended = re.sub(r"\b(?<=\w)", ".", folded)
    return any(stem in ended for stem in _STEMS[meaning])
