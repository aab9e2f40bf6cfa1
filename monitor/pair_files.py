"""Writes a pair's terrain or strategy tables, in the format that a file's name asks for."""

from collections.abc import Sequence
from pathlib import Path

from monitor.analysis import pair
from monitor.analysis.evaluate import Book
from monitor.analysis.launch import Launch
from monitor.errors import InputError
from monitor.language import speaking
from monitor.output import write_file
from monitor.report import pair_page, terrains, wording
from monitor.result.strategy import Strategy


def write_terrain(launch: Launch, book: Book, x: str, y: str, path: Path) -> Path:
    _refuse_other(path, ".pdf")
    evaluation = pair.with_terrain(launch, book, x, y)
    if not terrains.views(evaluation, evaluation.terrains[0]):
        raise InputError(
            f"Too few loans in {book.month} have both {x!r} and {y!r} for a map. "
            "Choose another month or pair."
        )
    return write_file(path, pair_page.render(evaluation))


def write_strategy(
    launch: Launch,
    book: Book,
    x: str,
    y: str,
    paths: Sequence[Path],
    target: float | None,
    tiers: Sequence[float] | None,
) -> Strategy:
    from monitor.export import strategy as export

    for path in paths:
        _refuse_other(path, ".xlsx", ".csv")
    evaluation, tables = pair.with_strategy(launch, book, x, y, target, tiers)
    harsh = evaluation.ridge_search.harsh if evaluation.ridge_search else []
    with speaking(launch.spec.language):
        about = [f"{evaluation.about.title} · {book.month} · {wording.cohort_loans(evaluation)}"]
        for path in paths:
            is_csv = path.suffix.lower() == ".csv"
            write_file(path, export.csv(tables) if is_csv else export.xlsx(tables, about, harsh))
    return tables


def _refuse_other(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
