"""Types of column that behave alike in SQLite and PostgreSQL."""

import re

import sqlalchemy as sql

Serial = sql.BigInteger().with_variant(sql.Integer, "sqlite")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Text(sql.TypeDecorator[str]):
    """Any string: the characters that PostgreSQL cannot hold become U+FFFD."""

    impl = sql.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sql.Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\ufffd", value)
