"""Text that is painted in an odd way gives the words that a person sees."""

from io import BytesIO

from reportlab.pdfgen.canvas import Canvas

from extraction.reader import read

LINES = ("Acme Widgets Ltd", "Invoice number 1042", "Date 14 March 2026", "Total due GBP 715.86")


def words_of(paint):
    file = BytesIO()
    canvas = Canvas(file, pagesize=(595, 842))
    paint(canvas)
    canvas.save()
    return [word.text for word in read(file.getvalue()).pages[0].words]


def test_a_flipped_page_is_set_upright_by_a_negative_size_and_scale():
    def paint(canvas):
        canvas.transform(1, 0, 0, -1, 0, 842)
        for index, line in enumerate(LINES):
            text = canvas.beginText(60, 80 + 20 * index)
            text.setFont("Helvetica", -10)
            text.setHorizScale(-100)
            text.textOut(line)
            canvas.drawText(text)

    assert words_of(paint) == " ".join(LINES).split()


def test_glyphs_that_are_painted_in_alphabetical_order_still_make_words():
    def paint(canvas):
        canvas.setFont("Helvetica", 10)
        glyphs = [
            (letter, 60 + canvas.stringWidth(line[:at]), 760 - 20 * index)
            for index, line in enumerate(LINES)
            for at, letter in enumerate(line)
            if letter != " "
        ]
        for letter, x, y in sorted(glyphs):
            canvas.drawString(x, y, letter)

    assert words_of(paint) == " ".join(LINES).split()
