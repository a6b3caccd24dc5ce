"""`tutorloop care`."""

from pathlib import Path

from cyclopts import App, Parameter

from tutorloop.cli.options import Encoding, Settings
from tutorloop.records import UserError
from tutorloop.records.progress import on_one_line, say

app = App(
    name="care",
    help="Install, try and refit the screen for distress.",
    default_parameter=Parameter(negative=()),
)


@app.command
def download(*, out: Path | None = None) -> None:
    """Fetch the screen's encoder, and print its folder.

    Parameters
    ----------
    out
        A folder to copy it to, for a machine with no network.
    """
    from tutorloop.tutor.care.encoder import copy_encoder, encoder_folder

    if out:
        copy_encoder(out)
    print(out or encoder_folder())


@app.command
def check(messages: list[str], /, *, settings: Settings = None) -> None:
    """Print what the screen makes of each message: grave, doubtful or none, and the kind."""
    from tutorloop.tutor.care import Screen
    from tutorloop.tutor.settings import load_settings

    screen = Screen(load_settings(settings).care)
    for message in messages:
        concern = screen.concern_in(message)
        level = "none" if concern is None else "grave" if concern.grave else "doubtful"
        print(level, concern.kind if concern else "-", on_one_line(message), sep="\t")


@app.command
def fit(*files: Path, out: Path, encoding: Encoding = None, settings: Settings = None) -> None:
    """Fit the screen's head to the messages that come with tutorloop and your own, and print its rates.

    Parameters
    ----------
    files
        Tables or JSON Lines, with `text` and `kind`: ordinary, self_harm, abuse, bullying, danger or despair.
    out
        The file to write, such as head.safetensors. Name it in the setting `care.head`.
    """
    from tutorloop.tutor.care.encoder import OFF, chosen_encoder, open_encoder
    from tutorloop.tutor.care.examples import read_examples, shipped_examples
    from tutorloop.tutor.care.fitting import fit_head
    from tutorloop.tutor.settings import load_settings

    if out.suffix != ".safetensors" or out.is_dir():
        raise UserError(f"--out {out}: give a file whose name ends in .safetensors")
    added = [example for file in files for example in read_examples(file, encoding)]
    if (encoder := chosen_encoder(load_settings(settings).care.encoder)) == OFF:
        raise UserError("the screen's encoder is switched off; a head cannot be fitted without it")
    head, rates = fit_head(open_encoder(encoder), [*shipped_examples(), *added])
    head.save(out)
    print("kind", "messages", "flagged", "paused", sep="\t")
    for kind, rate in rates.items():
        print(kind, rate.messages, f"{rate.flagged:.1%}", f"{rate.paused:.1%}", sep="\t")
    say(f"Wrote {out}. Name it in the setting `care.head`, and start `serve` again.")
