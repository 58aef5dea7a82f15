"""The real commands, real mpremote and real MicroPython, on an emulated Pico."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from noctule.emulation.pico import EmulatedPico
from noctule.emulation.serve import Endpoint, open_endpoint, relay
from noctule.gcn.cost import decision_us
from noctule.gcn.file import model_to_bytes, save_model
from noctule.gcn.model import SteeringClass
from tests.support.drives import write_log
from tests.support.models import grown_model, random_model, random_rows
from tests.support.picos import files_of
from tools.pico_repl import enter_raw_repl, evaluate, execute, time_decisions, write_files

MODEL = replace(random_model(main=(1,)), classes=tuple(map(SteeringClass, ("links", "früh 🦇", "'\"\\"))))
USERS_MAIN = b"import time\nwhile True: time.sleep(1)\n"
KEPT = {name: (Path(__file__).parents[2] / "stored/board-0.2" / name).read_bytes() for name in ("key.0", "plan.1")}


@dataclass
class Bench:
    pico: EmulatedPico
    endpoint: Endpoint
    folder: Path

    def run(self, module, *arguments):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            while process.poll() is None:
                relay(self.pico, self.endpoint)
            return process.returncode, process.stdout.read().decode(), process.stderr.read().decode()

    def noctule(self, *arguments):
        return self.run("noctule", *arguments, "--port", self.endpoint.name)


@pytest.fixture(scope="module")
def bench(pico_image, tmp_path_factory):
    """A board that ran its owner's program beside an outdated firmware, and was then flashed."""
    bench = Bench(EmulatedPico(pico_image), open_endpoint(), tmp_path_factory.mktemp("pico"))
    enter_raw_repl(bench.pico)
    old = {"noctule_fw/build.py": b"BUILD = b'old'\n", "noctule_fw/gone.py": b"", "main_saved_1.py": b"older"}
    old |= {f"noctule/{name}": data for name, data in KEPT.items()}
    write_files(bench.pico, {"main.py": USERS_MAIN, **old})
    bench.pico.send(b"\x02\x04")
    save_model(MODEL, bench.folder / "m.gcn")
    code, out, err = bench.noctule("flash", "m.gcn")
    assert code == 0 and "main_saved_2.py" in out and "Installed" in out, out + err
    return bench


def test_the_board_answers_as_the_host_does_and_touches_no_pin(bench):
    rows = random_rows(MODEL, 45)
    write_log(bench.folder / "log.csv", rows.tolist(), "s0,s1,s2")
    _, out, err = bench.noctule("predict", "m.gcn", "log.csv", "--sensors", "s0,s1,s2")
    assert out.splitlines() == MODEL.predict(rows) and len(set(MODEL.predict(rows))) > 1, err
    assert {pin.function_select for pin in bench.pico.mcu.gpio} == {0x1F}


def test_a_model_whose_wiring_outgrows_the_heap_is_refused_and_the_old_one_stays(bench):
    enter_raw_repl(bench.pico)
    execute(
        bench.pico, "import gc; gc.collect(); ballast = [bytearray(1000) for _ in range(gc.mem_free() // 1050 - 45)]"
    )
    bench.pico.send(b"\x02")
    save_model(random_model(shape=(20, 16), classes=2, pre=(1,) * 12, bits=1), bench.folder / "big.gcn")
    write_log(bench.folder / "row.csv", [(500, 600, 700)], "")
    code, _, err = bench.noctule("predict", "m.gcn", "row.csv", "--sensors", "1,2,3")  # wakes it from the prompt
    assert code == 0, err
    code, _, err = bench.noctule("flash", "big.gcn")
    assert code == 2 and "too big for this board" in err
    assert "already" in bench.noctule("flash", "m.gcn")[1]


def test_mpremote_gets_in_and_the_owners_programs_key_and_plan_are_kept(bench):
    code = "import os; print(open('main_saved_1.py').read(), open('main_saved_2.py').read(), os.listdir('noctule_fw'))"
    _, out, err = bench.run("mpremote", "connect", bench.endpoint.name, "exec", code)
    assert out.replace("\r", "").startswith(f"older {USERS_MAIN.decode()}") and "gone.py" not in out, err
    assert {name: files_of(bench.pico)[f"/noctule/{name}"] for name in KEPT} == KEPT


@pytest.fixture(scope="module")
def exported(pico_image, tmp_path_factory):
    folder, pico = tmp_path_factory.mktemp("export"), EmulatedPico(pico_image)
    save_model(MODEL, folder / "m.gcn")
    subprocess.run([sys.executable, "-m", "noctule", "export", "m.gcn", "--out", "out"], cwd=folder, check=True)
    enter_raw_repl(pico)
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    write_files(pico, {path.relative_to(folder / "out").as_posix(): path.read_bytes() for path in files})
    return pico


def test_an_exported_model_predicts_with_no_firmware(exported):
    execute(exported, "import os, sys\nfrom noctule_recall import load\nmodel = load('m.gcn')")
    rows = [*random_rows(MODEL).tolist(), [None, -1, 123.6]]
    assert evaluate(exported, f"[model.predict(row) for row in {rows}]") == MODEL.predict(rows)
    assert evaluate(exported, "[sorted(os.listdir()), 'machine' in sys.modules]") == [
        ["m.gcn", "noctule_recall"],
        False,
    ]


@pytest.mark.parametrize(
    "model",
    [
        random_model(sensors=7, shape=(7, 4), classes=4, pre=(5,), bits=1),
        random_model(sensors=24, shape=(8, 4), classes=7, pre=(3, 2, 1)),
        random_model(sensors=7, shape=(7, 4), classes=7, pre=(3, 5), gray_share=0),
        grown_model(sensors=7, neurons=5),
        grown_model(sensors=24, neurons=40, classes=11, bits=2, carry_shift=2),
        random_model(sensors=1, shape=(4, 4), classes=16, pre=(2, 4)),
        random_model(shape=(8, 4), classes=11, pre=(3, 3), bits=2),
        random_model(shape=(4, 4), classes=5, main=(2,), passes=2),
        random_model(shape=(4, 6), classes=3, pre=(6,), main=(2,), passes=3, bits=1, merge="vote"),
    ],
    ids=lambda model: "",
)
def test_32_bit_viper_agrees_allocates_nothing_and_keeps_to_the_cycles_that_the_search_counts_on(exported, model):
    write_files(exported, {"other.gcn": model_to_bytes(model)})
    rows = random_rows(model)
    slowest_us, answers = time_decisions(exported, "noctule_recall", "other.gcn", rows.tolist())
    execute(exported, "import os; os.remove('other.gcn')")
    assert answers == model.predict(rows)
    assert slowest_us <= decision_us(model.architecture, len(model.sensors))
