"""What tells namesakes apart, the seed of each token, and sign-ins on the page."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, ForeignKey, Text, false

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("school_id", "class_name", "token_seed"):
        op.add_column("people", Column(name, Text, nullable=False, server_default=""))
    op.add_column("people", Column("awaits_consent", Boolean, nullable=False, server_default=false()))
    op.create_table(
        "sign_ins",
        Column("secret_hash", Text, primary_key=True),
        Column("account", Text, ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("ends_at", Double, nullable=False),
    )
