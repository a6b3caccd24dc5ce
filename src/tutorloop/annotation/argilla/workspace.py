"""The queues of one Argilla workspace."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from tutorloop.annotation.argilla import layout
from tutorloop.annotation.argilla.connection import Connection
from tutorloop.annotation.forms import Form
from tutorloop.annotation.guidelines import Guidelines
from tutorloop.annotation.items import Answer, Item, Queue, latest
from tutorloop.annotation.panels import Panels
from tutorloop.records import UserError
from tutorloop.records.erased import barred_learners, learner_of
from tutorloop.records.errors import located
from tutorloop.records.progress import say

_PAGE = 1000
_RECORDS_PER_CALL = 50
_DELETED = re.compile(r" \(deleted [0-9a-f]{8}\)$")  # annotation/mends adds it to a deleted account's name.

PLACEHOLDER_NAME = re.compile(r"account-[0-9a-f]{8}")
"""Stands for the name of an account that the key cannot look up."""


@dataclass(frozen=True)
class Stored:
    """A queue as the server has it."""

    id: str
    queue: Queue
    discarded: frozenset[str] = frozenset()
    """Ids of responses, as are `drafts`."""
    drafts: frozenset[str] = frozenset()
    guidelines: Guidelines = field(default=Guidelines("", None), compare=False)


@dataclass(frozen=True)
class Workspace:
    server: Connection
    id: str
    name: str
    _usernames: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def every(cls, server: Connection) -> list[Self]:
        """That this key can see."""
        return [
            cls(server, listed["id"], listed["name"])
            for listed in server.call("GET", "/me/workspaces")["items"]
        ]

    @classmethod
    def find(cls, server: Connection, name: str) -> Self | None:
        return next((workspace for workspace in cls.every(server) if workspace.name == name), None)

    @classmethod
    def open(cls, server: Connection, name: str) -> Self:
        if (workspace := cls.find(server, name)) is None:
            raise UserError(
                f"this key has no workspace called {name!r} at {server.url}; correct --workspace, "
                "or make it with `tutorloop annotate users`"
            )
        return workspace

    def for_leads(self, create: bool = False) -> Self | None:
        """Argilla shows a dataset to everyone in its workspace, so disputes need one of their own."""
        name = f"{self.name}-leads"
        leads = self.find(self.server, name)
        if create and leads is None:
            leads = type(self)(self.server, self._call("POST", "/workspaces", name=name)["id"], name)
        if leads:  # A former lead, who has left that workspace, is known in this one.
            leads._usernames.update({user: member["username"] for user, member in self.members.items()})
        return leads

    def admit_leads(self) -> None:
        """Make the leads' workspace hold those who are leads now, and no other teacher. Only an owner can.

        It is made before there is any dispute, since a lead's key cannot pull without it.
        """
        if not self.has_owners_key:
            return
        has_a_lead = any(member["role"] == "admin" for member in self.members.values())
        if (leads := self.for_leads(create=has_a_lead)) is None:
            return
        for user, member in self.members.items():
            if member["role"] != "annotator" and user not in leads.members:
                self._call("POST", f"/workspaces/{leads.id}/users", user_id=user)
        for user, member in leads.members.items():
            if member["role"] == "annotator" or (member["role"] == "admin" and user not in self.members):
                self.server.call("DELETE", f"/workspaces/{leads.id}/users/{user}")
                say(f"{member['username']} is not a lead in {self.name}, and is removed from {leads.name}.")

    @cached_property
    def has_owners_key(self) -> bool:
        return bool(self.server.call("GET", "/me")["role"] == "owner")

    @cached_property
    def members(self) -> dict[str, Any]:
        return {user["id"]: user for user in self.server.call("GET", f"/workspaces/{self.id}/users")["items"]}

    @property
    def teachers(self) -> set[str]:
        """The usernames of those who can sign in and are not leads."""
        names = (member["username"] for member in self.members.values() if member["role"] == "annotator")
        return {name for name in names if not _DELETED.search(name)}

    def queues(self) -> list[Stored]:
        """With their submitted answers."""
        stored = []
        for dataset in self._our_datasets():
            with located(f"Argilla's dataset {dataset['name']}"):
                stored.append(self._read(dataset, layout.queue_of(dataset)))
        return stored

    def create(self, queue: Queue, guidelines: Guidelines) -> str:
        """Returns the dataset's id. An empty one of that name may be half made, so it is made again."""
        for dataset in self._datasets():
            if dataset["name"] == queue.name:
                if next(self._records(dataset["id"]), None):
                    raise UserError(f"Argilla has another dataset called {queue.name!r}; rename that one")
                self.server.call("DELETE", f"/datasets/{dataset['id']}")
        made: str = self._call(
            "POST",
            "/datasets",
            name=queue.name,
            workspace_id=self.id,
            guidelines=guidelines.text,
            distribution={"strategy": "overlap", "min_submitted": queue.wanted},
            metadata=layout.metadata_of(queue, guidelines),
        )["id"]
        for panel in layout.field_settings(queue.form):
            self._call("POST", f"/datasets/{made}/fields", **panel)
        for question in layout.question_settings(queue.form):
            self._call("POST", f"/datasets/{made}/questions", **question)
        for metadata in layout.METADATA_PROPERTIES:
            self._call("POST", f"/datasets/{made}/metadata-properties", **metadata)
        self.server.call("PUT", f"/datasets/{made}/publish")
        return made

    def add(self, dataset: str, items: Sequence[tuple[Item, Panels]], advance: Callable[[int], None]) -> None:
        ids = {q["name"]: q["id"] for q in self.server.call("GET", f"/datasets/{dataset}/questions")["items"]}
        for start in range(0, len(items), _RECORDS_PER_CALL):
            records = [layout.record_of(*pair, ids) for pair in items[start : start + _RECORDS_PER_CALL]]
            self._call("POST", f"/datasets/{dataset}/records/bulk", items=records)
            advance(len(records))

    def update(self, stored: Stored, form: Form, guidelines: Guidelines) -> None:
        """Bring a dataset's tree and guidelines up to date.

        Text that is to stay is not sent back, since a lead may have edited it after it was read.
        """
        changes: dict[str, Any] = {}
        if guidelines.text != stored.guidelines.text:
            changes["guidelines"] = guidelines.text
        if guidelines.pushed != stored.guidelines.pushed or form != stored.queue.form:
            changes["metadata"] = layout.metadata_of(
                stored.queue.model_copy(update={"form": form}), guidelines
            )
        if changes:
            self._call("PATCH", f"/datasets/{stored.id}", **changes)

    def reindex(self, stored: Stored) -> None:
        """Show teachers any record that a crash hid from them.

        The server saves records before it indexes them, and its pages read the index.
        """
        path, items = f"/datasets/{stored.id}/records", stored.queue.items
        if self.server.call("POST", f"{path}/search", json={}, params={"limit": 1})["total"] < len(items):
            for start in range(0, len(items), _RECORDS_PER_CALL):
                bare = [{"external_id": item.id} for item in items[start : start + _RECORDS_PER_CALL]]
                self._call("PUT", f"{path}/bulk", items=bare)

    def delete_barred(self) -> int:
        """The records of learners who were erased or withdrew consent, with the answers. Returns how many."""
        barred, count = barred_learners(), 0
        for dataset in self._our_datasets() if barred else ():
            items = ((record["id"], layout.item_of(record)) for record in self._records(dataset["id"]))
            ids = [key for key, item in items if item and learner_of(item.record) in barred]
            for start in range(0, len(ids), _RECORDS_PER_CALL):
                some = {"ids": ",".join(ids[start : start + _RECORDS_PER_CALL])}
                self.server.call("DELETE", f"/datasets/{dataset['id']}/records", params=some)
            count += len(ids)
        return count

    def _read(self, dataset: Mapping[str, Any], queue: Queue) -> Stored:
        items, discarded, drafts = [], set(), set()
        for record in self._records(dataset["id"]):
            responses = record.get("responses") or ()
            discarded |= {r["id"] for r in responses if r["status"] == "discarded"}
            drafts |= {r["id"] for r in responses if r["status"] == "draft"}
            answers = [self._answer(r) for r in responses if r["status"] == "submitted"]
            if item := layout.item_of(record):
                items.append(item.model_copy(update={"answers": latest(answers)}))
        filled = queue.model_copy(update={"items": tuple(items)}).without_barred()
        guidelines = layout.guidelines_of(dataset)
        return Stored(dataset["id"], filled, frozenset(discarded), frozenset(drafts), guidelines)

    def _answer(self, response: Mapping[str, Any]) -> Answer:
        return Answer(
            id=response["id"],
            annotator=self._username(response["user_id"]),
            submitted=response["updated_at"],
            values=layout.values_of(response),
        )

    def _username(self, user: str) -> str:
        if user not in self._usernames:
            member = self.members.get(user)
            self._usernames[user] = member["username"] if member else self._outsiders_name(user)
        return _DELETED.sub("", self._usernames[user])

    def _outsiders_name(self, user: str) -> str:
        """An owner, or someone who has left the workspace, is no member. Only an owner can look them up."""
        if self.has_owners_key:
            return str(self.server.call("GET", f"/users/{user}")["username"])
        name = f"account-{user[:8]}"
        say(
            f"Only an owner's key can look up someone outside {self.name}. Their answers carry the name "
            f"{name}, except in a pulled folder that already has the real one."
        )
        return name

    def _datasets(self) -> list[Any]:
        found = self.server.call("GET", "/me/datasets", params={"workspace_id": self.id})["items"]
        return sorted(found, key=lambda dataset: dataset["inserted_at"])

    def _our_datasets(self) -> list[Any]:
        """Without other people's, and half-made ones."""
        ready = (dataset for dataset in self._datasets() if dataset["status"] == "ready")
        return [dataset for dataset in ready if (dataset.get("metadata") or {}).get(layout.KEY)]

    def _records(self, dataset: str) -> Iterator[Any]:
        offset = 0
        while page := self.server.call(
            "GET",
            f"/datasets/{dataset}/records",
            params={"include": "responses", "offset": offset, "limit": _PAGE},
        )["items"]:
            yield from page
            offset += len(page)

    def _call(self, method: str, path: str, **body: Any) -> Any:
        return self.server.call(method, path, json=body)


def delete_barred(server: Connection) -> int:
    """In every workspace that the key can see."""
    return sum(workspace.delete_barred() for workspace in Workspace.every(server))


def read_all(workspace: Workspace) -> list[Stored]:
    """With the leads' queues."""
    leads = workspace.for_leads()
    return [*workspace.queues(), *(leads.queues() if leads else ())]


def read_with_settlements(workspace: Workspace) -> list[Stored]:
    """Only an owner can tell a leads' workspace that does not exist from one that is closed to them."""
    if not workspace.has_owners_key and workspace.for_leads() is None:
        raise UserError(
            f"this key cannot see the workspace {workspace.name}-leads, so it would miss the leads' "
            "settlements; set ARGILLA_API_KEY to an owner's key, or have an owner run "
            f"`tutorloop annotate refer --workspace {workspace.name}` once, which lets every lead in"
        )
    return read_all(workspace)
