"""`monitor serve`: the scheduler and the web pages, in one process."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import options
from monitor.errors import MonitorError

if TYPE_CHECKING:
    from socket import socket

    from monitor.store.database import Database

HOST, PORT = "127.0.0.1", 8000


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = PORT,
    schedule: Annotated[
        bool, typer.Option(help="Whether to tick, or only serve the pages.")
    ] = True,
    timeout: options.Timeout = options.TIMEOUT_MINUTES,
) -> None:
    """Tick every minute and serve the web pages, until stopped.

    \b
    Examples:
      monitor serve
      monitor serve --host 0.0.0.0 --port 8080
    """
    from monitor.jobs.notify import smtp
    from monitor.jobs.schedule.scheduler import ticking
    from monitor.jobs.schedule.worker import start_logging
    from monitor.store.database import connect

    if schedule and smtp.is_set_up():
        smtp.Server.from_environment()  # a mistake shows now, and not at the first breach
    start_logging()
    with (
        _listen(host, port) as listening,
        connect() as database,
        ticking(connect, timeout) if schedule else nullcontext() as healthy,
    ):
        _run(database, listening, healthy)


def serve_pages(database: "Database", port: int) -> None:
    """The pages alone, until Ctrl-C or SIGTERM."""
    from monitor.jobs.schedule.worker import start_logging

    start_logging()
    with _listen(HOST, port) as listening:
        _run(database, listening, None)


def _listen(host: str, port: int) -> "socket":
    import socket

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise MonitorError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from error


def _run(database: "Database", listening: "socket", healthy: Callable[[], bool] | None) -> None:
    import logging
    import signal

    import uvicorn

    from monitor.web.app import create_app

    # No access log: an address may hold a sign-in code.
    config = uvicorn.Config(
        create_app(database, healthy),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    server, log = uvicorn.Server(config), logging.getLogger("monitor")
    # Uvicorn raises the signal again once it has stopped, and would end us before we clean up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    host, port = listening.getsockname()[:2]
    log.info("Serving on http://%s:%s", f"[{host}]" if ":" in host else host, port)
    server.run([listening])
    log.info("Stopping.")
