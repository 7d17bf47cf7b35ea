"""How large an input may be. Each limit is far above real use, and is checked before the work."""

import zipfile

from entreval.errors import InputError, Place, Problem
from entreval.language import _

MEGABYTE = 2**20
FILE_BYTES = 2048 * MEGABYTE
WORKBOOK_BYTES = 1024 * MEGABYTE
ZIP_BYTES = 4096 * MEGABYTE
ZIP_MEMBERS = 20_000
SHEET_CELLS = 50_000_000
TABLE_CELLS = 1_000_000_000
COLUMNS = 16_384


def check_bytes(size: int, limit: int, place: Place) -> None:
    if size > limit:
        message = _(
            "It holds {size:,} MB; the limit is {limit:,} MB.",
            size=-(-size // MEGABYTE),
            limit=limit // MEGABYTE,
        )
        raise InputError(Problem(message, place))


def check_archive(archive: zipfile.ZipFile, limit: int, place: Place) -> None:
    """Refuse by the sizes that the archive declares; `zipfile` never inflates past them."""
    members = archive.infolist()
    if len(members) > ZIP_MEMBERS:
        message = _(
            "It holds {count:,} files; the limit is {limit:,}.",
            count=len(members),
            limit=ZIP_MEMBERS,
        )
        raise InputError(Problem(message, place))
    check_bytes(sum(member.file_size for member in members), limit, place)


def check_extent(rows: int, columns: int, limit: int, place: Place) -> None:
    if columns > COLUMNS or rows * columns > limit:
        message = _(
            "It spans {rows:,} rows and {columns:,} columns; the limits are {limit:,} cells and "
            "{widest:,} columns. Look for a stray cell far from the table.",
            rows=rows,
            columns=columns,
            limit=limit,
            widest=COLUMNS,
        )
        raise InputError(Problem(message, place))
