"""Where a score by driving is saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from noctule import __version__
from noctule.driving.score import DrivingScore
from noctule.errors import BadInput
from noctule.files import write_csv, write_json


@dataclass(frozen=True)
class ScoreFiles:
    rooms: Path
    summary: Path

    @classmethod
    def claim(cls, out: Path) -> Self:
        """Beside each other for a CSV's name, and else in a folder. Neither may exist."""
        is_csv = out.suffix.lower() == ".csv"
        if out.suffix and not (is_csv or out.is_dir()):
            raise BadInput(f"A score is saved as a table; end {out} in .csv, or draw a run with `noctule sim`.")
        paths = (out, out.with_suffix(".json")) if is_csv else (out / "rooms.csv", out / "score.json")
        for path in paths:
            if path.exists() or path.parent.is_file():
                raise BadInput(f"{path if path.exists() else path.parent} exists; give another --out.")
        return cls(*paths)

    def save(self, score: DrivingScore, settings: Mapping[str, object]) -> None:
        write_csv(self.rooms, list(score.rows()))
        write_json(self.summary, {"version": __version__, "settings": settings, **score.figures()})
