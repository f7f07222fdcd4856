"""Frozen versions, with their logged decisions and monitoring packs; and overrides."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """From format 0002."""
    op.create_table(
        "versions",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("document", sa.LargeBinary()),
    )
    op.create_table(
        "monitoring_packs",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("version_id", sa.String(), sa.ForeignKey("versions.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("pack", sa.JSON(), nullable=False),
    )
    op.create_table(
        "overrides",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("decision_id", sa.Integer(), sa.ForeignKey("decisions.id", ondelete="CASCADE"), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("created", sa.Float(), nullable=False),
        sa.Column("model_decision", sa.String(), nullable=False),
        sa.Column("decision", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
    )
    with op.batch_alter_table("decisions", recreate="always") as table:
        table.alter_column("run_id", nullable=True)
        table.add_column(sa.Column("version_id", sa.String()), insert_after="run_id")
        table.create_foreign_key("of_version", "versions", ["version_id"], ["id"], ondelete="CASCADE")
    with op.batch_alter_table("blob_parts", recreate="always") as table:
        table.add_column(sa.Column("decision_id", sa.Integer()), insert_after="run_id")
        table.create_foreign_key("of_decision", "decisions", ["decision_id"], ["id"], ondelete="CASCADE")
