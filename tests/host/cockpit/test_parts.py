"""The parts of the cockpit that need neither a browser nor a robot."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noctule.cockpit import state
from noctule.cockpit.describing import described, with_answers, with_sizes
from noctule.cockpit.recorder import facts_of
from noctule.cockpit.wording import for_a_page
from noctule.errors import BadInput
from noctule.outcomes import clause
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule_fw import codes

ANSWERS = st.fixed_dictionaries(
    {
        "board": st.sampled_from(["pico", "pico-w"]),
        "sonars": st.integers(1, 5),
        "driver": st.sampled_from(["tb6612", "drv8833"]),
        "one_pin": st.booleans(),
        "bluetooth": st.none(),
        "gyro": st.sampled_from([None, "mpu6050", "lsm6dso"]),
        "cliffs": st.sampled_from([None, True]),
        "battery": st.sampled_from([None, True]),
    }
)


@settings(max_examples=20)
@given(ANSWERS, ANSWERS)
def test_any_answer_can_be_changed_and_the_sizes_stay(before, after):
    text = with_sizes(with_answers(None, before).text, {"radius_mm": 123}).text
    change = with_answers(text, after)
    shown = described(parse_robot_toml(change.text))
    assert {key: shown["answers"][key] or None for key in after} == {key: after[key] or None for key in after}
    assert shown["sizes"]["radius_mm"] == 123
    assert change.losses or not any(before[part] and not after[part] for part in ("gyro", "cliffs", "battery"))


def test_a_kit_keeps_its_own_parts_and_a_new_track_needs_measuring():
    answers = {"board": "xrp", "sonars": 3, "driver": None, "one_pin": False, "bluetooth": None}
    text = with_answers(with_answers(None, answers).text, answers | {"sonars": 2}).text
    assert parse_robot_toml(text).robot.parts.gyro == "lsm6dso"
    change = with_sizes(robot_toml(measured=True), {"track_mm": 140})
    assert change.losses and not parse_robot_toml(change.text).wiring.is_measured
    with pytest.raises(BadInput, match="radius_mm"):
        with_sizes(text, {"radius_mm": 1})


@pytest.mark.parametrize(
    ("library", "page"),
    [
        ("It has a single class; check `label`, or record some turns.", "It has a single class; record some turns."),
        ("There is no port x; plug it in, and see `noctule ports`.", "There is no port x; plug it in."),
        ("a.csv exists; give another name, or `force=True` to replace it.", "a.csv exists; give another name."),
        ("It is too big; evolve one with a lower `max_bytes`. Or not.", "It is too big. Or not."),
        ("Use fewer, or `driver='drv8833'`.", "Use fewer, or a DRV8833 driver."),
        ("a.py: it has no `main`; put `await` before `robot.go(...)`.",) * 2,
    ],
)
def test_a_sentence_names_only_what_a_page_can_do(library, page):
    assert for_a_page(library) == page


def test_no_reason_of_a_board_names_a_command_or_an_argument():
    reasons = [code for name, code in vars(codes).items() if name.isupper() and isinstance(code, int)]
    sentences = [for_a_page(clause((code,))) for code in reasons]
    assert [sentence for sentence in sentences if "`" in sentence and "`await`" not in sentence] == []


def test_the_time_left_comes_from_the_usual_time_and_then_from_the_steps(monkeypatch):
    monkeypatch.setattr(state, "time", clock := type("Clock", (), {"monotonic": lambda: 100}))
    pace = state.Pace(8)
    assert pace.shown(0, 10, "")["ends_s"] == 108
    clock.monotonic = lambda: 106
    assert [pace.shown(*step)["ends_s"] for step in ((2, 10, ""), (0, 5, ""), (0, 5, "", 3))] == [130, 130, 109]
    assert state.Pace().shown(0, 0, "")["ends_s"] is None


@pytest.mark.parametrize(
    ("encoding", "comma", "end"), [("utf-8", ",", "\n"), ("utf-8-sig", ";", "\r\n"), ("utf-16", "\t", "\r\n")]
)
def test_a_drives_length_is_read_however_it_was_saved(tmp_path, encoding, comma, end):
    rows = ["time_ms,front@0_mm", *(f"{500 + 30 * row},1000" for row in range(2001)), ""]
    (tmp_path / "a.csv").write_bytes(end.join(rows).replace(",", comma).encode(encoding))
    assert facts_of(tmp_path / "a.csv")["seconds"] == 60
