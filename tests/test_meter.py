import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sleepd import budget
from sleepd.config.budget import Budget
from sleepd.errors import OutOfBudget
from sleepd.meter import Caps, Meter
from sleepd.records.call import Failure, Halted, Usage
from sleepd.store import runs
from tests.support import scripted


def spend(meter, purpose="rollout", **usage):
    """Calls until a cap refuses, and returns how many were admitted."""
    for calls in range(1000):
        try:
            with meter.charge(purpose) as charge:
                time.sleep(0.001)
                charge.usage = Usage(**usage)
        except OutOfBudget:
            return calls
    raise AssertionError("no cap")


@pytest.mark.parametrize(
    ("caps", "purpose", "calls"),
    [
        ({"rollouts": 3}, "rollout", 3),
        ({"optimizer_calls": 2}, "optimizer", 2),
        ({"dollars": 1}, "rollout", 3),
        ({"tokens": 450}, "optimizer", 4),
        ({"minutes": 0}, "rollout", 0),
    ],
)
def test_each_cap_stops_before_the_call_that_would_pass_it(store, caps, purpose, calls):
    assert spend(scripted.meter(store, **caps), purpose, dollars=0.3, tokens=100) == calls


@pytest.mark.parametrize("caps", [{"dollars": 5}, {"rollouts": 5}, {"tokens": 550}])
def test_parallel_calls_stay_within_the_caps(store, caps):
    meter = scripted.meter(store, **caps)
    with ThreadPoolExecutor(8) as pool:
        calls = sum(pool.map(lambda _: spend(meter, dollars=0.9, tokens=100), range(8)))
    assert calls == meter.spent.rollouts == 5


def test_a_judge_is_part_of_its_rollout(store):
    meter = scripted.meter(store, rollouts=1, optimizer_calls=0, dollars=1)
    with meter.charge("rollout"), meter.charge("judge") as charge:
        charge.usage = Usage(dollars=0.25)
    assert (meter.spent.rollouts, meter.spent.optimizer_calls, meter.spent.dollars) == (1, 0, 0.25)


def test_a_resumed_run_remembers_a_call_that_never_finished(store):
    meter = scripted.meter(store, rollouts=2)
    unfinished = meter.charge("rollout")
    unfinished.__enter__()
    assert spend(Meter(store, meter.run, Caps(rollouts=2))) == 1


def test_a_refused_login_halts_every_later_call(store):
    meter = scripted.meter(store)
    with pytest.raises(Halted), meter.charge("optimizer") as charge:
        charge.failure = Failure("login", "Not logged in", "Log in.")
    with pytest.raises(Halted), meter.charge("rollout"):
        pytest.fail("admitted")


def test_the_week_counts_recent_nights_only(store):
    spend(scripted.meter(store, rollouts=30), dollars=0.5)
    spend(scripted.meter(store, "eval", rollouts=100), dollars=0.5)
    caps = budget.tonight(store, Budget(week_rollouts=45, week_dollars=16))
    assert (caps.rollouts, caps.dollars) == (15, 1)
    assert "budget.week_rollouts" in caps.remedy
    store.execute("UPDATE spending SET at = at - ?", runs.WEEK_SECONDS)
    assert budget.tonight(store, Budget(week_rollouts=45)).rollouts == 40


def test_a_catch_up_gets_its_share_of_every_cap(store):
    caps = budget.tonight(store, Budget(tokens=1000), share=0.5)
    assert (caps.rollouts, caps.optimizer_calls, caps.minutes, caps.dollars, caps.tokens) == (20, 15, 22.5, 2.5, 500)


def test_a_call_that_is_interrupted_or_killed_counts_as_one_of_the_usual_cost(store):
    meter = scripted.meter(store)
    with meter.charge("rollout") as charge:
        charge.usage = Usage(dollars=0.5)
    with pytest.raises(KeyboardInterrupt), meter.charge("rollout"):
        raise KeyboardInterrupt
    killed = meter.charge("rollout")
    killed.__enter__()
    assert runs.spent_this_week(store).dollars == 1.5


@pytest.mark.parametrize("nightly", [True, False])
def test_one_call_may_cost_what_the_setting_says_within_what_is_left(store, nightly):
    settings = Budget(dollars=5, call_dollars=3)
    caps = budget.tonight(store, settings) if nightly else budget.by_hand(settings, 10, 5, "")
    meter = Meter(store, runs.begin(store, "eval"), caps)
    with meter.charge("rollout") as first:
        first.usage = Usage(dollars=2.25)
    with meter.charge("rollout") as second:
        assert (first.allowance.dollars, second.allowance.dollars) == (3, 2.75)
