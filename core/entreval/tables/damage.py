"""Telling a damaged zip, which is bad input, from a failing disk, which is not."""

import errno
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from entreval.errors import InputError, Place, Problem

# zipfile raises RuntimeError for a password or an unknown compression, ValueError for a bad name.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
# bz2 gives no number, and a wrong offset is an invalid seek.
_DAMAGE_NUMBERS = (None, errno.EINVAL)


@contextmanager
def refusing_damage(
    message: Callable[[Exception], str], place: Place, *further: type[Exception]
) -> Iterator[None]:
    """Refuse the file if reading it as a zip fails, or if its content raises a `further` error."""
    damage: tuple[type[Exception], ...] = (OSError, *_DAMAGE, *further)
    try:
        yield
    except InputError:
        raise
    except damage as error:
        if isinstance(error, OSError) and error.errno not in _DAMAGE_NUMBERS:
            raise
        raise InputError(Problem(message(error), place)) from error
