"""One life, recorded and drawn."""

from pathlib import Path

from noctule.arena.agent import Agent
from noctule.arena.plot_life import animate_life, plot_life
from noctule.arena.population import count_hits
from noctule.arena.score import BATCH, MAX_LIVES, fresh_layouts
from noctule.errors import BadInput
from noctule.progress import Report, silent
from noctule_sim.arena.engine import Trace, trace

MAX_STEPS = 100_000

_STEPS_AFTER_LAST_HIT = 100


def record_life(agent: Agent, *, life: int = 1, seed: int = 0) -> Trace:
    """The same life as number `life` of `score` with this seed."""
    if not 1 <= life <= MAX_LIVES:
        raise BadInput(f"`life` cannot be {life}; give 1 to {MAX_LIVES:,}.")
    if agent.world.life_steps > MAX_STEPS:
        raise BadInput(f"A replay holds {MAX_STEPS:,} steps at most; add `changes={{'life_steps': {MAX_STEPS}}}`.")
    batch, place = divmod(life - 1, BATCH)
    layouts = fresh_layouts(agent.world, seed, batch)[place : place + 1]
    return trace(agent.world, agent.weights, layouts, retinas=True)


def replay(
    agent: Agent, out: Path, *, life: int = 1, seed: int = 0, steps: int | None = None, report: Report = silent
) -> tuple[int, int]:
    """Draw a life's first `steps`, or up to its last hit. Gives the whole life's small and big hits."""
    recorded = record_life(agent, life=life, seed=seed)
    last_hit = int(recorded.hit_steps.max())
    until_done = last_hit + _STEPS_AFTER_LAST_HIT if last_hit else agent.world.life_steps
    steps = min(steps or until_done, agent.world.life_steps)
    if out.suffix.lower() == ".gif":
        animate_life(agent.world, recorded, steps, out, report)
    else:
        plot_life(agent.world, recorded, steps, out)
    small, big = count_hits(agent.world, recorded.hit_steps)
    return int(small[0]), int(big[0])
