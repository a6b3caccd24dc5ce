"""Outside files to records."""

from tutorloop.importers.formats import Format, Imported, convert_files, import_files, stream_records
from tutorloop.importers.options import Options
from tutorloop.importers.report import Report

__all__ = ["Format", "Imported", "Options", "Report", "convert_files", "import_files", "stream_records"]
