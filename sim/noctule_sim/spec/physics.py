"""How echoes, wheels and runs behave. The defaults define the benchmark."""

from pydantic import Field

from noctule_sim.spec.settings import Settings

MIN_ECHO_M = 0.02
MAX_ECHO_M = 4.0
CELL_M = 0.5  # of the cells that wandering counts


class Physics(Settings):
    cone_deg: float = Field(default=15, ge=1, le=60)
    """To each side of the axis."""
    incidence_deg: float = Field(default=40, ge=0, le=89)
    """A flat face echoes only within this angle of its normal."""
    corner_reach_m: float = Field(default=1.5, ge=0, le=MAX_ECHO_M)
    """Outside corners echo only from nearer than this."""
    noise_mm: float = Field(default=3, ge=0, le=500)
    noise_share: float = Field(default=0.01, ge=0, le=0.5)
    lost_share: float = Field(default=0.03, ge=0, le=1)
    burst_pings: int = Field(default=1, ge=1, le=1000)
    """Each loss lasts from 1 to this many pings of its sonar."""
    false_share: float = Field(default=0.005, ge=0, le=1)
    bearing_noise_deg: float = Field(default=3, ge=0, le=90)
    gain_spread: float = Field(default=0.05, ge=0, le=0.9)
    """Each wheel's gain is drawn for each run, this far to either side of 1."""
    dead_side_sonar: bool = False
    """The leftmost or the rightmost sonar gives no response."""
    min_slot_ms: int = Field(default=0, ge=0, le=120)
    """Slots take at least this long, whatever the robot's own setting."""
    goal_radius_m: float = Field(default=0.25, gt=0, le=5)
    time_limit_s: float = Field(default=120, gt=0, le=3600)


STRESSES: dict[str, dict[str, object]] = {
    "uneven wheels": {"gain_spread": 0.2},
    "slow slots": {"min_slot_ms": 60},
    "echo bursts": {"burst_pings": 10},
    "quiet corners": {"corner_reach_m": 0.3},
    "dead side sonar": {"dead_side_sonar": True},
}
"""One thing worse at a time."""
