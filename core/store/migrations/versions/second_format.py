"""The tables stay as they are. Their payloads gain forms that the first release cannot read, so it must refuse them."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Nothing is rewritten: payloads of the first form are read as they stand."""
