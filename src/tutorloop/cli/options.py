"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

Url = Annotated[
    str | None, Parameter(help="Argilla's address. The default is $ARGILLA_API_URL, else the local server.")
]
WorkspaceName = Annotated[str, Parameter(help="The workspace in Argilla.")]
Root = Annotated[
    str | None,
    Parameter(
        help="The registry's folder or URL. The default is $TUTORLOOP_REGISTRY, else ~/.tutorloop/registry."
    ),
]
AsJson = Annotated[bool, Parameter(negative=(), help="Print JSON.")]
Overrides = Annotated[tuple[str, ...], Parameter(name="--set", negative=(), show_default=False)]
Reuse = Annotated[tuple[Path, ...], Parameter(name="--from", negative=(), show_default=False)]
Flag = Annotated[bool, Parameter(negative=())]
Database = Annotated[
    str | None,
    Parameter(
        help="SQLite file or PostgreSQL URL. Default: $TUTORLOOP_DATABASE, else ~/.tutorloop/tutor.db."
    ),
]
Settings = Annotated[Path | None, Parameter(help="A file of the keys that you change in configs/tutor.yaml.")]
Library = Annotated[Path | None, Parameter(help="A copy of configs/student, with your levels and errors.")]
Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Encoding = Annotated[
    str | None, Parameter(help="Of the text files, such as gb18030. By default it is detected.")
]
