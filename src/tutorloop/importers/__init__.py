"""Outside files to records."""

from tutorloop.importers.formats import Format, Imported, convert_files, import_files

__all__ = ["Format", "Imported", "convert_files", "import_files"]
