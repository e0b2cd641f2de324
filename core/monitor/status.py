"""The JSON of /api/v1/status and /api/v1/history.

Rates are hashes a second, times are Unix seconds, and null means unknown. Within one `format` fields are only
ever added, so a reader ignores those that it does not know. Text may hold markup: show it as text.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 1

Level = Literal["ok", "warning", "critical"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Problem(Record):
    level: Literal["warning", "critical"]
    code: str
    """Stays the same while the words change, such as `device_parked`."""
    text: str
    device: str | None = None
    pool: str | None = None


class Health(Record):
    level: Level = "ok"
    """The worst of the problems. /healthz answers 503 when it is critical."""
    problems: list[Problem] = []
    """Worst first."""


class Reason(Record):
    outcome: str
    """rejected or dropped."""
    reason: str
    count: int


class Shares(Record):
    accepted: int = 0
    rejected: int = 0
    dropped: int = 0
    pending: int = 0
    reasons: list[Reason] = []


class Sensors(Record):
    temperature: float | None = None
    """Degrees Celsius."""
    watts: float | None = None
    fan_percent: float | None = None
    core_mhz: float | None = None
    memory_mhz: float | None = None
    power_limit: float | None = None


class Earnings(Record):
    """Estimated, for a day."""

    currency: str
    revenue: float
    power_cost: float
    net: float


class Candidate(Record):
    """A pool as one card sees it. Amounts are for a day, in the choice's `currency`."""

    pool: str
    algorithm: str
    chosen: bool = False
    obstacle: str = ""
    """Why the card cannot mine it now."""
    rate: float | None = None
    revenue: float | None = None
    power_cost: float | None = None
    net: float | None = None
    source: str = ""
    """Where the price is from, or why there is none."""


class Choice(Record):
    """Why a card mines what it does."""

    rule: str
    """priority, failover, profit, paused, too_hot, parked, waiting or starting."""
    sentence: str
    dry_run: str | None = None
    """What profit switching would do, if it were not a dry run."""
    currency: str | None = None
    """None without a `profit` section."""
    candidates: list[Candidate] = []
    """In the config's order."""


class Device(Record):
    id: str
    index: int
    name: str
    pci: str | None = None
    state: str
    """starting, loading, mining, waiting, paused, restarting, parked or stopped."""
    detail: str = ""
    algorithm: str | None = None
    pool: str | None = None
    rate: float = 0.0
    """Over the last ten seconds."""
    average_rate: float = 0.0
    """Over all the time that it has mined this algorithm, like `share_rate`."""
    share_rate: float = 0.0
    """What its accepted shares imply."""
    hashes: int = 0
    """In every algorithm."""
    shares: Shares = Shares()
    last_accepted: float | None = None
    hardware_errors: int = 0
    restarts: int = 0
    sensors: Sensors = Sensors()
    earnings: Earnings | None = None
    choice: Choice


class Pool(Record):
    name: str
    url: str
    """With no login and no path."""
    user: str = ""
    algorithm: str
    solo: bool = False
    """Whether it is a node, whose shares are blocks."""
    state: str
    """idle (not needed now), connecting, ready or down."""
    reason: str = ""
    devices: int = 0
    """How many cards mine it."""
    difficulty: float | None = None
    latency: float | None = None
    """Seconds that the last answer to a share took."""
    jobs: int = 0
    shares: Shares = Shares()
    last_accepted: float | None = None


class AlgorithmTotal(Record):
    """Of the cards that are set to this algorithm now. Rates of different algorithms do not add up."""

    algorithm: str
    devices: int
    rate: float
    share_rate: float


class Totals(Record):
    """Counts cover the whole run, with the cards and pools that a reload has removed."""

    algorithms: list[AlgorithmTotal] = []
    devices: int = 0
    mining: int = 0
    shares: Shares = Shares()
    last_accepted: float | None = None
    hardware_errors: int = 0
    restarts: int = 0
    """Of workers and of the checker."""
    pool_switches: int = 0
    watts: float | None = None
    temperature: float | None = None
    """Of the hottest card."""
    earnings: Earnings | None = None


class RunningConfig(Record):
    digest: str
    """Equal for configs that differ at most in their secrets."""
    loaded_at: float
    reloads: int = 0
    """Those that succeeded."""
    accepted: int = 0
    """Shares accepted since it was loaded."""
    error: str | None = None
    """Why the last reload was refused, until one succeeds."""


class Event(Record):
    time: float
    level: str
    """info, warning or error."""
    text: str
    fields: dict[str, str] = {}


class Status(Record):
    format: int = FORMAT
    rig: str
    version: str
    """Of hashrig."""
    pid: int = 0
    time: float
    uptime: float
    paused: bool = False
    """Whether the operator has paused every card."""
    controls: bool = False
    """Whether a token is configured, without which pause, resume and reload are refused."""
    config: RunningConfig
    health: Health = Health()
    totals: Totals = Totals()
    devices: list[Device] = []
    pools: list[Pool] = []
    """In order of priority."""
    events: list[Event] = []
    """Oldest first."""


class Series(Record):
    """One value for each of the history's `times`. It is null where no card was set to the algorithm."""

    algorithm: str
    rate: list[float | None]
    share_rate: list[float | None]
    """What the accepted shares of the last `share_window` seconds imply."""


class History(Record):
    """The rig's rates since it started, for at most a day. Points are merged as time passes."""

    format: int = FORMAT
    interval: float
    """Seconds between points, at present."""
    share_window: float
    times: list[float] = []
    series: list[Series] = []
