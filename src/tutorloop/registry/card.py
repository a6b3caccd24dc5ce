"""The model card: lineage, data licences, figures and limits."""

import re
from importlib import resources

from jinja2 import Environment, StrictUndefined

from tutorloop.records.files import yaml_text
from tutorloop.registry.layout import Provenance

_NON_COMMERCIAL = re.compile(r"\bnc\b|non-?commercial")
_SHARE_ALIKE = re.compile(r"\bsa\b|share-?alike|gpl|odbl")
_PERMISSIVE = re.compile(r"(mit|apache|bsd(-\d-clause)?|cc0|cc-by|public-domain)(-licen[cs]e)?(-[\d.]+)?")


def model_card(name: str, provenance: Provenance) -> str:
    environment = Environment(
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_as_text,
    )
    source = (resources.files("tutorloop.registry") / "card.md.jinja").read_text("utf-8")
    sources = list(dict.fromkeys(provenance.sources))
    warnings = {
        kind: list(
            dict.fromkeys(source.name for source in sources if kind in licence_conditions(source.licence))
        )
        for kind in ("non_commercial", "share_alike", "unknown")
    }
    models = list(dict.fromkeys(model for figures in provenance.metrics.values() for model in figures))
    body = environment.from_string(source).render(
        dict(provenance), name=name, sources=sources, models=models, **warnings
    )
    return f"---\n{_front_matter(provenance)}---\n\n{body}"


def _front_matter(provenance: Provenance) -> str:
    fields = {
        "library_name": "transformers",
        "pipeline_tag": "text-generation",
        "language": list(provenance.languages),
        "tags": ["tutorloop", "education"],
    }
    # The hub refuses a card whose base model is a local path.
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", provenance.base_model):
        fields["base_model"] = provenance.base_model
    return yaml_text(fields)


def licence_conditions(licence: str | None) -> list[str]:
    """What a licence asks beyond credit. One that is not recognised is never taken to ask nothing."""
    spelled = re.sub(r"[\s_-]+", "-", (licence or "").strip().lower())
    patterns = {"non_commercial": _NON_COMMERCIAL, "share_alike": _SHARE_ALIKE}
    found = [kind for kind, pattern in patterns.items() if pattern.search(spelled)]
    return found or ([] if _PERMISSIVE.fullmatch(spelled) else ["unknown"])


def _as_text(value: object) -> str:
    """Names and credits come from users' files, and must not break a table or become HTML."""
    return re.sub(r"[\\|<]|(?<=\])\(", r"\\\g<0>", " ".join(str(value).split()))
