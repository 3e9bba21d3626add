"""Turns a sketch in plain text into pages, so that a test shows the layout it is about.

Three or more spaces part the cells of a line, `^` sets a cell in large type, and a line of `~` ends a page.
"""

import re
from io import BytesIO
from textwrap import dedent

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from extraction.hints import Hints
from extraction.reader import read

COLUMN, LINE, MARGIN = 5.2, 13, 40


def typeset(sketch, paper=A4):
    file = BytesIO()
    canvas = Canvas(file, pagesize=paper, invariant=True)
    for page in re.split(r"\n *~+\n", dedent(sketch).strip("\n")):
        top = paper[1] - MARGIN
        for line in page.split("\n"):
            top -= LINE * (1.7 if "^" in line else 1)
            for cell in re.finditer(r"\S+(?: {1,2}\S+)*", line):
                large = cell[0].startswith("^")
                canvas.setFont("Helvetica-Bold" if large else "Helvetica", 17 if large else 9)
                canvas.drawString(MARGIN + cell.start() * COLUMN, top, cell[0].removeprefix("^"))
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def read_sketch(sketch, hints=None, paper=A4):
    return read(typeset(sketch, paper), hints=hints or Hints())


def values(reading, *names):
    return tuple(map(reading.value, names))
