"""Promotions, the logged calls of `Model.decide`, later outcomes, what a scored file is known by, and text vectors."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """From format 0004."""
    op.create_table(
        "promotions",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("version_id", sa.String(), sa.ForeignKey("versions.id")),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
    )
    with op.batch_alter_table("decisions", recreate="always", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.add_column(sa.Column("day", sa.String()), insert_after="policy")
        table.add_column(sa.Column("contents", sa.String()), insert_after="day")
    op.create_table(
        "logged_calls",
        sa.Column("decision_id", sa.Integer(), sa.ForeignKey("decisions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("row", sa.Integer(), primary_key=True),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("record", sa.JSON(), nullable=False),
        sa.Column("results", sa.JSON(), nullable=False),
    )
    op.create_table(
        "outcome_files",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("run_id", sa.String(), sa.ForeignKey("runs.id", ondelete="CASCADE")),
        sa.Column("version_id", sa.String(), sa.ForeignKey("versions.id", ondelete="CASCADE")),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("contents", sa.String(), nullable=False),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("undone_by", sa.String()),
        sa.Column("parquet", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "commentaries",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("run_id", sa.String(), sa.ForeignKey("runs.id", ondelete="CASCADE")),
        sa.Column("version_id", sa.String(), sa.ForeignKey("versions.id", ondelete="CASCADE")),
        sa.Column("scorer", sa.String(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "text_vectors",
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        sa.Column("portfolio_id", sa.String(), sa.ForeignKey("portfolios.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
