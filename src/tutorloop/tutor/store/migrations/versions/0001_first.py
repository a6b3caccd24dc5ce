"""The first tables."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "people",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("role", Text, nullable=False),
        Column("token_hash", Text, nullable=False, unique=True),
        Column("consent", Boolean, nullable=False),
        Column("goals", Text, nullable=False),
        Column("interests", Text, nullable=False),
        Column("minute", Integer, nullable=False),
        Column("requests", Integer, nullable=False),
    )
    op.create_table(
        "courses",
        Column("title", Text, primary_key=True),
        Column("digest", Text, nullable=False),
        Column("content", Text, nullable=False),
        Column("vectors", LargeBinary),
    )
    op.create_table(
        "lessons",
        Column("id", Text, primary_key=True),
        Column("learner", Text, ForeignKey("people.id", ondelete="CASCADE"), nullable=False),
        Column("course", Text, nullable=False),
        Column("number", Integer, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("part", Text),
        Column("time", Text, nullable=False),
        Column("state", Text, nullable=False),
        UniqueConstraint("learner", "course", "number"),
    )
    op.create_table(
        "flags",
        Column("lesson", Text, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
        Column("round", Integer, primary_key=True),
        Column("note", Text, nullable=False),
    )
    op.create_table(
        "alerts",
        Column("id", Text, primary_key=True),
        Column("learner", Text, ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("lesson", Text, ForeignKey("lessons.id", ondelete="CASCADE")),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("time", Text, nullable=False),
        Column("resolved_by", Text),
        Column("notify_at", Double),
    )
