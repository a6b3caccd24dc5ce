"""`tutorloop models`: what the registry holds."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

app = App(name="models", help="List and inspect the published versions.")

Root = Annotated[
    Path | None,
    Parameter(help="The registry's folder. The default is $TUTORLOOP_REGISTRY, else ~/.tutorloop/registry."),
]
AsJson = Annotated[bool, Parameter(negative=(), help="Print JSON.")]


@app.command(name="list")
def list_versions(*, registry: Root = None, json: AsJson = False) -> None:
    """List every version, with its time and aliases."""
    from tutorloop.records.progress import say
    from tutorloop.registry import Registry

    store = Registry(registry)
    rows = [
        (f"{name}@{number}", entry.time.isoformat(), index.aliases_of(number))
        for name, index in store.indexes().items()
        for number, entry in index.versions.items()
    ]
    if json:
        _print_json([dict(zip(("reference", "time", "aliases"), row, strict=True)) for row in rows])
    elif rows:
        width = max(len(reference) for reference, _, _ in rows)
        for reference, time, aliases in rows:
            print(f"{reference:{width}}  {time}  {', '.join(aliases)}".rstrip())
    else:
        say(f"No version is published in {store.root}; `tutorloop run` publishes one.")


@app.command
def show(reference: str, /, *, registry: Root = None, json: AsJson = False) -> None:
    """Check a version's files against their hashes, and print its model card.

    Parameters
    ----------
    reference
        `NAME@ALIAS` or `NAME@NUMBER`.
    """
    from tutorloop.registry import Registry

    version = Registry(registry).resolve(reference)
    if json:
        place = {"reference": version.reference, "folder": str(version.folder)}
        _print_json(place | version.manifest.model_dump(mode="json"))
    else:
        print(f"{version.reference} in {version.folder}\n\n{version.card}", end="")


def _print_json(value: object) -> None:
    print(dumps(value, indent=2, ensure_ascii=False))
