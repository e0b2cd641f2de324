"""`hashrig doctor`: what is wrong with this rig, and how to fix it."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.flags import AlgorithmsFlag, JsonFlag
from hashrig.cli.output import print_json, say
from hashrig.errors import HashrigError
from hashrig.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_REPORT = Path("hashrig-report.json")


def doctor(
    as_json: JsonFlag = False,
    timeout: Annotated[int, typer.Option(min=1, max=3600, help="Seconds that each check may take.")] = 60,
    report: Annotated[
        bool,
        typer.Option("--report", help=f"Also test each algorithm, and write {_REPORT} for a bug report."),
    ] = False,
    algorithms: AlgorithmsFlag = None,
) -> None:
    """Check plugins, folders, drivers, cards and sensors, and print the fix for each failure."""
    from hashrig.devices.doctor.examination import examine

    if algorithms and not report:
        raise HashrigError("--algorithm chooses what --report tests; give --report too")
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
    if report:
        from hashrig.cli.commands.doctor.report import write_report
        from hashrig.cli.trials import choose_algorithms

        write_report(_REPORT, findings, choose_algorithms(algorithms), timeout)
        say(f"wrote {_REPORT.absolute()}; it holds no config, wallet or password")
    raise typer.Exit(1 if failures else 0)
