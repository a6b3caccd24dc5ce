"""A sequence classifier as a reward, such as a reward model from the hub."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from typing_extensions import override

from tutorloop.modeling.control import escape_control_tokens
from tutorloop.modeling.loading import load_model, loading
from tutorloop.records import UserError
from tutorloop.records.reasoning import without_reasoning
from tutorloop.reward.sources import BaseScorer, Score
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import Message, Prompting, fitted


class ClassifierFormat:
    """What a classifier reads, and which of its outputs is the score. It loads no weights."""

    def __init__(self, folder: Path, label: str | None) -> None:
        with loading(folder):
            config = AutoConfig.from_pretrained(folder)
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        if not any(name.endswith("ForSequenceClassification") for name in config.architectures or ()):
            raise UserError(
                f"{folder}: this is no reward model; give the `reward` folder of a finished run, or a "
                "sequence classifier. A language model can be a judge"
            )
        columns = {name: int(column) for column, name in (config.id2label or {}).items()}
        if label not in columns and (label is not None or len(columns) > 1):
            raise UserError(
                f"{folder}: say which label to reward; set `label` to one of {', '.join(columns)}"
            )
        self.column = 0 if label is None else columns[label]
        self.exclusive = len(columns) > 1 and config.problem_type in (None, "single_label_classification")
        """Whether a softmax shares the probability among the labels."""
        self.prompting = Prompting.stored_in(folder).model_copy(update={"notes": False})
        longest = self._tokenizer.model_max_length
        self._context = min(longest, getattr(config.get_text_config(), "max_position_embeddings", longest))

    def inputs(self, example: Example, spare_tokens: int = 0) -> dict[str, list[int]]:
        """The oldest turns are dropped first. The output is never cut, or its end would go unread."""
        output = escape_control_tokens(without_reasoning(example.output))
        messages = fitted(
            self.prompting.render,
            example.input,
            lambda messages: len(self._tokenized(messages, output)["input_ids"]) + spare_tokens,
            self._context,
        )
        return self._tokenized(messages, output)

    def _tokenized(self, messages: list[Message], output: str) -> dict[str, list[int]]:
        # Many reward models never saw a system message, and some templates refuse one.
        system, first, *rest = messages
        opening = Message(role="user", content=f"{system['content']}\n\n{first['content']}")
        said = [
            {"role": turn["role"], "content": escape_control_tokens(turn["content"])}
            for turn in (opening, *rest)
        ]
        if not self._tokenizer.chat_template:
            # As a batch, since an empty second text would otherwise be taken for none.
            context = "\n\n".join(message["content"] for message in said)
            return {key: rows[0] for key, rows in self._tokenizer([context], [output], verbose=False).items()}
        try:
            text = self._tokenizer.apply_chat_template(
                [*said, {"role": "assistant", "content": output}],
                tokenize=False,
                date_string="01 Jan 2025",  # Or a score would depend on the day.
            )
        except TemplateError as error:
            raise UserError(f"the classifier's chat template refuses a dialogue ({error})") from error
        return {"input_ids": self._tokenizer.encode(text, add_special_tokens=False, verbose=False)}


class ClassifierScorer(BaseScorer):
    """The score is the classifier's one output, or the log-odds of the chosen label among several."""

    def __init__(self, folder: Path, label: str | None = None) -> None:
        self._format = ClassifierFormat(folder, label)
        self._model = load_model(folder, AutoModelForSequenceClassification)

    @override
    def encode(self, example: Example) -> dict[str, list[int]]:
        return self._format.inputs(example)

    @override
    @torch.no_grad()
    def score(
        self, examples: Sequence[Example], advance: Callable[[int], None] = lambda count: None
    ) -> list[Score]:
        """One at a time: classifiers find the last token in many ways, so padding can change a score."""
        scores, column = [], self._format.column
        for example in examples:
            inputs = self.encode(example)
            batch = {key: torch.tensor([row], device=self._model.device) for key, row in inputs.items()}
            logits = self._model(**batch).logits[0].float()
            others = torch.cat([logits[:column], logits[column + 1 :]])
            score = logits[column] - others.logsumexp(0) if self._format.exclusive else logits[column]
            scores.append(Score(float(score), {}))
            advance(1)
        return scores
