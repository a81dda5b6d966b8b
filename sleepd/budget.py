"""A run's caps. Tonight's are the night's own, cut to what is left of the week's."""

import math

from sleepd.config.budget import Budget
from sleepd.meter import Caps, Meter
from sleepd.store import Store, runs

MINING_SHARE = 2 / 3  # of the optimizer's calls; the rest are kept for writing edits


def tonight(store: Store, budget: Budget, share: float = 1, run: int = 0) -> Caps:
    """`share` is the part of a night's caps that may be spent. `run` is a night that is being resumed."""
    week = runs.spent_this_week(store, other_than=run)
    nightly = {"rollouts": budget.rollouts, "dollars": budget.dollars, "tokens": _cap(budget.tokens)}
    left = {
        "rollouts": budget.week_rollouts - week.rollouts,
        "dollars": budget.week_dollars - week.dollars,
        "tokens": _cap(budget.week_tokens) - week.tokens,
    }
    caps = {name: max(0, min(nightly[name] * share, left[name])) for name in nightly}
    short = [f"budget.week_{name}" for name in nightly if left[name] < nightly[name] * share]
    remedy = f"That is what {' and '.join(short)} left for tonight." if short else "The caps are under [budget]."
    return Caps(
        rollouts=math.floor(caps["rollouts"]),
        optimizer_calls=math.floor(budget.optimizer_calls * share),
        minutes=budget.minutes * share,
        dollars=caps["dollars"],
        tokens=caps["tokens"],
        remedy=f"{remedy} The rest carries over.",
        call_dollars=budget.call_dollars,
    )


def by_hand(budget: Budget, rollouts: int, dollars: float, remedy: str, optimizer_calls: float = math.inf) -> Caps:
    """Of a command that states its own caps. Only the cap on one call comes from the settings."""
    return Caps(rollouts, optimizer_calls, dollars=dollars, remedy=remedy, call_dollars=budget.call_dollars)


def mining_calls(meter: Meter, lanes_left: int) -> int:
    """What one lane may spend on reading, so that a long backlog starves neither edits nor the other lanes."""
    return math.ceil(meter.optimizer_calls_left * MINING_SHARE / lanes_left)


def _cap(tokens: int | None) -> float:
    return math.inf if tokens is None else tokens
