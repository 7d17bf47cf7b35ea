"""A report's words and tables as plain text, for a terminal."""

from collections.abc import Iterator, Sequence

from entreval_jobs.reports.document import Block, Bullets, Section, Table, Text, text_of, text_width


def plain_text(blocks: Sequence[Block]) -> str:
    return "\n".join(_lines(blocks))


def _lines(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Section(title, inner):
                yield from ("", title, *_lines(inner))
            case Text(text):
                yield text
            case Bullets(items):
                yield from (f"- {item}" for item in items)
            case Table():
                yield from _table(block)


def _table(table: Table) -> Iterator[str]:
    rows = [list(table.columns), *([text_of(cell) for cell in row] for row in table.rows)]
    widths = [max(map(text_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for text, width, align in zip(row, widths, table.aligns, strict=True):
            gap = " " * (width - text_width(text))
            cells.append(text + gap if align == "l" else gap + text)
        yield "  " + "  ".join(cells).rstrip()
    if table.caption:
        yield table.caption
