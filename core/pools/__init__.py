"""Pool I/O. The names here are what a dialect plugin needs, and are cheap to import.

The parts that open sockets are `hashrig.pools.client.PoolClient` and `hashrig.pools.failover.Failover`.
"""

from hashrig.pools.context import Context
from hashrig.pools.conversation import JsonConversation
from hashrig.pools.dialect import Conversation, Dialect, Source
from hashrig.pools.events import (
    Alive,
    Emit,
    Event,
    Failed,
    Greeted,
    LoggedIn,
    NewJob,
    Notice,
    PoolError,
    Redirect,
    Stage,
    Verdict,
)
from hashrig.pools.job import FixedHeader, Job, Nonces, Outcome, Share, Template
from hashrig.pools.reply import Reply

__all__ = [
    "Alive",
    "Context",
    "Conversation",
    "Dialect",
    "Emit",
    "Event",
    "Failed",
    "FixedHeader",
    "Greeted",
    "Job",
    "JsonConversation",
    "LoggedIn",
    "NewJob",
    "Nonces",
    "Notice",
    "Outcome",
    "PoolError",
    "Redirect",
    "Reply",
    "Share",
    "Source",
    "Stage",
    "Template",
    "Verdict",
]
