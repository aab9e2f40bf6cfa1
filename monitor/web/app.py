"""Puts the web app together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from fastapi.responses import PlainTextResponse

from monitor.errors import MonitorError
from monitor.store.database import Database
from monitor.version import VERSION
from monitor.web import api, assets, failures, gate, metrics, pages, single_sign_on
from monitor.web.address import public_url
from monitor.web.safeguards import Safeguards
from monitor.web.standings import Standings


@asynccontextmanager
async def _while_serving(app: FastAPI) -> AsyncIterator[None]:
    with app.state.standings.kept_fresh(app.state.database):
        yield


def create_app(database: Database, healthy: Callable[[], bool] | None = None) -> FastAPI:
    """`healthy` says whether the rest of the process, such as the scheduler, is alive."""
    public_url()  # a mistake in it shows now, and not at the first request
    app = FastAPI(
        title="scorecard-monitor",
        version=VERSION,
        openapi_url=None,  # FastAPI's own routes would go round the gate
        dependencies=[Depends(gate.admit)],
        lifespan=_while_serving,
    )
    app.state.database, app.state.standings = database, Standings()
    app.state.provider = single_sign_on.Provider.from_environment()
    app.add_middleware(Safeguards)
    failures.install(app)
    app.include_router(api.router)
    for router in (assets.router, metrics.router, *pages.ROUTERS):
        app.include_router(router, include_in_schema=False)

    @app.get("/healthz", include_in_schema=False)
    @gate.allow(everyone=True)
    def healthz() -> PlainTextResponse:
        try:
            with database.session():
                well = healthy is None or healthy()
        except MonitorError:
            well = False
        return PlainTextResponse("ok" if well else "unhealthy", 200 if well else 503)

    return app
