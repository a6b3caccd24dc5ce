"""Teachers' practice on the simulated student."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "practices",
        Column("id", Text, primary_key=True),
        Column("teacher", Text, ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("revision", Integer, nullable=False),
        Column("state", Text, nullable=False),
    )
