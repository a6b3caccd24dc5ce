"""Talk moves, as the TalkMoves corpus codes them. A turn keeps its own in the label `move`."""

from typing import Literal, get_args

from tutorloop.records.teaching import Turn

Speaker = Literal["teacher", "student"]
TeacherMove = Literal[
    "none",
    "keeping_together",
    "getting_students_to_relate",
    "restating",
    "revoicing",
    "pressing_for_accuracy",
    "pressing_for_reasoning",
]
StudentMove = Literal[
    "none", "relating_to_another", "asking_for_information", "making_a_claim", "providing_evidence"
]
Move = tuple[Speaker, str]

MOVES_OF: dict[Speaker, tuple[str, ...]] = {
    "teacher": get_args(TeacherMove),
    "student": get_args(StudentMove),
}
MOVES: tuple[Move, ...] = tuple((speaker, move) for speaker, moves in MOVES_OF.items() for move in moves)


def speaker_of(turn: Turn) -> Speaker:
    return "teacher" if turn.role == "tutor" else "student"


def move_of(turn: Turn) -> Move | None:
    """None where it has no label."""
    move = speaker_of(turn), str(turn.labels.get("move"))
    return move if move in MOVES else None
