"""Phones and browsers save pictures as HEIC and WebP."""

import io
from pathlib import Path

import pytest
from PIL import Image

from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.files import render_page
from extraction.sandbox import Sandbox
from reviews.intake.mail.contents import AttachedFile
from reviews.intake.mail.triage import classify_file

# Three lines of text on white. It is stored, because the library that writes HEIC is under the GPL.
HEIC = Path(__file__).with_name("photo.heic").read_bytes()


def saved_as(kind):
    Image.open(io.BytesIO(render_page(HEIC, 1, limits=Limits()))).reduce(2).save(file := io.BytesIO(), kind)
    return file.getvalue()


def test_heic_and_webp_are_read_in_the_child():
    with Sandbox() as sandbox:
        for picture in (HEIC, saved_as("WEBP")):
            assert classify_file(AttachedFile("IMG_0001", picture))[0] == "invoice"
            reading = sandbox.read(picture)
            assert (reading.value("invoice_number"), reading.value("total")) == ("4471", "59.00")


@pytest.mark.parametrize("kind", ["GIF", "BMP", "AVIF"])
def test_other_pictures_are_drawn(kind):
    darkest, lightest = Image.open(io.BytesIO(render_page(saved_as(kind), 1, limits=Limits()))).getextrema()[
        0
    ]
    assert (darkest < 80, lightest > 200) == (True, True)


@pytest.mark.parametrize("length", [20, 300, len(HEIC) - 200])
def test_a_cut_off_heic_is_refused_with_its_cause(length):
    with pytest.raises(DocumentError, match="damaged or cut off"):
        render_page(HEIC[:length], 1, limits=Limits())
