"""Making an engine from the settings."""

from sleepd import backends
from sleepd.config import Config
from sleepd.meter import Meter
from sleepd.models.ask import Model
from sleepd.optimize.engine import Engine
from sleepd.progress import Progress
from sleepd.records.call import Backend
from sleepd.replay.rollouts import Rollouts


def engine(
    config: Config,
    meter: Meter,
    progress: Progress,
    target: Backend | None = None,
    optimizer: Backend | None = None,
    lasting: bool = False,
) -> Engine:
    """Calls no model. A role that is not given is taken from the config."""
    target = target or backends.target(meter.store, config)
    completer = backends.completer(optimizer or backends.optimizer(config, target))
    runner = backends.runner(meter.store, config, target, Model(completer, meter, "judge"))
    return Engine(config, Rollouts(runner, meter, config.replay.parallel, lasting), Model(completer, meter), progress)


def model(meter: Meter, optimizer: Backend) -> Model:
    """For work that replays nothing."""
    return Model(backends.completer(optimizer), meter)
