"""MathTutorBench (Macina and others, 2025): its data and metrics, with our own code and prompts."""

from typing import Literal

TaskName = Literal[
    "problem_solving",
    "socratic_questioning",
    "solution_correctness",
    "mistake_location",
    "mistake_correction",
    "scaffolding_generation",
    "scaffolding_generation_hard",
    "pedagogy_following",
    "pedagogy_following_hard",
]
