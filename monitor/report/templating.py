"""The one Jinja environment, for the PDF, the notebook and web pages."""

from functools import cache
from importlib import import_module
from types import ModuleType

from babel.dates import format_skeleton
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from monitor import months, resources
from monitor.language import _, ngettext
from monitor.report import formats, governance, quality, sections, summary, terrains, wording


class _Charts:
    """`charts.NAME` is the file of that name in `charts/`, imported when a page first draws."""

    def __getattr__(self, name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"monitor.report.charts.{name}")


def _printable(value: object) -> object:
    plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return formats.printable(str(value)) if plain_text else value


def _month_name(month: str, language: str) -> str:
    return format_skeleton("yMMMM", months.first_day(month), locale=language)


@cache
def environment() -> Environment:
    """Templates take the result as `evaluation`. Render them inside `speaking(language)`."""
    jinja = Environment(
        loader=FileSystemLoader(resources.folder("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        extensions=["jinja2.ext.i18n"],
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.install_gettext_callables(_, ngettext)  # type: ignore[attr-defined]
    jinja.globals.update(
        charts=_Charts(),
        governance=governance,
        quality=quality,
        sections=sections,
        summary=summary,
        terrains=terrains,
        wording=wording,
    )
    jinja.filters.update(
        brief=formats.brief,
        clip=formats.clip,
        interval=formats.interval,
        labelled=formats.labelled,
        listing=formats.listing,
        month_name=_month_name,
        number=formats.number,
        percent=formats.percent,
        shorten=formats.shorten,
        span=months.span,
        stopped=formats.stopped,
    )
    return jinja
