"""How the arena's commands print their figures."""

from typing import TYPE_CHECKING

from noctule.cli.output import print_json, print_table

if TYPE_CHECKING:
    from noctule.arena.agent import Agent
    from noctule.arena.probe import Probe


def print_score(agent: "Agent", figures: dict[str, float], as_json: bool) -> None:
    if as_json:
        print_json({**figures, "last_fitness": agent.origin.last_fitness})
        return
    print(
        "Fitness {mean_fitness:.2f} ± {standard_error:.2f} over {lives:,} fresh lives: "
        "{small_hits:.2f} small and {big_hits:.2f} big hits a life; "
        "{perfect_rate:.0%} of lives perfect.".format(**figures)
    )
    print(f"In its last generation, for which it was chosen, it scored {agent.origin.last_fitness:.3g}.")


def print_probe(found: "Probe") -> None:
    keys = ("mean_fitness", "small_hits", "big_hits")
    _print_figures(
        ["condition", "fitness", "small hits", "big hits"],
        {name: [figures[key] for key in keys] for name, figures in found.conditions.items()},
    )
    diameters = found.curves["unchanged"].diameters
    _print_figures(
        ["hit rate by diameter", *(f"{diameter:g}" for diameter in diameters), "threshold"],
        {name: [*curve.hit_rates, curve.threshold] for name, curve in found.curves.items()},
    )
    as_a_point = {f"{size}, point body": found.point_body_patterns[size] for size in ("small", "big")}
    patterns = found.patterns | as_a_point
    _print_figures(
        ["encounters", "hit", "closest", "oscillate", "at distance", "then hit", "then left"],
        {
            f"{name} ({seen.encounters})": [
                seen.hit_rate,
                seen.closest_distance,
                seen.oscillation_rate,
                seen.oscillation_distance,
                seen.hit_after_oscillation_rate,
                seen.left_after_oscillation_rate,
            ]
            for name, seen in patterns.items()
        },
    )
    speed, turn_rad = found.blind_speed, found.blind_turn_rad
    print(f"With nothing in view, each step moves {speed:.3f} and turns {turn_rad:.4f} rad.")


def _print_figures(header: list[str], rows: dict[str, list[float | None]]) -> None:
    cells = [[name.replace("_", " "), *("-" if x is None else f"{x:.2f}" for x in row)] for name, row in rows.items()]
    print_table(header, cells)
    print()
