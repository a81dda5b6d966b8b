"""The optimizer reads conversations for lessons. What it cannot show in the person's own words is dropped."""

from collections import Counter
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from sleepd.mine import excerpts, grounding, sort, words
from sleepd.mine.batches import compact
from sleepd.mine.history import History
from sleepd.mine.stumbles import stumbles
from sleepd.mine.vouch import vouched
from sleepd.models.ask import Model
from sleepd.records.session import Brief
from sleepd.store import kinds, lessons, reading, sessions
from sleepd.store.lessons import Mined, Sighting

KNOWN_SHOWN = 120
STUMBLES_SHOWN = 20
NOTES_SHOWN = 20
QUOTE_LENGTH = 600


class Seen(Struct, frozen=True):
    turn: int
    quote: str
    about: int | None = None
    standing: str = ""
    redone: bool = True


class Found(Struct, frozen=True):
    id: str
    rule: str = ""
    kind: str = ""
    seen: tuple[Seen, ...] = ()
    stumbles: tuple[int, ...] = ()
    notes: tuple[int, ...] = ()
    everywhere: bool = False
    one_project: bool = False
    conflicts: tuple[str, ...] = ()


class Answer(Struct, frozen=True):
    lessons: tuple[Found, ...]


class Study:
    """One call, on one batch and the notes that wait."""

    def __init__(self, history: History, batch: list[excerpts.Excerpt], source: str) -> None:
        self.history, self.store = history, history.store
        self.source = source  # of a lesson that comes from no session
        self.new = [turn for excerpt in batch for turn in excerpt.new]
        self.sessions, self.turns = excerpts.show(history, batch)
        self.notes = {note.id: note for note in reading.notes(self.store, history.sources)[:NOTES_SHOWN]}
        self.stumbles = dict(enumerate(self._recurring_stumbles()[:STUMBLES_SHOWN], 1))
        known = sorted(lessons.every(self.store, history.sources), key=lambda m: (len(m.sightings) > 1, m.last_seen))
        self.known = {f"L{lesson.id}": lesson for lesson in known[-KNOWN_SHOWN:]}

    def run(self, model: Model) -> int:
        """Returns how many of the model's lessons were dropped."""
        answer = model.ask("lessons", Answer, self._data())
        with self.store.transaction():
            ids = {label: lesson.id for label, lesson in self.known.items()}
            kept = [(found, self._keep(found)) for found in answer.lessons]
            ids |= {found.id: lesson for found, lesson in kept if lesson}
            for found, lesson in kept:
                for other in found.conflicts:
                    if lesson and other in ids:
                        lessons.contradict(self.store, lesson, ids[other])
            for note in list(self.notes.values()):  # the person asked, so the model's silence does not lose it
                self._keep(Found("", note.text, notes=(note.id,), everywhere=True))
            reading.mark_studied(self.store, (turn.id for turn in self.new))
        return sum(lesson is None and bool(found.seen) for found, lesson in kept)

    def _data(self) -> dict[str, Any]:
        names = {kind.id: kind.name for kind, _ in sort.known_kinds(self.history)}
        return {
            "kinds": list(names.values()),
            "known": [
                compact(
                    id=label, rule=m.gist, kind=names.get(m.kind or 0), project=m.project and PurePath(m.project).name
                )
                for label, m in self.known.items()
            ],
            "sessions": self.sessions,
            "stumbles": [{"id": number, **shown} for number, (shown, _) in self.stumbles.items()],
            "notes": [
                {"id": note.id, "said": note.text, "project": PurePath(self.history.project(note.cwd)).name}
                for note in self.notes.values()
            ],
        }

    def _recurring_stumbles(self) -> list[tuple[dict[str, Any], list[Sighting]]]:
        """Those of this batch that have now happened in two sessions, commonest first."""
        bodies = filter(None, (sessions.turn(self.store, turn.id) for turn in self.new if turn.failed))
        found = [(stumble, body.id) for body in bodies for stumble in stumbles(body)]
        reading.add_stumbles(self.store, ((stumble.signature, turn) for stumble, turn in found))
        recurring = []
        for signature, stumble in {stumble.signature: stumble for stumble, _ in found}.items():
            turns = [self.history.turns[t] for t in reading.stumbled(self.store, signature) if t in self.history.turns]
            if (count := len({self.history.family(turn.session) for turn in turns})) > 1:
                fix = [call.command[:160] for call in stumble.fix]
                shown = {"failed": stumble.failed.command[:160], "then": fix, "sessions": count}
                recurring.append((shown, [Sighting(t.id, t.id, t.at, "", stumble=signature) for t in turns]))
        return sorted(recurring, key=lambda pair: -len(pair[1]))

    def _keep(self, found: Found) -> int | None:
        notes = [self.notes.pop(number) for number in found.notes if number in self.notes]
        seen = [
            *filter(None, map(self._verified, found.seen)),
            *(one for number in found.stumbles if number in self.stumbles for one in self.stumbles[number][1]),
            *map(self._noted, notes),
        ]
        turns = [self.history.turns[sighting.turn] for sighting in seen if sighting.turn]
        projects = {self.history.project(cwd) for cwd in (*(t.cwd for t in turns), *(note.cwd for note in notes))}
        gist = words.line(found.rule, 300) or (notes[0].text if notes else "")
        known = self.known.get(found.id) or self._same(gist)
        if not seen or not (known or gist):
            return None
        if known:
            lesson = known.id
            if known.kind is None:
                lessons.give_kind(self.store, lesson, self._kind(found, seen))
            if known.project and projects != {known.project}:
                lessons.unconfine(self.store, lesson)
        else:
            project = projects.pop() or None if found.one_project and len(projects) == 1 else None
            source = turns[0].source if turns else self.source
            lesson = lessons.add(self.store, source, self._kind(found, seen), gist, found.everywhere, project)
        for sighting in seen:
            lessons.sight(self.store, lesson, sighting)
        for note in notes:
            reading.drop_note(self.store, note.id)
        return lesson

    def _noted(self, note: reading.Note) -> Sighting:
        standing = vouched(self.history, note)
        return Sighting(None, None, note.at, note.text, standing, redone=False, cwd=note.cwd if note.agent else "")

    def _same(self, gist: str) -> Mined | None:
        """The model may give a lesson twice, or forget that it has a number."""
        mined = lessons.every(self.store, self.history.sources) if gist else ()
        return next((lesson for lesson in mined if words.fold(lesson.gist) == words.fold(gist)), None)

    def _verified(self, seen: Seen) -> Sighting | None:
        turn = self.turns.get(seen.turn)
        if turn is None or not grounding.occurs(seen.quote, said := words.own_words(turn.text)):
            return None
        about = self.turns.get(seen.about or 0)
        corrected = about.id if about and self._precedes(about, turn) else None
        standing = bool(seen.standing.strip()) and words.fold(seen.standing) in words.fold(said)
        return Sighting(turn.id, corrected, turn.at, seen.quote[:QUOTE_LENGTH], standing, seen.redone)

    def _precedes(self, about: Brief, turn: Brief) -> bool:
        return about.session == turn.session and about.index < turn.index

    def _kind(self, found: Found, seen: list[Sighting]) -> int | None:
        """The kind that the model names if it exists, else that of the corrected requests, else a new one."""
        members = kinds.members(self.store)
        requests = [sighting.about for sighting in seen if sighting.about]
        theirs = Counter(kind for turn in requests if turn in members and (kind := members[turn].kind))
        name = words.line(found.kind, kinds.NAME_LENGTH)
        kind = kinds.named(self.store, name) or max(theirs, key=theirs.__getitem__, default=None)
        if kind is None and name:
            kind = kinds.ensure(self.store, name)
        if kind:
            one_offs = (turn for turn in requests if members.get(turn) == (None, True))
            kinds.place(self.store, one_offs, kind)
        return kind
