"""Made-up logs."""

import numpy as np

OPTIONS = ("--sensors", "left,front,right", "--label", "steer")
QUICK = ("--set", "generations=2", "--set", "population=6", "--set", "elites=2")


def drive_rows(count=300, seed=0):
    """Straight when the front reads over 900 mm, and else toward the farther side."""
    distances = np.random.default_rng(seed).integers(12, 200, (count, 3)) * 10
    return [
        (*row, "straight" if row[1] > 900 else "left" if row[0] > row[2] else "right") for row in distances.tolist()
    ]


def write_log(path, rows, header="left,front,right,steer"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n", encoding="utf-8")
    return path
