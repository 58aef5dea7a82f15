"""An evolved agent and its file, whose format docs/arena.md describes."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from noctule.errors import BadInput
from noctule.files import write_whole
from noctule_sim.arena.world import MOTORS, ArenaWorld, preset_world
from noctule_sim.kernels.arrays import Singles
from noctule_sim.spec.settings import Settings, overridden, validated
from noctule_sim.spec.text import read_bounded

FORMAT = "noctule-arena-agent"
VERSION = 1
MAX_FILE_BYTES = 4_000_000

_NETWORK_KEYS = {"receptors", "hidden_units"}
_Rows = list[list[Annotated[float, Field(ge=-1e7, le=1e7)]]]


class Origin(Settings):
    """How an agent was evolved."""

    preset: str
    method: str
    seed: int
    search: dict[str, int | float]
    last_fitness: float
    """What it scored in the last generation. It was chosen for this, so it flatters."""


@dataclass(frozen=True, eq=False)
class Agent:
    world: ArenaWorld
    weights: Singles
    """[receptor, hidden unit] and then [hidden unit, motor], in one row."""
    origin: Origin

    def moved(self, preset: str | None = None, changes: Mapping[str, object] | None = None) -> Self:
        """The same network in its own world or in `preset`, with `changes` to that world."""
        network = self.world.model_dump(include=_NETWORK_KEYS)
        world = overridden(preset_world(preset) if preset else self.world, network | dict(changes or {}))
        for key, value in network.items():
            if getattr(world, key) != value:
                raise BadInput(f"`changes`: this agent's weights need {key} = {value}; evolve another to change it.")
        return replace(self, world=world)


class _Contents(Settings):
    format: Literal["noctule-arena-agent"]
    version: Literal[1]
    world: ArenaWorld
    origin: Origin
    input_weights: _Rows
    motor_weights: _Rows

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        units = self.world.hidden_units
        for name, rows, columns in [("input_weights", self.world.receptors, units), ("motor_weights", units, MOTORS)]:
            if [len(row) for row in getattr(self, name)] != [columns] * rows:
                raise ValueError(f"{name} must be {rows} rows of {columns} numbers")
        return self


def save_agent(agent: Agent, path: Path) -> None:
    # The shortest decimals that give back the same float32.
    weights = agent.weights.astype(np.float32).astype(str).astype(float)
    inputs, motors = np.split(weights, [agent.world.receptors * agent.world.hidden_units])
    contents = {
        "format": FORMAT,
        "version": VERSION,
        "world": agent.world.model_dump(),
        "origin": agent.origin.model_dump(),
        "input_weights": inputs.reshape(agent.world.receptors, -1).tolist(),
        "motor_weights": motors.reshape(-1, MOTORS).tolist(),
    }
    write_whole(path, json.dumps({**contents, "sha256": _checksum(contents)}, indent=1).encode() + b"\n")


def load_agent(path: Path) -> Agent:
    values = _read_json(path)
    if not isinstance(values, dict) or values.get("format") != FORMAT:
        raise BadInput(f"{path} is not an arena agent; give a file made by `noctule arena evolve`.")
    if isinstance(version := values.get("version"), int) and version > VERSION:
        raise BadInput(f"{path} is a version {version} agent, newer than this Noctule reads; upgrade Noctule.")
    if values.pop("sha256", None) != _checksum(values):
        raise BadInput(f"{path} is damaged or was edited; restore it, and use `changes` to change its world.")
    contents = validated(_Contents, values, str(path))
    weights = np.concatenate([*contents.input_weights, *contents.motor_weights]).astype(np.float32)
    return Agent(contents.world, weights, contents.origin)


def _read_json(path: Path) -> object:
    refusal = f"is over {MAX_FILE_BYTES:,} bytes, too big for an arena agent; check the name."
    data = read_bounded(path, MAX_FILE_BYTES, refusal)
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise BadInput(
            f"{path} is damaged or is not an arena agent; give a file made by `noctule arena evolve`."
        ) from None


def _checksum(contents: Mapping[str, Any]) -> str:
    """Of the values and not their spelling, so that an editor or a JSON formatter may save the file again."""
    as_floats = json.loads(json.dumps(contents), parse_int=float)
    return hashlib.sha256(json.dumps(as_floats, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
