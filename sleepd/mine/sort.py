"""The optimizer names, merges and splits kinds, looking only at requests that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct, structs

from sleepd.mine import local, words
from sleepd.mine.batches import batched, compact, length
from sleepd.mine.history import History
from sleepd.mine.local import Request
from sleepd.models.ask import Model
from sleepd.records.session import Brief
from sleepd.store import Store, kinds, lessons

ROOM = 60_000  # bytes of requests in a call
TEXT = 150
KINDS_SHOWN = 60
SECOND_LOOKS = 3  # earlier one-offs shown again beside a new request that resembles them


class Sorted(Struct, frozen=True):
    name: str
    about: str = ""
    requests: tuple[int, ...] = ()
    absorbs: tuple[str, ...] = ()
    split_from: str = ""


class Answer(Struct, frozen=True):
    kinds: tuple[Sorted, ...]


class Item(NamedTuple):
    """One wording, however often it was used."""

    requests: list[Request]
    guess: str

    def shown(self) -> dict[str, Any]:
        first, times = self.requests[0], len(self.requests)
        did = [*(f"skill {skill}" for skill in first.turn.skills), *first.did][:5]
        return compact(text=words.shorten(first.said, TEXT), did=did, guess=self.guess[:30], times=times > 1 and times)


def batches(history: History, share: float = 1) -> Iterator[list[Item]]:
    """Newest first."""
    members = kinds.members(history.store)
    new = local.requests(t for t in history.turns.values() if t.id not in members or not members[t.id].sorted)
    if not new:
        return
    guesses = {r.turn.id: name for name, group in history.groups.items() if len(group) > 1 for r in group}
    wordings: dict[tuple[str, str], list[Request]] = defaultdict(list)
    for request in sorted(new, key=lambda r: -r.turn.at):
        wordings[words.fold(request.said[: 2 * TEXT]), guesses.get(request.turn.id, "")].append(request)
    items = (Item(requests, guess) for (_, guess), requests in wordings.items())
    for batch in batched(items, lambda item: length(item.shown()) + 10, ROOM * share):
        for guess in dict.fromkeys(item.guess for item in batch if item.guess):
            one_offs = [r for r in history.groups[guess] if members.get(r.turn.id) == (None, True)]
            batch += [Item([request], guess) for request in one_offs[-SECOND_LOOKS:]]
        yield sorted(batch, key=lambda item: item.guess)


def sort(history: History, model: Model, batch: list[Item]) -> None:
    known = known_kinds(history)
    data = {
        "kinds": [compact(name=kind.name, about=kind.about, examples=examples) for kind, examples in known],
        "requests": [{"id": number, **item.shown()} for number, item in enumerate(batch, 1)],
    }
    answer = model.ask("sort", Answer, data)
    store, left = history.store, dict(enumerate(batch, 1))
    shown = {kind.id for kind, _ in known if not kind.pinned}
    with store.transaction():
        placed = []
        for entry in answer.kinds:
            turns = [r.turn for number in entry.requests if number in left for r in left.pop(number).requests]
            source = (turns[0] if turns else batch[0].requests[0].turn).source
            if name := words.line(entry.name, kinds.NAME_LENGTH):
                _name_again(store, name, turns)
                _reshape(store, entry, name, source, shown, bool(turns))
            placed.append((name, turns))
        for name, turns in placed:
            kinds.place(store, (turn.id for turn in turns), kinds.named(store, name))
        kinds.place(store, (r.turn.id for item in left.values() for r in item.requests), None)
        lessons.follow_turns(store)


def known_kinds(history: History) -> list[tuple[kinds.Kind, list[str]]]:
    """The kinds that these sources have shown, largest first, each with a few of their requests."""
    members = kinds.members(history.store)
    texts: dict[int | None, list[str]] = defaultdict(list)
    for request in history.requests:
        if member := members.get(request.turn.id):
            texts[member.kind].append(request.said)
    taught = {lesson.kind for lesson in lessons.every(history.store, history.sources)}
    found = [kind for kind in kinds.every(history.store).values() if kind.id in texts or kind.id in taught]
    found = [kind for kind in found if kind.name != kinds.stand_in(kind.id)]
    found.sort(key=lambda kind: (kind.id not in taught and not kind.pinned, -len(texts[kind.id])))
    return [
        (
            kind if history.sources is None or kind.source in history.sources else structs.replace(kind, about=""),
            [words.shorten(text, 80) for text in list(dict.fromkeys(reversed(texts[kind.id])))[:3]],
        )
        for kind in found[:KINDS_SHOWN]
    ]


def _name_again(store: Store, name: str, turns: list[Brief]) -> None:
    """A kind that lost its name to an exclusion takes the one under which most of its waiting turns now go."""
    nameless = [kind for kind in kinds.every(store).values() if kind.name == kinds.stand_in(kind.id)]
    members = kinds.members(store) if nameless else {}
    waiting = Counter(member.kind for member in members.values() if not member.sorted)
    here = Counter(members[turn.id].kind for turn in turns if turn.id in members)
    for kind in (kind for kind in nameless if 2 * here[kind.id] > waiting[kind.id]):
        if (holder := kinds.named(store, name)) is None:
            kinds.rename(store, kind.id, name, chosen=False)
        elif not kind.pinned:
            kinds.merge(store, kind.id, holder)


def _reshape(store: Store, entry: Sorted, name: str, source: str, changeable: set[int], has_turns: bool) -> None:
    """Make the kind, and merge or split those that the model was shown and the person has not shaped."""
    absorbed = {kinds.named(store, other) for other in entry.absorbs} & changeable
    parent = kinds.named(store, entry.split_from)
    is_new = kinds.named(store, name) is None
    if not (has_turns or absorbed or parent in changeable):
        return
    kind = kinds.ensure(store, name, words.line(entry.about, 200), source)
    for other in filter(None, absorbed):
        kinds.merge(store, other, kind)
    if is_new and parent is not None and parent in changeable - absorbed:
        kinds.split(store, parent, kind)
