"""Pool I/O. The names here are what a dialect plugin needs, and are cheap to import.

The parts that open sockets are `hashrig.pools.client.PoolClient` and `hashrig.pools.failover.Failover`.
"""

from hashrig.pools.protocol import fields
from hashrig.pools.protocol.context import Context
from hashrig.pools.protocol.conversation import JsonConversation
from hashrig.pools.protocol.dialect import Conversation, Dialect, Source
from hashrig.pools.protocol.events import (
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
from hashrig.pools.protocol.job import Cause, FixedHeader, Job, Nonces, Outcome, Share, Template
from hashrig.pools.protocol.login import LoginConversation
from hashrig.pools.protocol.nonce_prefix import NoncePrefixStratum
from hashrig.pools.protocol.reply import Reply
from hashrig.pools.protocol.stratum import StratumConversation

__all__ = [
    "Alive",
    "Cause",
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
    "LoginConversation",
    "NewJob",
    "NoncePrefixStratum",
    "Nonces",
    "Notice",
    "Outcome",
    "PoolError",
    "Redirect",
    "Reply",
    "Share",
    "Source",
    "Stage",
    "StratumConversation",
    "Template",
    "Verdict",
    "fields",
]
