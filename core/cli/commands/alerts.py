"""`hashrig alerts`: try the notifications."""

import socket

import typer

from hashrig.cli import flags

group = typer.Typer(help="Try the notifications.")


@group.command("test")
def send_test(config: flags.ConfigArgument = None) -> None:
    """Send a message to each URL of alerts.notify, and fetch the heartbeat. Exits 1 if any of them fails."""
    import asyncio

    from hashrig.config.alerts_file import read_alerts
    from hashrig.monitor.alerts.delivery import Message, deliver, recipient_name
    from hashrig.monitor.alerts.heartbeat import beat

    alerts, rig = read_alerts(config or flags.DEFAULT_CONFIG)
    message = Message(
        f"hashrig {rig or socket.gethostname()}: a test", "Alerts from this rig will arrive here."
    )

    async def try_all() -> dict[str, str | None]:
        trials = {
            recipient_name(index, url): deliver(url, message) for index, url in enumerate(alerts.notify)
        }
        if alerts.heartbeat:
            trials["heartbeat"] = beat(alerts.heartbeat)
        return dict(zip(trials, await asyncio.gather(*trials.values()), strict=True))

    failures = asyncio.run(try_all())
    for name, reason in failures.items():
        print(f"{name}: {f'failed: {reason}' if reason else 'sent'}")
    raise typer.Exit(int(any(failures.values())))
