"""A report as a Word document, in the same visual language as the HTML."""

import io
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

import docx
import vl_convert
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from entreval.language import _
from entreval_jobs.reports import document as blocks
from entreval_jobs.reports.document import text_width
from entreval_jobs.reports.palette import (
    DEEP,
    INK,
    MUTED,
    RULE,
    SHADES,
    TONES,
    WARN,
    WARN_WASH,
    WASH,
)

_W = nsdecls("w")
_TEXT_WIDTH = Cm(17)
_SHORT_TABLE = 8
_NUMBER = re.compile(r"[-+]?\d[\d,.]*%?")
# A digit's width, as a share of the font size, in the widest font that stands in for Arial.
_DIGIT = 0.64
_PADDING = 10
_ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}
# Name: size, colour, bold, and the space before and after, in points.
_STYLES = {
    "Normal": (10, INK, False, 0, 6),
    "Title": (22, DEEP, True, 0, 4),
    "Subtitle": (12, MUTED, False, 0, 12),
    "Heading 1": (14, DEEP, True, 18, 6),
    "Heading 2": (11.5, DEEP, True, 12, 4),
    "Heading 3": (10, DEEP, True, 10, 4),
    "Caption": (8.5, MUTED, False, 2, 6),
    "Footer": (8.5, MUTED, False, 0, 0),
    "Note": (10, INK, False, 4, 8),
    "Warning": (10, WARN, False, 4, 8),
    "Cell": (9, INK, False, 2, 2),
    "DenseCell": (7.5, INK, False, 1, 1),
    "Fact": (15, DEEP, True, 0, 4),
    "Gap": (3, INK, False, 0, 0),
}


def _hex(colour: str) -> str:
    return colour.lstrip("#").upper()


def _shading(colour: str) -> str:
    return f'<w:shd {_W} w:val="clear" w:color="auto" w:fill="{_hex(colour)}"/>'


def _legal(text: str) -> str:
    """The text without the characters that XML cannot hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)


@cache
def _template() -> bytes:
    """An empty A4 document with our styles and page numbers, and none that we do not use."""
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    for style in list(document.styles):
        if style.name not in (*_STYLES, "List Bullet", "Normal Table", "Default Paragraph Font"):
            style.delete()
    for name, (size, colour, bold, before, after) in _STYLES.items():
        if name not in document.styles:
            added = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            added.base_style = document.styles["Normal"]
        style = document.styles[name]
        for unwanted in style.element.xpath("w:rPr | w:link | w:pPr/w:pBdr"):
            unwanted.getparent().remove(unwanted)
        style.font.name = "Arial"
        style.element.rPr.rFonts.set(qn("w:eastAsia"), "Microsoft YaHei")
        style.font.size, style.font.bold = Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(_hex(colour))
        if fill := {"Note": WASH, "Warning": WARN_WASH}.get(name):
            style.element.get_or_add_pPr().insert(0, parse_xml(_shading(fill)))
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
    # Where Latin text is marked as Chinese, LibreOffice breaks lines inside its numbers.
    normal = document.styles["Normal"].element.rPr
    normal.append(parse_xml(f'<w:lang {_W} w:val="en-GB" w:eastAsia="zh-CN"/>'))
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(
        parse_xml(f'<w:fldSimple {_W} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>')
    )
    document.core_properties.author, document.core_properties.comments = "entreval", ""
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def write_docx(report: blocks.Report, path: Path) -> None:
    document = docx.Document(io.BytesIO(_template()))
    document.core_properties.title = _legal(report.title)[:255]
    if report.synthetic:
        _paragraph(
            document, _("Synthetic data: these institutions and students do not exist."), "Warning"
        )
    _paragraph(document, report.title, "Title")
    _paragraph(document, report.subtitle, "Subtitle")
    _add(document, report.blocks, 1)
    document.save(str(path))


def _paragraph(document: Document, text: str, style: str) -> None:
    document.add_paragraph(_legal(text), style)


def _add(document: Document, parts: Sequence[blocks.Block], level: int) -> None:
    last: blocks.Block | None = None
    for block in parts:
        if isinstance(block, blocks.Table | blocks.Section) and isinstance(
            last, blocks.Text | blocks.Note
        ):
            document.paragraphs[-1].paragraph_format.keep_with_next = True
        last = block
        match block:
            case blocks.Section(title, inner):
                _paragraph(document, title, f"Heading {min(level, 3)}")
                _add(document, inner, level + 1)
            case blocks.Text(text):
                _paragraph(document, text, "Normal")
            case blocks.Note(text, warning):
                _paragraph(document, text, "Warning" if warning else "Note")
            case blocks.Bullets(items):
                for item in items:
                    _paragraph(document, item, "List Bullet")
            case blocks.Chart():
                _add_chart(document, block)
            case blocks.Facts(items):
                labels = [_cell(label, "l", "Cell", WASH, MUTED) for label, _value in items]
                values = [_cell(value, "l", "Fact", WASH) for _label, value in items]
                _add_table(
                    document, [_row(labels, keep=True), _row(values)], [1] * len(items), ruled=False
                )
            case blocks.Table():
                if block.caption:
                    _paragraph(document, block.caption, "Caption")
                    document.paragraphs[-1].paragraph_format.keep_with_next = True
                _add_table(document, _rows(block), _widths(block), ruled=True)


def _add_chart(document: Document, chart: blocks.Chart) -> None:
    width, height = (float(n) for n in re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', chart.svg)[0])
    points = min(0.72 * width, _TEXT_WIDTH.pt, Cm(22).pt * width / height)
    png = vl_convert.svg_to_png(chart.svg, scale=2.4 * points / width)
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    picture = paragraph.add_run().add_picture(io.BytesIO(png), Pt(points))
    picture._inline.docPr.set("descr", _legal(chart.caption))
    _paragraph(document, chart.caption, "Caption")


# Tables are written as XML, since python-docx takes time for each cell that grows with the table.
def _add_table(document: Document, rows: list[str], widths: Sequence[float], ruled: bool) -> None:
    total = _TEXT_WIDTH.twips
    grid = "".join(f'<w:gridCol w:w="{int(total * width / sum(widths))}"/>' for width in widths)
    line = f'w:val="single" w:sz="4" w:color="{_hex(RULE)}"'
    borders = f"<w:tblBorders><w:bottom {line}/><w:insideH {line}/></w:tblBorders>" if ruled else ""
    margins = '<w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/>'
    table = (
        f'<w:tbl {_W}><w:tblPr><w:tblW w:w="{total}" w:type="dxa"/>{borders}'
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )
    document.add_paragraph(style="Gap")._p.addprevious(parse_xml(table))
    _paragraph(document, "", "Gap")


def _rows(table: blocks.Table) -> list[str]:
    style, aligns = "DenseCell" if table.dense else "Cell", table.aligns
    header = [
        _cell(n, a, style, DEEP, "#ffffff", bold=True)
        for n, a in zip(table.columns, aligns, strict=True)
    ]
    body = [
        [_body_cell(c, a, style) for c, a in zip(row, aligns, strict=True)] for row in table.rows
    ]
    # The header stays on the page of the row below it, and a short table stays whole.
    kept = len(body) - 1 if len(body) <= _SHORT_TABLE else 0
    rows = [_row(cells, keep=at < kept) for at, cells in enumerate(body)]
    return [_row(header, keep=True, repeat=True), *rows]


def _row(cells: list[str], *, keep: bool = False, repeat: bool = False) -> str:
    content = "".join(cells).replace("<w:ind ", "<w:keepNext/><w:ind " if keep else "<w:ind ")
    header = "<w:tblHeader/>" if repeat else ""
    return f"<w:tr><w:trPr><w:cantSplit/>{header}</w:trPr>{content}</w:tr>"


def _body_cell(cell: blocks.Cell, align: str, style: str) -> str:
    match cell:
        case blocks.Heat():
            return _cell(cell.text, "c", style, *SHADES[cell.shade])
        case blocks.Badge():
            return _cell(cell.text, align, style, *TONES[cell.tone], bold=True)
        case blocks.Nested():
            return _cell(cell.text, "l", style, bold=not cell.depth, indent=min(cell.depth, 5))
    return _cell(blocks.text_of(cell), align, style)


def _cell(
    text: str,
    align: str,
    style: str,
    fill: str = "",
    colour: str = "",
    *,
    bold: bool = False,
    indent: int = 0,
) -> str:
    font = ("<w:b/>" if bold else "") + (f'<w:color w:val="{_hex(colour)}"/>' if colour else "")
    return (
        f'<w:tc><w:tcPr>{_shading(fill) if fill else ""}<w:vAlign w:val="center"/></w:tcPr>'
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/><w:ind w:left="{160 * indent}"/>'
        f'<w:jc w:val="{_ALIGNMENTS[align]}"/></w:pPr>'
        f'<w:r><w:rPr>{font}</w:rPr><w:t xml:space="preserve">{escape(_legal(text))}</w:t></w:r>'
        "</w:p></w:tc>"
    )


def _widths(table: blocks.Table) -> list[float]:
    """Each column's width in points. Long text wraps, so that no number has to."""
    letter = _DIGIT * _STYLES["DenseCell" if table.dense else "Cell"][0]
    least, wanted = [], []
    for at, header in enumerate(table.columns):
        cells = {blocks.text_of(row[at]) for row in table.rows}
        number = max(map(len, _NUMBER.findall(" ".join(cells))), default=0)
        word = min(max(map(text_width, header.split()), default=0), 12)
        text = min(max(map(text_width, cells), default=0), 36)
        depths = (cell.depth for row in table.rows if isinstance(cell := row[at], blocks.Nested))
        padding = _PADDING + 8 * min(max(depths, default=0), 5)
        least.append(letter * max(min(number, 20), word) + padding)
        wanted.append(max(least[-1], letter * max(text, text_width(header) / 2) + padding))
    spare, lacking = _TEXT_WIDTH.pt - sum(least), sum(wanted) - sum(least)
    if spare >= lacking or spare <= 0:
        return wanted
    return [low + (high - low) * spare / lacking for low, high in zip(least, wanted, strict=True)]
