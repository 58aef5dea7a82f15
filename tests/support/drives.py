"""Made-up logs."""

import numpy as np

OPTIONS = ("--sensors", "left,front,right", "--label", "steer")
QUICK = ("--set", "generations=2", "--set", "population=6", "--set", "elites=2")


def drive_rows(count=300, seed=0):
    """Straight when the front reads over 900 mm, and else toward the farther side."""
    return labelled(np.random.default_rng(seed).integers(12, 200, (count, 3)) * 10)


def smooth_distances(count=1500, seed=0):
    """Of three sonars that each drift between 200 and 1,800 mm."""
    phases = np.cumsum(np.random.default_rng(seed).uniform(0, 0.4, (count, 3)) * (0.7, 1, 0.45), axis=0)
    return np.rint(1000 + 800 * np.sin(phases)).astype(int)


def labelled(distances):
    return [
        (*row, "straight" if row[1] > 900 else "left" if row[0] > row[2] else "right") for row in distances.tolist()
    ]


def write_log(path, rows, header="left,front,right,steer"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n", encoding="utf-8")
    return path
