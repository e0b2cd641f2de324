"""`hashrig pool serve`."""

import asyncio
import contextlib
import signal
import ssl
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.errors import HashrigError
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.testing.pool import AcceptedShare, LocalPool


def serve(
    algorithm: Annotated[str, typer.Option("--algorithm", "-a", help="What miners must hash.")] = "sha256d",
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 picks a free one.")] = 3333,
    dialect: Annotated[str | None, typer.Option(help="Serve only this dialect.")] = None,
    difficulty: Annotated[
        float | None, typer.Option(help="A fixed difficulty. By default it varies.")
    ] = None,
    share_rate: Annotated[
        float | None,
        typer.Option(help="Vary the difficulty to get this many shares a second from each miner."),
    ] = None,
    job_interval: Annotated[float, typer.Option(help="Seconds between jobs.")] = 30,
    clean_jobs: Annotated[bool, typer.Option("--clean-jobs", help="Each job makes the last stale.")] = False,
    block_interval: Annotated[
        float | None, typer.Option(help="Seconds between blocks, each one higher.")
    ] = None,
    height: Annotated[int | None, typer.Option(help="The first block's height.")] = None,
    epoch: Annotated[int, typer.Option(help="The dataset's epoch.")] = 0,
    small: Annotated[bool, typer.Option("--small", help="Use the algorithm's small test setting.")] = False,
    extranonce2_size: Annotated[int, typer.Option(help="Stratum V1 only, in bytes.")] = 4,
    user: Annotated[str | None, typer.Option(help="Admit only this user.")] = None,
    password: Annotated[str | None, typer.Option(help="Admit only this password.")] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="Serve TLS with this PEM certificate.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its key, if that is in a file of its own.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
) -> None:
    """Run a local pool that validates shares. It pays nothing."""
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.testing.pool import LocalPool

    chosen = installed_plugins().algorithm(algorithm)
    settings = chosen.settings.small if small and chosen.settings else {}
    if small and not settings:
        raise HashrigError(f"{chosen.name} has no small dataset")
    pool = LocalPool(
        chosen,
        settings=settings,
        dialect=dialect,
        host=host,
        port=port,
        tls=_tls_context(tls_cert, tls_key),
        user=user,
        password=password,
        difficulty=difficulty,
        share_rate=share_rate,
        job_interval=job_interval,
        clean_jobs=clean_jobs,
        block_interval=block_interval,
        epoch=epoch,
        height=height,
        extranonce2_size=extranonce2_size,
        on_share=_print_share,
    )
    if settings:
        keys = ", ".join(f"{key}: {value}" for key, value in settings.items())
        print("This is a small test setting that no real pool uses. The miner's config needs:")
        print(f"  algorithms: {{{chosen.name}: {{{keys}}}}}")
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_run(pool, seconds))
    others = "".join(
        f", {count} {outcome}" for outcome, count in pool.counts.items() if outcome != "accepted"
    )
    print(f"Shares: {pool.accepted} accepted{others}")


def _tls_context(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if certificate is None:
        if key:
            raise HashrigError("--tls-key needs --tls-cert")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key)
    except OSError as error:
        files = f"{certificate} and {key}" if key else certificate
        raise HashrigError(f"cannot load a PEM certificate and its key from {files}: {error}") from error
    return context


async def _run(pool: "LocalPool", seconds: float | None) -> None:
    stop = asyncio.Event()
    with contextlib.suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with pool:
        print(f"Serving {pool.algorithm.name} at {pool.url}", flush=True)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), seconds)


def _print_share(share: "AcceptedShare | str") -> None:
    if isinstance(share, str):
        line = f"rejected: {share}"
    else:
        line = (
            f"accepted: job {share.job.id} from {printable(share.user, 100)}, hash {share.digest.value:064x}"
        )
    print(time.strftime("%H:%M:%S"), line, flush=True)
