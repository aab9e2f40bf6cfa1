"""Puts the web app together."""

from collections.abc import Callable

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse

from monitor.errors import MonitorError
from monitor.store.database import Database


def create_app(database: Database, healthy: Callable[[], bool] | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.get("/healthz")
    def healthz() -> PlainTextResponse:
        try:
            with database.session():
                well = healthy is None or healthy()
        except MonitorError:
            well = False
        return PlainTextResponse("ok" if well else "unhealthy", 200 if well else 503)

    return app
