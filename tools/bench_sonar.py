"""The sonar simulator's speed beside ir-sim's: `python -m tools.bench_sonar [PYTHON_WITH_IR_SIM]`."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from noctule import PRETRAINED_MODEL
from noctule.driving.grounds import Grounds
from noctule.driving.model_driver import model_driver
from noctule.gcn.file import load_model
from noctule_sim.sonar.fleet import Driver
from noctule_sim.sonar.robot import Robot
from noctule_sim.sonar.rule import Rule
from noctule_sim.sonar.runs import Trial
from noctule_sim.sonar.suites import Stream, Suite
from noctule_sim.sonar.world import World
from tools.bench_sonar_irsim import OBSTACLES


def ping_rates(irsim_python: str = sys.executable, repeats: int = 3) -> dict[str, float]:
    """Pings per CPU second among 20 boxes. Ours include motion, the firmware's slot and a decision for each."""
    trial = Grounds(World(clutter=Suite(boxes=OBSTACLES)), Robot(), 0).trial(Stream.TEST, range(250), ("clutter",))
    drivers: dict[str, Driver] = {"rule": Rule(), "model": model_driver(load_model(PRETRAINED_MODEL), trial.robot)}
    for driver in drivers.values():
        trial.run(driver)  # compiles
    rounds = [
        {"irsim": _irsim_rate(irsim_python), **{name: _rate(trial, driver) for name, driver in drivers.items()}}
        for _ in range(repeats)
    ]
    rates = {f"{name}_pings_per_s": median(row[name] for row in rounds) for name in rounds[0]}
    return {**rates, "ratio": rates["rule_pings_per_s"] / rates["irsim_pings_per_s"]}


def _rate(trial: Trial, driver: Driver) -> float:
    began = time.process_time()
    pings = sum(int(trial.run(driver)["pings"].sum()) for _ in range(5))
    return pings / (time.process_time() - began)


def _irsim_rate(python: str) -> float:
    script = Path(__file__).with_name("bench_sonar_irsim.py")
    result = subprocess.run([python, str(script), "2"], capture_output=True, text=True, check=True)
    return float(result.stdout.split()[-1])


if __name__ == "__main__":
    print(json.dumps(ping_rates(sys.argv[1] if sys.argv[1:] else sys.executable), indent=2))
