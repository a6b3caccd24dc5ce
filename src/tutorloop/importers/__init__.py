"""Outside files to records."""

from tutorloop.importers.formats import Format, Imported, import_files

__all__ = ["Format", "Imported", "import_files"]
