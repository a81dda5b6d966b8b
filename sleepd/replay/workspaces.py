"""A fresh workspace for each rollout: the repository as the task found it, with a remote and a `gh` of its own."""

import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

from sleepd import checks
from sleepd.config import Config
from sleepd.errors import SleepError
from sleepd.harvest.exclude import excluded
from sleepd.records.call import CallFailed, Failure
from sleepd.records.session import Session
from sleepd.records.task import Task
from sleepd.records.workspace import Fidelity, Message, Workspace
from sleepd.replay import snapshot
from sleepd.replay.rebuild import given, turn
from sleepd.replay.rebuild.plan import Plan
from sleepd.replay.workspace import checkout, dependencies, earlier, folders, gh, seed, vault
from sleepd.replay.workspace.repo import require_git
from sleepd.store import Store, sessions

MAX_SEEDS = 8  # kept on disk between rollouts, since both versions of a skill need the same one
Key = tuple[str | None, str | None, str | None]  # a task's turn, repository and commit


class Workspaces:
    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._config = config
        self._lock = threading.RLock()
        self._plans: dict[Key, Plan] = {}
        self._seeds: dict[Key, seed.Seed] = {}
        self._session = lru_cache(maxsize=4)(lambda turn_id: sessions.session_of(store, turn_id))

    def assess(self, task: Task) -> Fidelity:
        """How well the task's tree can be rebuilt, and why it should not be replayed, if that is so."""
        if task.turn or task.repo:
            require_git()  # without it every task would be set aside, and a fault would look like waiting
        try:
            plan = self._plan(task)
        except SleepError as error:  # of this one repository or turn; it is tried again when next asked
            return Fidelity("unverified", textwrap.shorten(error.cause, 200))
        except OSError as error:
            raise CallFailed(_failure(error)) from error
        on_answer = not any(check.type in (*checks.ON_COMMANDS, "command") for check in task.checks)
        return Fidelity(plan.grade or "exact", plan.senseless or ("" if on_answer else plan.answer_only))

    @contextmanager
    def open(self, task: Task) -> Iterator[Workspace]:
        """Nothing of ours runs in the workspace once it is handed over; it is only removed."""
        with _as_call_failed():
            plan, source = self._plan(task), self._seed(task)
            scratch = folders.Scratch("workspaces")
        with scratch:
            with _as_call_failed():
                workspace = _furnish(scratch.path, plan, source, self._gh(task))
            yield workspace

    def earlier(self, task: Task, workspace: Workspace | None = None) -> tuple[Message, ...]:
        """The conversation before the task's turn. Given a workspace, its paths point there."""
        if task.turn is None:
            return ()
        with _as_call_failed():
            session, position = self._place(task.turn)
        messages = earlier.conversation(session.turns[:position])
        return tuple(Message(m.role, workspace.localised(m.text)) for m in messages) if workspace else messages

    def sweep(self) -> None:
        """Remove what a crash left behind, and the snapshots that are no longer to be kept."""
        snapshot.expire(self._store, self._config)

    def _plan(self, task: Task) -> Plan:
        key = (task.turn, task.repo, task.commit)
        with self._lock:
            if key not in self._plans:
                self._plans[key] = self._make_plan(task)
            return self._plans[key]

    def _make_plan(self, task: Task) -> Plan:
        if task.turn is None:
            return given.plan(Path(task.repo), task.commit) if task.repo else Plan()
        session, position = self._place(task.turn)
        if excluded(self._config, Path(session.turns[position].cwd or session.cwd)):
            raise SleepError("The turn's folder is excluded", "Take it out of harvest.exclude to replay it.")
        with vault.locked(shared=True):
            return turn.plan(self._store, session, position, partial(excluded, self._config))

    def _seed(self, task: Task) -> seed.Seed:
        key = (task.turn, task.repo, task.commit)
        with self._lock:
            if (found := self._seeds.pop(key, None)) is None:
                plan = self._plan(task)
                with vault.locked(shared=True):
                    found = seed.make(plan.state, plan.sources, plan.written, plan.top)
            self._seeds[key] = found
            if len(self._seeds) > MAX_SEEDS:
                del self._seeds[next(iter(self._seeds))]
            return found

    def _place(self, turn_id: str) -> tuple[Session, int]:
        session = self._session(turn_id)
        if session is None:
            raise SleepError("The turn that this task replays is no longer stored", "The next night drops the task.")
        return session, [each.id for each in session.turns].index(turn_id)

    def _gh(self, task: Task) -> gh.Recorded:
        if task.turn is None:
            return gh.Recorded()
        session, position = self._place(task.turn)
        before = [call for each in session.turns[:position] for call in each.calls if "gh " in call.command]
        return gh.recorded(before, session.turns[position].calls)


def _furnish(root: Path, plan: Plan, source: seed.Seed, recorded: gh.Recorded) -> Workspace:
    tree = root / "work" / (plan.top.name.removesuffix(".git") or "project" if plan.top else "project")
    installed = dependencies.find(plan.top, plan.cwd, source.manifests) if plan.top else []
    checkout.lay_out(source, tree, root / "remotes", [*installed, *plan.standing])
    checkout.add_ignored(tree, plan.standing)
    cwd = checkout.inside(tree, plan.cwd) or tree
    if cwd.is_symlink() or cwd.is_file():
        cwd = tree
    cwd.mkdir(parents=True, exist_ok=True)
    lent = dependencies.lend(plan.top or tree, tree, plan.cwd, installed)
    programs, calls = gh.install(root, recorded)
    return Workspace(
        root=root,
        tree=tree,
        cwd=cwd,
        path=(programs, *lent.path),
        readable=(*_packs(source), *lent.readable),
        env={"GH_CALLS": str(calls), "GIT_CEILING_DIRECTORIES": str(root), **lent.env},
        grade=plan.grade,
        hidden=tuple(path for path in (plan.top, *plan.sources) if path and plan.sources and path.exists()),
        origins=plan.origins,
    )


def _packs(source: seed.Seed) -> list[Path]:
    return [source.objects, *(pack for inner in source.submodules.values() for pack in _packs(inner))]


@contextmanager
def _as_call_failed() -> Iterator[None]:
    try:
        yield
    except (SleepError, OSError) as error:
        raise CallFailed(_failure(error)) from error


def _failure(error: SleepError | OSError) -> Failure:
    if isinstance(error, SleepError):
        return Failure("workspace", error.cause, error.remedy)
    return Failure("workspace", f"Cannot make a workspace: {error}", "Check the disk's free space and permissions.")
