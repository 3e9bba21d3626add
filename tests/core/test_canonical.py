"""Stored hashes and keys depend on these results, so they are pinned."""

import hashlib
from datetime import date
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.core import chain
from reviews.core.canonical import canonical_text
from reviews.core.text import identifier_key, name_key, one_line


def test_canonical_text_is_sorted_ascii_json_with_exact_decimals():
    value = {"b": Decimal("1.50"), "a": [date(2026, 3, 14), "ö", None]}
    assert canonical_text(value) == '{"a":["2026-03-14","\\u00f6",null],"b":"1.50"}'


def test_a_link_hashes_the_previous_hash_and_the_digest_of_its_text():
    assert chain.next_hash(chain.GENESIS, "ab") == hashlib.sha256(b"0" * 64 + b"ab").hexdigest()


def test_keys_ignore_case_accents_punctuation_and_legal_form():
    assert name_key("Mööbel & Söhne G.m.b.H.") == name_key("MOOBEL SOHNE") == "moobelsohne"
    assert identifier_key("inv-2026/007") == "INV2026007"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=()), max_size=30))
def test_any_text_can_be_stored_and_its_keys_fit_the_same_column(text):
    line = one_line(text, 20)
    assert b"\x00" not in line.encode()
    assert len(line.splitlines()) <= 1
    assert max(len(name_key(line)), len(identifier_key(line))) <= len(line) <= 20
