import gzip
import time
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noctule.errors import BadInput
from noctule.learning.labelling import named_classes
from noctule.logs.log import LogFormat, read_logs
from noctule.logs.numbers import parse_number
from tests.support.drives import drive_rows, write_log

ROWS = drive_rows(120)
NAMED = LogFormat(["left", "front", "right"], "steer")
DISTANCES = [list(row[:3]) for row in ROWS]
LABELS = [row[3] for row in ROWS]
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


@pytest.fixture
def read(tmp_path):
    def call(content, form=NAMED, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_logs([path], form, **options)

    return call


def text(rows=ROWS, header="left,front,right,steer"):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)] if line)


@pytest.mark.parametrize("line", ["{},{}", "höhe: {} kurs: {}"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
def test_an_accent_is_the_same_whether_it_is_stored_with_its_letter_or_apart(read, line, typed):
    rows = [line.format(500 + row, ("zurück", "vor", "vor")[row % 3]) for row in range(40)]
    lines = ["höhe,kurs"] * ("," in line) + rows
    content = "\n".join(unicodedata.normalize(("NFD", "NFC")[at % 2], own) for at, own in enumerate(lines)) + "\n"
    log = read(content, LogFormat([unicodedata.normalize(typed, "höhe")], "kurs"))
    assert log.distances_mm[:, 0].tolist() == list(range(500, 540)) and named_classes(log).names == ("vor", "zurück")


@reuses_folder
@given(
    separator=st.sampled_from([",", ", ", ";", "\t", "   ", "|"]),
    unit=st.sampled_from([("mm", 1), ("cm", 10), ("m", 1000)]),
    comma=st.booleans(),
    above=st.sampled_from(["", "\ufeff", "Drive 3 in the office\n\n", "# rate 10\n", "sep=;\n", "ets Jun  8 2016\n"]),
    header=st.sampled_from([None, str.lower, str.upper]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    quoted=st.booleans(),
    trailing=st.booleans(),
)
def test_a_log_reads_the_same_however_it_was_saved(
    read, separator, unit, comma, above, header, ending, quoted, trailing
):
    sign = "," if comma and (quoted or "," not in separator) else "."
    rows = [[*(f"{value / unit[1]:g}".replace(".", sign) for value in row[:3]), row[3]] for row in ROWS]
    rows = ([list(map(header, ["left", "front", "right", "steer"]))] if header else []) + rows
    lines = [separator.join(f'"{cell}"' if quoted else cell for cell in row) + separator * trailing for row in rows]
    columns = (["left", "front", "right"], "steer") if header else (["1", "2", "3"], "4")
    log = read(above + ending.join(lines) + ending, LogFormat(*columns, unit[0]))
    assert (log.distances_mm.tolist(), log.labels.tolist(), log.notes) == (DISTANCES, LABELS, ())


@reuses_folder
@given(st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=3)), max_size=6))
def test_damage_gives_a_sentence_or_rows_but_no_traceback(read, edits):
    data = bytearray(text(ROWS[:25]).encode())
    for at, patch in edits:
        data[at : at + 2] = patch
    try:
        assert read(bytes(data)).distances_mm.shape[1] == 3
    except BadInput as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("spelt", "number"),
    [("1,5", 1.5), ("+.5", 0.5), ("−3", -3), ("1e3", 1000), ("1 234", 1234), ("1.234,5", 1234.5), ("1_0", None)],
)
def test_spellings_of_numbers(spelt, number):
    assert parse_number(spelt) == number


@pytest.mark.parametrize("sign", [",", "."])
def test_a_thousands_sign_in_millimetres_is_no_decimal_sign(read, sign):
    lines = [";".join([*(f"{value:,}".replace(",", sign) for value in row[:3]), row[3]]) for row in ROWS]
    assert read("\n".join(["left;front;right;steer", *lines, ""])).distances_mm.tolist() == DISTANCES


def test_codes_for_no_echo_are_never_distances(read):
    rows = [("", "nan", "", "left"), (-1, 0, "nan", "left"), ("", 4500, 4000, "left"), *ROWS]
    log = read(text(rows), LogFormat(NAMED.sensors, "steer", no_echo_above=4000))
    assert log.distances_mm[:3].tolist() == [[32767] * 3, [32767] * 3, [32767, 32767, 4000]]


@pytest.mark.parametrize("tail", ["1210,34", "1210,340,500,str", "1210,340,500,"])
def test_a_cut_off_last_line_is_dropped_and_reported(read, tail):
    log = read(text() + tail)
    assert log.labels.tolist() == LABELS
    assert "line 122" in log.notes[0] and "cut off" in log.notes[0]


def test_a_last_line_that_only_lacks_its_line_end_is_kept(read):
    assert read(text().rstrip()).labels.tolist() == LABELS


def test_a_reboot_in_the_middle_costs_only_its_own_line(read):
    log = read(text(ROWS[:60]).encode() + b"\xff\xfeboot ok\n" + text(ROWS[60:]).encode())
    assert log.distances_mm.tolist() == DISTANCES
    assert "line 62" in log.notes[0]


def test_a_row_of_units_is_not_the_header_and_angles_can_be_names(read):
    assert len(read(text(header="left,front,right,steer\nmm,mm,mm,")).labels) == len(ROWS)
    log = read(text(header="45,0,-45,steer"), LogFormat(["-45", "0", "45"], "steer"))
    assert log.distances_mm[:, ::-1].tolist() == DISTANCES


def test_a_spreadsheet_error_in_an_unused_column_is_no_comment(read):
    assert read(text([("#REF!", *row) for row in ROWS], "t,left,front,right,steer")).labels.tolist() == LABELS


@pytest.mark.parametrize(
    ("line", "columns"),
    [
        ("12:00:01.250 -> {},{},{},{}", "1 2 3 4"),
        ("({}, {}, {}, '{}')", "1 2 3 4"),
        ("left:{},front:{},right:{},steer:{}", "left front right steer"),
        ("L: {} F: {} R: {} cmd={}", "l f r cmd"),
    ],
)
def test_captures_from_a_serial_monitor(read, line, columns):
    *sensors, label = columns.split()
    log = read("".join(line.format(*row) + "\n" for row in ROWS), LogFormat(sensors, label))
    assert (log.distances_mm.tolist(), log.labels.tolist()) == (DISTANCES, LABELS)


def test_leading_rows_of_another_width_are_accounted_for(read):
    assert "line 2" in read(text([ROWS[0][:3], *ROWS])).notes[0]
    with pytest.raises(BadInput, match="30 lines without the 4 columns"):
        read(text([row[:3] for row in ROWS[:30]] + ROWS))


def test_a_parked_robot_is_pointed_out(noctule, tmp_path):
    parked = [(800 + index % 3, 1500 - index % 2, 0, "straight") for index in range(120)]
    for rows, is_parked in ((ROWS, False), (parked + ROWS, True)):
        outcome = noctule("inspect", write_log(tmp_path / "a.csv", rows), "--sensors", "1,2,3")
        assert ("stand still in 50%" in outcome.err) == is_parked


def test_few_rows_that_may_be_centimetres_are_pointed_out(read):
    assert "`unit`" in read(text([(107, 63, 126, "left"), (191, 37, 43, "right")])).notes[0]


@pytest.mark.parametrize("options", [(), ("--sensors", "a")])
def test_inspect_finds_a_cap_among_few_values_but_not_in_a_label(noctule, tmp_path, options):
    rows = [
        (min(500 + 100 * (at % 15), 1400), 500 + 100 * (at % 10), min(at % 15, 4), 30 * min(at % 15, 4))
        for at in range(150)
    ]
    log = write_log(tmp_path / "a.csv", rows, "a,b,mode,steer")
    columns = noctule("inspect", log, *options, "--label", "steer", "--json").json["columns"]
    assert [column["oddities"] for column in columns] == [["capped at 1400 in 40% of rows"], [], [], []]


def test_a_heading_gives_the_unit(read):
    rows = [(*(value // 10 for value in row[:3]), row[3]) for row in ROWS]
    log = read(text(rows, "l_cm,f (cm),r[cm],steer"), LogFormat(["1", "2", "3"], "steer"))
    assert log.distances_mm.tolist() == DISTANCES


def test_keep_filters_by_numbers_and_by_words(read):
    log = read(text(), LogFormat(NAMED.sensors, "steer", keep=["FRONT > 500", "steer!=Left"]))
    assert log.distances_mm.tolist() == [list(row[:3]) for row in ROWS if row[1] > 500 and row[3] != "left"]


METRES = text([(*(value / 1000 for value in row[:3]), row[3]) for row in ROWS])
CENTIMETRES = text([(*(value // 10 for value in row[:3]), row[3]) for row in ROWS])
TIMED = text([(index, *row) for index, row in enumerate(ROWS, 1)], "time,left,front,right,steer")


@pytest.mark.parametrize(
    ("content", "form", "cause"),
    [
        (text(), LogFormat(["left", "back"], "steer"), "no column 'back'.*left, front"),
        (text(header=""), LogFormat(["1", "5"], "4"), "no column '5'.*from 1 to 4"),
        (text(), LogFormat(["left", "steer"], "front"), "line 2: steer holds"),
        (text(), LogFormat(["left", "1"], "steer"), "two sensors named"),
        (text(), LogFormat(["left", "front"], "front"), "both `sensors` and `label`"),
        (text(header=""), LogFormat(["1", "2"], "3"), "column 3 looks like distances"),
        (text(), LogFormat([], "steer"), "`sensors`"),
        (text(), LogFormat(["left"]), "`label`"),
        (text(header="front,right,steer"), LogFormat(["front"], "steer"), "3 names over 4 columns"),
        (text(header="a,a,b,steer"), LogFormat(["a"], "steer"), "columns 1 and 2"),
        (TIMED, LogFormat(["time", "left"], "steer"), "time only counts up"),
        (TIMED, LogFormat(["left"], "time"), "time only counts up"),
        (METRES, NAMED, r"room only 1\.\d+ mm wide"),
        (CENTIMETRES, NAMED, "room only 1.. mm wide"),
        (text(), LogFormat(NAMED.sensors, "steer", "m"), "usual distance of 1,... m"),
        (text(), LogFormat(NAMED.sensors, "steer", "ft"), "mm, cm or m"),
        (text([("7O0", 1, 1, "left"), *ROWS]), NAMED, "line 2: left holds '7O0'"),
        (text(ROWS + [(1, 2)] * 30), NAMED, "30 lines without the 4 columns"),
        (text(), LogFormat(NAMED.sensors, "steer", keep=["front>9000"]), "No row"),
        (text(), LogFormat(NAMED.sensors, "steer", keep=["front>__import__('os')"]), "`keep` cannot read"),
        (text(), LogFormat(NAMED.sensors, "steer", keep=["steer>0"]), "with a number"),
        (bytes(range(256)) * 40, NAMED, "not text|no rows"),
        (gzip.compress(text().encode())[:200], NAMED, "cut off, damaged"),
        (b"PK\3\4 and no more", NAMED, "cut off, damaged"),
        (text([(1, "too close", 1, "left")] * 2 + ROWS), NAMED, "line 2: front holds 'too close'"),
        (text([(1, "kaputt", 1, "left"), *ROWS]), NAMED, "line 2: front holds 'kaputt'"),
        (text([(f"{row[0]}us", *row[1:]) for row in ROWS]), NAMED, "us', which is not a distance"),
        (METRES, LogFormat(NAMED.sensors, "steer", "mm"), "room only"),
        ("", NAMED, "no rows"),
        ("1," * 6000, NAMED, "not text|no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_bad_input_is_named(read, content, form, cause):
    with pytest.raises(BadInput, match=cause):
        read(content, form)


def test_several_logs_join_and_keep_their_line_numbers(tmp_path):
    first = write_log(tmp_path / "a.csv", ROWS)
    second = write_log(tmp_path / "b.csv", [row[::-1] for row in ROWS], "Steer,Right,Front,Left")
    log = read_logs([first, second], NAMED)
    assert np.array_equal(log.distances_mm, DISTANCES * 2)
    assert log.where(len(ROWS)) == f"{second} line 2"


def test_inspect_counts_classes_and_names_oddities(noctule, tmp_path):
    rows = [
        (index, min(left, 1500), 77, label.title() if index % 5 else label)
        for index, (left, *_, label) in enumerate(ROWS)
    ]
    survey = noctule(
        "inspect", write_log(tmp_path / "a.csv", [*rows, (999, "", 77, "lfet")], "t,a,b,steer"), "--json"
    ).json
    assert survey["classes"] == {"lfet": 1, **{label.title(): LABELS.count(label) for label in set(LABELS)}}
    oddities = ["; ".join(column["oddities"]) for column in survey["columns"]]
    assert oddities[0] == "counts up" and oddities[1].startswith("capped at 1500")
    assert oddities[2:] == ["constant", "'lfet' occurs once"]


@pytest.mark.parametrize("sign", ",.")
def test_a_sonar_that_is_always_over_a_metre_has_the_others_thousands_signs(tmp_path, sign):
    (tmp_path / "log.csv").write_text("left;right\n556;2,113\n1,741;1,005\n".replace(",", sign))
    log = read_logs([tmp_path / "log.csv"], LogFormat(["left", "right"]), labelled=False)
    assert log.distances_mm.tolist() == [[556, 2113], [1741, 1005]]


def test_a_robot_s_own_log_is_read_though_two_sonars_differ_only_in_case(read):
    log = read(text(header="L@90_mm,l@45_mm,front@0_mm,note"), LogFormat(), labelled=False)
    assert log.sensors == (("L", 90), ("l", 45), ("front", 0)) and log.distances_mm.tolist() == DISTANCES


def test_long_lines_that_open_a_frame_and_never_close_it_take_little_time(read):
    start_s = time.process_time()
    assert read(f"<{'a' * 9000}\n" * 5 + text()).distances_mm.tolist() == DISTANCES
    assert time.process_time() - start_s < 3


@pytest.mark.parametrize("paths", [[], "log.csv", Path("log.csv")])
def test_paths_must_be_a_list_of_some(paths):
    with pytest.raises(BadInput, match="`paths` takes a list"):
        read_logs(paths)
