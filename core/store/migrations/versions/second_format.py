"""Runs keep their typed values. Nothing is rewritten: `store/upgrades/` reads what format 0001 holds."""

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
    op.create_table(
        "blob_parts",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("portfolio_id", sa.String(), sa.ForeignKey("portfolios.id", ondelete="CASCADE")),
        sa.Column("run_id", sa.String(), sa.ForeignKey("runs.id", ondelete="CASCADE")),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.add_column("run_books", sa.Column("values_key", sa.String(), nullable=True))
