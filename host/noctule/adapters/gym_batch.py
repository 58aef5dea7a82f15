"""Gymnasium's two interfaces, single and vector, over a batch of episodes in one of the simulators."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import Env, Space
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from noctule.errors import BadInput
from noctule_sim.kernels.arrays import Bytes, Floats, Singles

MAX_ENVS = 65_536


class Stepped(NamedTuple):
    """New arrays, with a row for each episode."""

    observations: Singles
    rewards: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Episodes(Protocol):
    observation_space: Space[Any]
    action_space: Space[Any]
    steps_per_s: float

    def restart(self, which: NDArray[np.intp], rng: np.random.Generator) -> Singles:
        """Begin these anew, and observe all."""

    def step(self, actions: NDArray[Any]) -> Stepped:
        """One that has ended stays so, and earns nothing."""

    def results(self) -> dict[str, NDArray[Any]]:
        """For the `info` of those that have ended."""

    def picture(self, index: int) -> Bytes: ...


class SingleEnv(Env[Singles, Any]):
    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    new_episodes: Callable[..., Episodes]

    def __init__(self, render_mode: str | None = None, **options: object) -> None:
        self.render_mode = _checked_mode(render_mode)
        self.episodes = self.new_episodes(1, **options)
        self.observation_space, self.action_space = self.episodes.observation_space, self.episodes.action_space
        self.metadata = {**self.metadata, "render_fps": self.episodes.steps_per_s}
        self._shape = self.action_space.shape

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed)
        return self.episodes.restart(np.zeros(1, np.intp), self.np_random)[0], {}

    def step(self, action: ArrayLike) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated = self.episodes.step(_shaped(action, self._shape)[None])
        ends = terminated.item(), truncated.item()
        info = {name: values.item() for name, values in self.episodes.results().items()} if any(ends) else {}
        return observations[0], rewards.item(), *ends, info

    def render(self) -> Any:  # noqa: ANN401 - Gymnasium's own type is unbound
        return self.episodes.picture(0) if self.render_mode else None


class BatchedEnv(VectorEnv[Singles, Any, Any]):
    """The step after an episode's last ignores its action, and gives the first observation of the next."""

    metadata: dict[str, Any] = {**SingleEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    new_episodes: Callable[..., Episodes]

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **options: object) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise BadInput(f"`num_envs` cannot be {num_envs}; give 1 to {MAX_ENVS:,}.")
        self.num_envs, self.render_mode = num_envs, _checked_mode(render_mode)
        self.episodes = episodes = self.new_episodes(num_envs, **options)
        self.single_observation_space, self.single_action_space = episodes.observation_space, episodes.action_space
        self.observation_space = batch_space(episodes.observation_space, num_envs)
        self.action_space = batch_space(episodes.action_space, num_envs)
        self.metadata = {**self.metadata, "render_fps": episodes.steps_per_s}
        self._ended: NDArray[np.intp] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """`options={"reset_mask": mask}` begins only some anew."""
        super().reset(seed=seed)
        which = np.arange(self.num_envs)
        if self._ended is None:
            self._ended = which
        elif options and "reset_mask" in options:
            mask = np.asarray(options["reset_mask"])
            if mask.dtype != bool or mask.shape != which.shape:  # numpy would take 0 and 1 for indices
                raise BadInput(f"`reset_mask` takes {self.num_envs} booleans, one for each environment.")
            which = which[mask]
        self._ended = np.setdiff1d(self._ended, which)
        return self.episodes.restart(which, self.np_random), {}

    def step(self, actions: ArrayLike) -> tuple[Singles, Floats, NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        if self._ended is None:
            raise ResetNeeded("Call `reset` before `step`.")
        observations, rewards, terminated, truncated = self.episodes.step(_shaped(actions, self.action_space.shape))
        if len(self._ended):
            observations = self.episodes.restart(self._ended, self.np_random)
            terminated[self._ended] = truncated[self._ended] = False
        has_ended, info = terminated | truncated, {}
        (self._ended,) = has_ended.nonzero()
        if len(self._ended):
            for name, values in self.episodes.results().items():
                info[name], info[f"_{name}"] = values, has_ended
        return observations, rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        return tuple(map(self.episodes.picture, range(self.num_envs))) if self.render_mode else None


def shares(actions: NDArray[Any]) -> Singles:
    """Continuous actions, as the kernels take them."""
    if not np.isfinite(actions).all():
        raise BadInput("An action is not finite; give numbers from -1 to 1.")
    return np.ascontiguousarray(actions, np.float32)


def _shaped(actions: ArrayLike, shape: tuple[int, ...] | None) -> NDArray[Any]:
    array = np.asarray(actions)
    if array.shape != shape:
        raise BadInput(f"The action has the shape {array.shape}; give one of the shape {shape}.")
    return array


def _checked_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise BadInput(f"`render_mode` cannot be {render_mode!r}; give 'rgb_array'.")
    return render_mode
