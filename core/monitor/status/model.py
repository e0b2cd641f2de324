"""The JSON of /api/v1/status and /api/v1/history.

Rates are hashes a second, and the `unit` beside a rate says what its algorithm counts as a hash: "g" is a
graph. Times are Unix seconds, and null means unknown. Within one `format` fields are only ever added, so a
reader ignores those that it does not know. Text may hold markup: show it as text.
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
    """It stays the same while the words change, such as `device_parked`."""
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
    memory_temperature: float | None = None
    junction_temperature: float | None = None


class Earnings(Record):
    """An estimate for one day."""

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
    unit: str = "H"
    revenue: float | None = None
    power_cost: float | None = None
    net: float | None = None
    source: str = ""
    """Where the price is from, or why there is none. It also tells of a quote that does not count yet."""
    price: float | None = None
    """What a rate of one hash a second earns, before the fee."""
    pending_price: float | None = None
    """The feed's last quote, while it does not count yet."""
    price_age: float | None = None
    """In seconds."""
    fee: float | None = None
    """A fraction."""


class Choice(Record):
    """Why a card mines what it does."""

    rule: str
    """priority, failover, profit, paused, schedule, too_hot, parked, waiting or starting."""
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
    """The mean of the last ten seconds."""
    average_rate: float = 0.0
    """This and `share_rate` cover all the time that the card has mined this algorithm."""
    share_rate: float = 0.0
    """What its accepted shares imply."""
    unit: str = "H"
    hashes: int = 0
    """The sum over all algorithms."""
    shares: Shares = Shares()
    last_accepted: float | None = None
    hardware_errors: int = 0
    restarts: int = 0
    sensors: Sensors = Sensors()
    clocks: dict[str, int] = {}
    """The settings of the config's `clocks` that the card has now."""
    earnings: Earnings | None = None
    choice: Choice


class Pool(Record):
    name: str
    url: str
    """It has no login and no path."""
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
    known_state: str | None = None
    """Whether it was ready or down when it was last in use."""
    known_reason: str = ""
    known_since: float | None = None
    last_heard: float | None = None
    """When it last sent a job or answered a share."""
    silent_since: float | None = None
    """Since when shares have waited for any answer, if that is unusually long."""
    shares: Shares = Shares()
    last_accepted: float | None = None


class AlgorithmTotal(Record):
    """The sums of the cards that are set to one algorithm. Rates of different algorithms do not add up."""

    algorithm: str
    devices: int
    rate: float
    share_rate: float
    unit: str = "H"


class Totals(Record):
    """Counts cover the whole run, with the cards and pools that a reload has removed."""

    algorithms: list[AlgorithmTotal] = []
    devices: int = 0
    gpus: int | None = None
    """How many were found, whether or not they mine. Integrated ones do not count."""
    mining: int = 0
    """A card that has stalled does not count."""
    idle: int = 0
    """How many cards idle because they would mine at a loss."""
    unpriced: int = 0
    """How many mining cards `earnings` leaves out, for want of a price or a rate."""
    shares: Shares = Shares()
    last_accepted: float | None = None
    hardware_errors: int = 0
    restarts: int = 0
    """Restarts of the workers and of the checker."""
    pool_switches: int = 0
    watts: float | None = None
    temperature: float | None = None
    """The temperature of the hottest card. The next two are the highest of any card too."""
    memory_temperature: float | None = None
    junction_temperature: float | None = None
    earnings: Earnings | None = None


class RunningConfig(Record):
    digest: str
    """It is equal for configs that differ at most in their secrets."""
    loaded_at: float
    reloads: int = 0
    """Only reloads that succeeded count."""
    accepted: int = 0
    """Shares accepted since it was loaded."""
    error: str | None = None
    """Why the last reload was refused, until one succeeds."""
    notifies: bool = False
    """Whether the rig sends its own alerts."""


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
    """The version of hashrig."""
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
    unit: str = "H"


class IncomeSeries(Record):
    """The rig's net for a day, at each of the `times`. It is null where no card mined with a price."""

    currency: str
    net: list[float | None]
    share_net: list[float | None]
    """The same by the accepted shares of the last `share_window` seconds."""


class History(Record):
    """The rig's rates since it started, for at most a day. Points are merged as time passes."""

    format: int = FORMAT
    interval: float
    """Seconds between points, at present."""
    share_window: float
    times: list[float] = []
    series: list[Series] = []
    income: IncomeSeries | None = None
