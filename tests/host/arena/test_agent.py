import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from noctule.arena.agent import MAX_FILE_BYTES, _checksum, load_agent, save_agent
from noctule.arena.score import score
from noctule.errors import BadInput
from noctule_sim.arena.world import PRESETS, ArenaWorld


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("agent") / "a.json"


def test_the_version_1_sample_opens_and_still_does_its_job(agent):
    assert (agent.world, agent.origin.method, agent.origin.seed) == (PRESETS["slow-turn"], "paper", 1)
    assert score(agent, lives=128).figures()["mean_fitness"] == pytest.approx(7.1, abs=0.6)


@given(data=st.data(), receptors=st.integers(1, 40), units=st.integers(1, 12))
def test_an_agent_comes_back_exactly(agent, path, data, receptors, units):
    world = ArenaWorld(receptors=receptors, hidden_units=units, max_speed=data.draw(st.floats(0, 9)))
    weights = data.draw(arrays(np.float32, world.weight_count, elements=st.floats(-1e6, 1e6, width=32)))
    save_agent(replace(agent, world=world, weights=weights), path)
    loaded = load_agent(path)
    assert (loaded.world, loaded.origin, loaded.weights.tobytes()) == (world, agent.origin, weights.tobytes())


@given(st.data())
def test_damage_is_refused_by_name_or_changes_nothing(agent, sample, path, data):
    whole = sample.read_bytes()
    place = data.draw(st.integers(0, len(whole) - 1))
    rest = data.draw(st.sampled_from([whole[place + 1 :], b""]))
    path.write_bytes(whole[:place] + data.draw(st.binary(max_size=1) | st.just(b"7")) + rest)
    try:
        loaded = load_agent(path)
    except BadInput as error:
        assert str(path) in str(error)
    else:
        assert (loaded.world, loaded.weights.tolist()) == (agent.world, agent.weights.tolist())


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True).replace(".0,", ",").encode(),
    ],
    ids=["notepad", "powershell", "formatter"],
)
def test_a_file_saved_again_by_another_program_opens(agent, sample, path, resave):
    path.write_bytes(resave(sample.read_text()))
    assert load_agent(path).weights.tolist() == agent.weights.tolist()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "version 2 agent, newer"),
        ({"format": "other"}, "not an arena agent"),
        ({"motor_weights": [[0.0] * 4] * 9}, "motor_weights must be 10 rows of 4"),
        ({"input_weights": [[float("nan")] * 10] * 30}, "input_weights.1.1 cannot be nan"),
    ],
)
def test_wrong_contents_under_a_right_checksum_are_refused(sample, path, change, words):
    contents = json.loads(sample.read_text()) | change
    del contents["sha256"]
    path.write_text(json.dumps(contents | {"sha256": _checksum(contents)}))
    with pytest.raises(BadInput, match=words):
        load_agent(path)


def test_an_edited_world_is_refused_with_the_cure(sample, path):
    path.write_text(sample.read_text().replace('"max_speed": 1.0', '"max_speed": 2.0'))
    with pytest.raises(BadInput, match=r"damaged or was edited.*`changes`"):
        load_agent(path)


@pytest.mark.parametrize(
    ("data", "words"),
    [(b" " * (MAX_FILE_BYTES + 1), "too big"), (b"[" * 100_000, "damaged"), (b"", "damaged")],
    ids=range(3),
)
def test_other_files_are_refused(path, data, words):
    path.write_bytes(data)
    with pytest.raises(BadInput, match=words):
        load_agent(path)


def test_moving_to_a_preset_keeps_the_shape_of_the_network(agent):
    narrow = replace(agent, world=ArenaWorld(receptors=8))
    assert narrow.moved("no-cue", {"max_speed": "2"}).world == ArenaWorld(
        receptors=8, agent_diameter=0, fog="removed", max_speed=2
    )
    with pytest.raises(BadInput, match="need receptors = 8"):
        narrow.moved(changes={"receptors": "30"})
