"""Remember deleted versions' numbers, and what each copy of the returns holds."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# A copy holds each sender's newest return at the time that it was made.
_BUNDLED = """
INSERT INTO bundled_returns (dataset_id, collection_id, sha256, sender)
SELECT DISTINCT bundle.id, kept.collection_id, kept.sha256, COALESCE(kept.institution, kept.expert)
FROM (
    SELECT datasets.id, MAX(returns.number) AS newest
    FROM datasets
    JOIN collections ON datasets.label = collections.label || ' (returns)'
    JOIN returns ON returns.collection_id = collections.id
    WHERE datasets.institution IS NULL
        AND datasets.name = 'returns.zip'
        AND returns.created_at <= datasets.created_at
    GROUP BY datasets.id, returns.collection_id, returns.institution, returns.expert
) AS bundle
JOIN returns AS kept ON kept.number = bundle.newest
"""


def upgrade() -> None:
    op.create_table(
        "deleted_versions",
        sa.Column("label", sa.Text(), nullable=False, index=True),
        sa.Column("institution", sa.Text()),
        sa.Column("version", sa.Integer(), nullable=False),
    )
    dataset = sa.ForeignKey("datasets.id", ondelete="CASCADE")
    op.create_table(
        "bundled_returns",
        sa.Column("dataset_id", sa.Text(), dataset, primary_key=True),
        sa.Column("collection_id", sa.Text(), sa.ForeignKey("collections.id"), primary_key=True),
        sa.Column("sha256", sa.Text(), primary_key=True),
        sa.Column("sender", sa.Text(), nullable=False),
    )
    op.execute(_BUNDLED)
