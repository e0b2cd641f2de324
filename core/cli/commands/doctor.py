"""`hashrig doctor`: what is wrong with this rig, and how to fix it."""

from dataclasses import asdict
from typing import Annotated

import typer

from hashrig.cli.output import JsonFlag, print_json
from hashrig.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


def doctor(
    as_json: JsonFlag = False,
    timeout: Annotated[int, typer.Option(min=1, max=3600, help="Seconds that each check may take.")] = 60,
) -> None:
    """Check plugins, folders, drivers, cards and sensors, and print the fix for each failure."""
    from hashrig.devices.doctor import examine

    findings = []
    for finding in examine(timeout):
        findings.append(finding)
        if not as_json:
            status = typer.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
            typer.echo(f"{status} {printable(finding.check)}: {printable(finding.detail, 1000)}")
            if finding.fix:
                typer.echo(f"{'':8} fix: {printable(finding.fix, 1000)}")
    failures = sum(finding.status == "failed" for finding in findings)
    if as_json:
        print_json({"ok": not failures, "checks": [asdict(finding) for finding in findings]})
    else:
        typer.echo(f"\n{failures} of {len(findings)} checks failed" if failures else "\nthis rig can mine")
    raise typer.Exit(1 if failures else 0)


def register(app: typer.Typer) -> None:
    app.command()(doctor)
