import numpy as np
import pytest

from noctule.driving.drivers.layout import CLASSES, driving_model, sources_of, steering_deg
from noctule.driving.training.sway import swayed, with_sway
from noctule.gcn.architecture import Architecture
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule_fw.control.state import STATE_SIZE

ROBOT = parse_robot_toml(robot_toml(sonars=3)).robot


@pytest.mark.parametrize("taps", [3, 4])
def test_the_finished_model_sways_as_its_learner_did(taps):
    rng, sources = np.random.default_rng(0), sources_of(ROBOT)
    neurons = np.stack([rng.integers(len(sources), size=(5, taps)), rng.integers(-2000, 2000, (5, taps))], axis=-1)
    architecture = Architecture.grown(neurons.tolist(), CLASSES)
    plain = driving_model(ROBOT, architecture, 2 * rng.integers(8, size=(5 * 2**taps, CLASSES), dtype=np.uint8))
    states = rng.integers(-3000, 3000, (2000, STATE_SIZE))
    chosen_deg, model = steering_deg(CLASSES)[plain.decide(states[:, sources])], with_sway(plain)
    angles_deg = np.array([steering.steer_deg for steering in model.classes])[model.decide(states[:, sources])]
    assert (angles_deg == swayed(chosen_deg, states)).all() and set(angles_deg[chosen_deg == 0]) == {-30, 30}
