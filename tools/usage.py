"""What a whole `noctule` command costs.

A child's peak memory counts its parent's, so this file, run as a small process of its own, is that parent.
"""

import json
import os
import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Usage(NamedTuple):
    wall_s: float
    peak_mib: int
    cpu_s: float


def usage_of(*arguments: str, **environment: str) -> Usage:
    command = [sys.executable, __file__, *arguments]
    return Usage(*json.loads(subprocess.check_output(command, env=os.environ | environment)))


if __name__ == "__main__":
    started_s = time.perf_counter()
    subprocess.run([sys.executable, "-m", "noctule", *sys.argv[1:]], capture_output=True, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps(Usage(time.perf_counter() - started_s, used.ru_maxrss >> 10, used.ru_utime + used.ru_stime)))
