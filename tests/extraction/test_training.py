"""The vocabularies, the priors and the command that fits the weights."""

import json

import pytest

from bench.training.__main__ import main
from bench.training.fitting import Outcome, Question, fit_calibration, fit_clues, priors
from extraction.fields.choice import Candidate, Weights, fitted_weights
from extraction.fields.vocabulary import concepts_of, find_mentions, find_misread_label
from extraction.values.text import fold


@pytest.mark.parametrize("text", ["P.O. Number", "PO number", "PONumber:", "Ihre Bestell-Nr.", "p o #"])
def test_a_phrase_is_known_whatever_its_spacing_and_punctuation(text):
    assert concepts_of(find_mentions(fold(text))) == {"po_number"}


def test_a_label_with_one_misread_letter_is_known():
    assert "invoice_number" in find_misread_label("involce number: 12").concepts
    assert find_misread_label("harbour tools") is None


def test_the_shipped_weights_were_fitted_for_the_present_clues():
    assert {name: set(clues) for name, clues in fitted_weights().clues.items()} == {
        name: set(clues) for name, clues in priors().clues.items()
    }


def test_a_clue_that_misleads_loses_its_weight():
    question = Question(
        [Candidate("a", {"loud": 1.0}), Candidate("b", {"quiet": 1.0})], frozenset("b"), False, 1
    )
    fitted = fit_clues({"loud": 2, "quiet": 0, "unseen": 3}, [question] * 50)
    assert fitted["quiet"] > fitted["loud"]
    assert fitted["unseen"] == 3


def test_calibration_tempers_overconfidence():
    scaling = fit_calibration([Outcome(4.0, right=index % 5 > 0, importance=1) for index in range(500)])
    choice = Weights({"total": {"any": 4.0}}, {"total": scaling}).choose("total", [Candidate("1.00", {})])
    assert choice.confidence == pytest.approx(0.8, abs=0.03)


def test_one_command_rebuilds_the_weights_and_reports_held_out_figures(tmp_path, capsys):
    main(["--generated", "6", "--out", str(tmp_path / "weights.json")])
    weights = Weights(**json.loads((tmp_path / "weights.json").read_text()))
    assert weights.clues.keys() == priors().clues.keys()
    assert weights.clues != priors().clues
    assert "generated: 6 documents" in capsys.readouterr().out
