"""The options of `classroom train-labeller`. This module loads without torch."""

from pydantic import PositiveFloat, PositiveInt

from tutorloop.records import Strict


class LabellerSettings(Strict):
    """The docstrings are the command line's help."""

    base: str = "distilbert/distilroberta-base"
    """An encoder, by hub name or folder. For Chinese lessons, FacebookAI/xlm-roberta-base."""
    examples: PositiveInt = 100_000
    """How many utterances to train on."""
    minutes: PositiveFloat = 50
    """It ends sooner if this long has passed."""
    learning_rate: PositiveFloat = 6e-4
    seed: int = 0
