"""Fits the weights of the reader's clues, on generated and labelled documents."""

from pathlib import Path

from reviews.demo.samples.countries import add_data_folder

# Here, so that every module of the package finds the locales that the demo does not ship.
add_data_folder(Path(__file__).parent / "layouts" / "data")
