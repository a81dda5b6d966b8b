"""After an exclusion: taking back what a model wrote for a kind or a lesson that has lost some of its sessions.

Nobody can tell which words came from which session, so all go, and the next night writes them again from what is left.
"""

import os
import re

from msgspec import msgpack
from msgspec.structs import replace

from sleepd.records.change import LANDED, Change
from sleepd.records.night import Night, Tried
from sleepd.records.trial import Candidate
from sleepd.store import Store, changes, checks, followups, kinds, leftovers
from sleepd.store.leftovers import FORGOTTEN

PUBLISHED = (*LANDED, "retired", "reverted")
_KINDS = "(SELECT id FROM kinds WHERE bereft)"
_LESSONS = "(SELECT id FROM lessons WHERE bereft)"
_WORD = re.compile(r"(?<!\\)\w{3,}|(?<=\\\w)\w{3,}")  # in a pattern too, where \b is no part of one


def take_back(store: Store, for_good: bool) -> None:
    """Unless `for_good`, the same kinds and lessons lose their words again on the next call."""
    with store.transaction():
        used = "SELECT kind FROM members WHERE kind UNION SELECT kind FROM lessons WHERE kind"
        store.execute(f"UPDATE kinds SET bereft = 1 WHERE id NOT IN ({used})")
        # A rule is written with its kind's name in view, and may be with the kind's tasks.
        store.execute(f"UPDATE lessons SET bereft = 1 WHERE kind IN {_KINDS}")
        clean = {row[0] for row in store.rows("SELECT id FROM lessons WHERE NOT bereft")}
        _trials(store, clean)
        _lessons(store)
        _kinds(store)
        _changes(store, clean)
        leftovers.rewrite_reports(store, lambda night: _report(store, night, clean))
        if for_good:
            store.execute("UPDATE lessons SET bereft = 0")
            store.execute("UPDATE kinds SET bereft = 0")


def _trials(store: Store, clean: set[int]) -> None:
    """A rollout holds its checks, and may repeat the edit that it ran with."""
    doomed = {row[0] for row in store.rows(f"SELECT id FROM rollouts JOIN members USING (turn) WHERE kind IN {_KINDS}")}
    rules = set()
    for number, lesson, body in store.rows("SELECT id, lesson, body FROM candidates"):
        candidate = msgpack.decode(body, type=Candidate)
        if lesson not in clean:
            pairs = (*candidate.sealed, *(duel.pair for duel in candidate.duels))
            doomed.update(candidate.new_looks, (pair.new_rollout for pair in pairs))
            store.execute("DELETE FROM candidates WHERE id = ?", number)
        elif candidate.proposal:
            rules.add(candidate.proposal.rule)
    leftovers.drop_rollouts(store, doomed)
    unknown = [row for row in store.rows("SELECT rule FROM rejected_rules") if row[0] not in rules]
    store.many("DELETE FROM rejected_rules WHERE rule = ?", unknown)


def _lessons(store: Store) -> None:
    """One that reached a skill keeps the words that it has there, and the checks that use no others."""
    published = {c.lesson.id: c.rule for c in changes.in_state(store, *PUBLISHED) if c.purpose == "rule"}
    bereft, of_kinds = ({row[0] for row in store.rows(f"SELECT * FROM {which}")} for which in (_LESSONS, _KINDS))
    for kept in checks.every(store):
        if kept.source and (kept.lesson in bereft or kept.kind in of_kinds):
            rule = published.get(kept.lesson or 0, "").casefold()
            if not rule or not all(word in rule for word in _WORD.findall(kept.value.casefold())):
                checks.drop(store, kept.id)
    store.many(
        "UPDATE lessons SET rule = ?2, reason = '', skill = '', refused = '', tries = 0, gist = coalesce("
        " (SELECT substr(quote || stumble, 1, 300) FROM sightings WHERE lesson = ?1 ORDER BY at), ?2) WHERE id = ?1",
        [(lesson, published.get(lesson, "")) for lesson in bereft],
    )
    store.execute(f"DELETE FROM waits WHERE lesson IN {_LESSONS}")


def _kinds(store: Store) -> None:
    """A kind that the person shaped stays whole: one of its turns is enough to name it by."""
    store.execute(f"DELETE FROM kind_names WHERE kind IN {_KINDS}")
    store.execute("UPDATE kinds SET about = '' WHERE bereft")
    for kind, name, chosen, pinned in store.rows("SELECT id, name, chosen, pinned FROM kinds WHERE bereft"):
        kinds.rename(store, kind, name if chosen else kinds.stand_in(kind), chosen)
        turns = [row[0] for row in store.rows("SELECT turn FROM members WHERE kind = ?", kind)]
        if chosen:
            continue
        kinds.place(store, turns[-1:] if pinned else turns, kind, sorted=False)
        if not (turns or store.value("SELECT 1 FROM checks WHERE kind = ?", kind)):
            store.execute("UPDATE lessons SET kind = NULL WHERE kind = ?", kind)
            store.execute("DELETE FROM kinds WHERE id = ?", kind)


def _changes(store: Store, clean: set[int]) -> None:
    names = dict(map(tuple, store.rows("SELECT lessons.id, name FROM lessons JOIN kinds ON kinds.id = kind")))
    affected = {row[0] for row in store.rows("SELECT id, lesson FROM changes WHERE lesson") if row[1] not in clean}
    for change in filter(None, (changes.get(store, number) for number in affected)):
        if change.state in (*PUBLISHED, "dismissed"):
            changes.save(store, replace(_bare(change), kind=names.get(change.lesson.id, "any task")))
        else:
            leftovers.drop_change(store, change.id)
    for errand in (errand for errand in followups.errands(store) if errand.change in affected):
        followups.save_errand(store, replace(errand, draft=b"", note=errand.note and FORGOTTEN))
    # This note quotes another lesson's rule. Each night writes it anew.
    watches = followups.watches(store).items()
    followups.save_watches(store, {n: replace(one, note="") for n, one in watches if one.verdict == "contradicted"})


def _bare(change: Change) -> Change:
    """Only what is in the skill or its history. A dismissal stays, so that its lesson is not offered again."""
    if change.state == "dismissed" and change.purpose != "removal":
        # A skill that was never started has its kind's name.
        skill = change.before if change.before.text else replace(change.before, name="a skill", path=os.devnull)
        change = replace(change, before=skill, after=skill, subject="", rule=FORGOTTEN, note="")
    return replace(change, lesson=replace(change.lesson, rule=change.rule, reason=""))


def _report(store: Store, night: Night, clean: set[int]) -> Night:
    def line(tried: Tried) -> Tried:
        change = changes.get(store, tried.landing.change) if tried.landing else None
        if (change.lesson.id if change else tried.lesson) in clean:
            return tried
        if change and tried.landing and tried.landing.commit:
            return replace(tried, rule=change.rule, note="")
        return leftovers.forgotten(tried)

    return replace(night, tried=tuple(map(line, night.tried)))
