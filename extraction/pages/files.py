"""Opens a file as whatever its content says it is."""

from contextlib import closing

from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.image_file import ImageFile
from extraction.pages.media import PDF, XML, media_type
from extraction.pages.pdf_file import PdfFile
from extraction.pages.validation import check_size

File = PdfFile | ImageFile


def open_file(data: bytes, limits: Limits, password: str | None) -> closing[File]:
    check_size(data, limits)
    kind = media_type(data)
    if kind is None:
        raise DocumentError("The file is not a PDF, a picture or an XML e-invoice.")
    if kind == XML:
        raise DocumentError("An XML file has no pages.")
    return closing(PdfFile(data, limits, password) if kind == PDF else ImageFile(data, limits))
