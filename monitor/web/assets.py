"""Styles, scripts and fonts. They hold nothing of the lender's, so they need no sign-in."""

import hashlib
from functools import cache
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

from monitor import resources
from monitor.report.charts import shading
from monitor.web.gate import allow

router = APIRouter()
_TYPES = {".css": "text/css", ".js": "text/javascript", ".ttf": "font/ttf", ".svg": "image/svg+xml"}


@router.get("/static/{name}")
@allow(everyone=True)
def static(name: str) -> Response:
    if name not in _files():
        raise HTTPException(404, "There is no such file.")
    headers = {"cache-control": "public, max-age=604800"}
    return Response(_files()[name], media_type=_TYPES[PurePath(name).suffix], headers=headers)


@cache
def url(name: str) -> str:
    """It changes with the file, so that no browser keeps a stale one."""
    return f"/static/{name}?v={hashlib.sha256(_files()[name]).hexdigest()[:10]}"


@cache
def _files() -> dict[str, bytes]:
    templates = resources.folder("templates")
    paths = [*templates.glob("web/static/*"), *templates.glob("report/fonts/*")]
    files = {path.name: path.read_bytes() for path in paths if path.suffix in _TYPES}
    # The PDF's own rules, nested so that they reach only the report within a page.
    printed = (templates / "report/report.css").read_bytes()
    files["report.css"] = b".report {\n" + printed + b"\n}\n" + files["report.css"]
    # The content policy forbids style attributes, so each colour of a map has a class.
    scales = shading.RISK, shading.COVERAGE, shading.SAFER_TO_RISKIER, shading.FEWER_TO_MORE
    shades = "".join(f".shade-{c[1:]} {{ background: {c}; }}\n" for scale in scales for c in scale)
    files["terrain.css"] += shades.encode()
    return files
