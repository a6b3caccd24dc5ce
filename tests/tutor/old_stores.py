"""A store as an earlier release left it."""

from contextlib import contextmanager

from alembic import command
from alembic.config import Config

from tutorloop.tutor.store.tables import metadata


@contextmanager
def emptied_at(store, revision, then=None):
    """Yields a connection to empty tables of one migration. Afterwards they are migrated to `then`."""
    config = Config()
    config.set_main_option("script_location", "tutorloop.tutor.store:migrations")
    with store.database.changing() as connection:
        for table in ("alembic_version", *(own.name for own in reversed(metadata.sorted_tables))):
            connection.exec_driver_sql(f"DROP TABLE {table}")
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
        yield connection
        command.upgrade(config, then or revision)
