"""The tests that the paper left for later: how robust an agent is, and which cue it uses."""

from dataclasses import asdict, dataclass
from typing import Any

from noctule.arena.agent import Agent
from noctule.arena.encounters import Encounter, Pattern, observe, pattern
from noctule.arena.laboratory import Curve, blind_motion, psychometric_curve
from noctule.arena.score import score
from noctule.progress import Report, silent

CONDITIONS: dict[str, dict[str, object]] = {
    "unchanged": {},
    "any_heading": {"start": "turned"},
    "any_start": {"start": "anywhere"},
    "jittered": {"placement": "jittered"},
    "scattered": {"placement": "scattered"},
    "fog_swapped": {"fog": "swapped"},
    "fog_removed": {"fog": "removed"},
    "point_body": {"agent_diameter": 0},
}
CURVE_CONDITIONS = ("unchanged", "fog_removed", "point_body")


@dataclass(frozen=True)
class Probe:
    conditions: dict[str, dict[str, float]]
    """The figures of a score under each of `CONDITIONS`."""
    curves: dict[str, Curve]
    patterns: dict[str, Pattern]
    """For `small` circles, `big` ones and `all`."""
    point_body_patterns: dict[str, Pattern]
    """Without a body to cut a pass short, these show how wide a berth the agent gives each size."""
    blind_speed: float
    blind_turn_rad: float
    encounters: list[Encounter]

    def figures(self) -> dict[str, Any]:
        return {
            **self.conditions["unchanged"],
            "conditions": self.conditions,
            "psychometric": {name: asdict(curve) for name, curve in self.curves.items()},
            "encounters": {name: asdict(found) for name, found in self.patterns.items()},
            "point_body_encounters": {name: asdict(found) for name, found in self.point_body_patterns.items()},
            "blind_speed": self.blind_speed,
            "blind_turn_rad": self.blind_turn_rad,
        }


def probe(agent: Agent, *, lives: int = 1000, seed: int = 0, jobs: int | None = None, report: Report = silent) -> Probe:
    """`lives` is the number for each condition, and for each point of a curve."""
    conditions: dict[str, dict[str, float]] = {}
    curves = {}
    for name, changes in CONDITIONS.items():

        def report_lives(done: int, total: int, status: str, name: str = name) -> None:
            report(len(conditions) * total + done, len(CONDITIONS) * total, name.replace("_", " "))

        moved = agent.moved(changes=changes)
        conditions[name] = score(moved, lives=lives, seed=seed, jobs=jobs, report=report_lives).figures()
        if name in CURVE_CONDITIONS:
            curves[name] = psychometric_curve(moved, trials=lives, seed=seed)
    encounters = observe(agent, seed)
    as_a_point = observe(agent.moved(changes=CONDITIONS["point_body"]), seed)
    return Probe(conditions, curves, _by_size(encounters), _by_size(as_a_point), *blind_motion(agent), encounters)


def _by_size(encounters: list[Encounter]) -> dict[str, Pattern]:
    return {
        "small": pattern([encounter for encounter in encounters if encounter.is_small]),
        "big": pattern([encounter for encounter in encounters if not encounter.is_small]),
        "all": pattern(encounters),
    }
