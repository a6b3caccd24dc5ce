"""Alerts that do not pause, who did what with each, and why the webhook failed."""

import json

from alembic import op
from sqlalchemy import Boolean, Column, Text, column, select, table, true, update

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("alerts", Column("pauses", Boolean, nullable=False, server_default=true()))
    op.add_column("alerts", Column("history", Text, nullable=False, server_default="[]"))
    op.add_column("alerts", Column("resolved_at", Text))
    op.add_column("alerts", Column("webhook_failure", Text))

    alerts, connection = table("alerts", column("resolved_by"), column("history")), op.get_bind()
    teachers = select(alerts.c.resolved_by).where(alerts.c.resolved_by.is_not(None)).distinct()
    for name in connection.scalars(teachers).all():
        history = json.dumps([{"action": "resolved", "by": name, "time": None}])
        connection.execute(update(alerts).where(alerts.c.resolved_by == name).values(history=history))
