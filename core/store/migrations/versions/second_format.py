"""Runs keep their typed values, and payloads gain forms that the first release cannot read.

Nothing is rewritten: what the first release stored is read as it stands.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """From format 0001."""
    op.create_table(
        "portfolio_values",
        sa.Column("portfolio_id", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("parquet", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["portfolio_id"], ["portfolios.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("portfolio_id", "key"),
    )
    op.add_column("run_books", sa.Column("values_key", sa.String(), nullable=True))
