"""The command line: parse, call, show. Commands import torch only when they run."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from tutorloop.cli import (
    annotate,
    care,
    chat,
    classroom,
    cluster,
    course,
    data,
    evaluate,
    experiment,
    learners,
    logs,
    models,
    runs,
    score,
    serve,
    student,
)
from tutorloop.records.errors import StoppedError, UserError
from tutorloop.records.progress import complain, say

app = App(
    name="tutorloop",
    help="Turn teachers' judgement into a better conversational tutor.",
    suppress_keyboard_interrupt=False,
)
for command in (
    *(runs.init, data.app, annotate.app, runs.run, cluster.submit, cluster.status, cluster.cancel),
    *(score.score, evaluate.evaluate, evaluate.compare, models.app, chat.chat),
    *(serve.serve, course.app, learners.app, care.app, logs.app, experiment.app, student.app, classroom.app),
):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return app(arguments, exit_on_error=False, result_action="return_value") or 0
    except CycloptsError:  # It has printed its own message.
        return 2
    except UserError as error:
        complain(f"Error: {error}")
        return 2
    except StoppedError as error:
        say(f"Stopped on request, and {error}. The same command resumes.")
        return 75  # EX_TEMPFAIL: try again later.
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        complain(f"Error: {error}")
        return 2
    except KeyboardInterrupt:
        say("Interrupted. Finished work is kept, and the same command resumes.")
        return 130
    return 0
