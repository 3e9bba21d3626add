"""XLSX with one sheet, written as it streams, which openpyxl cannot do. It has no way to write a formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from reviews.core.spreadsheet import looks_like_formula

_CHUNK_BYTES = 64 * 1024
_DAY_ZERO = date(1899, 12, 30)
_FIRST_DAY = date(1900, 3, 1)  # Excel counts the days before it wrongly.
# What XML cannot hold, and the underscore of text that looks like the escape for it.
_NEEDS_ESCAPING = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_HEADING, _QUOTED, _DATE = 1, 2, 3  # Positions among the cell styles.
_BY_DECIMALS = {2: 4, 3: 5, 4: 6}


def _links(**targets: str) -> str:
    links = (f'<Relationship Id="{k}" Type="{_RELATIONS}/{k}" Target="{to}"/>' for k, to in targets.items())
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'


_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": _links(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _links(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
    '<sheets><sheet name="Invoices" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    "xl/styles.xml": f"<styleSheet {_MAIN}><numFmts>"
    '<numFmt numFmtId="164" formatCode="#,##0.000"/>'
    '<numFmt numFmtId="165" formatCode="#,##0.0000"/></numFmts>'
    '<fonts><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    "</fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
    '<cellXfs><xf/><xf fontId="1" applyFont="1"/><xf quotePrefix="1"/>'
    + "".join(f'<xf numFmtId="{number}" applyNumberFormat="1"/>' for number in (14, 4, 164, 165))
    + '</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}
_OPENING = (
    f'<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="18" defaultRowHeight="15"/><sheetData>'
)


class _Pipe(BytesIO):
    """It cannot seek, so that a zip never goes back to bytes which have left."""

    def tell(self) -> int:
        raise OSError

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def xlsx_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED) as archive:
        for name, text in _PARTS.items():
            archive.writestr(name, text)
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(f'{_OPENING}<row r="1">{"".join(_text(h, _HEADING) for h in header)}</row>'.encode())
            for number, row in enumerate(rows, 2):
                sheet.write(f'<row r="{number}">{"".join(map(_cell, row))}</row>'.encode())
                if len(pipe.getbuffer()) >= _CHUNK_BYTES:
                    yield pipe.drain()
            sheet.write(b"</sheetData></worksheet>")
    yield pipe.drain()


def _cell(value: object) -> str:
    match value:
        case None | "":
            return "<c/>"
        case int():
            return f"<c><v>{value:d}</v></c>"
        case Decimal():
            digits = f"{value:f}"
            return f'<c s="{_BY_DECIMALS.get(len(digits.partition(".")[2]), 0)}"><v>{digits}</v></c>'
        case date() if value >= _FIRST_DAY:
            return f'<c s="{_DATE}"><v>{(value - _DAY_ZERO).days}</v></c>'
    # The style keeps it text even after someone has edited the cell.
    return _text(str(value), _QUOTED if looks_like_formula(str(value)) else 0)


def _text(text: str, style: int) -> str:
    text = escape(_NEEDS_ESCAPING.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    return f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
