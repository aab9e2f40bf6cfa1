"""In a checkout, `python -m monitor.locale.update` brings zh.po in step with the source."""

from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

_CATALOGUE = Path(__file__).with_name("zh.po")
_ROOT = Path(__file__).parents[2]
_SOURCES = {
    "monitor": [("**.py", "python")],
    "templates": [("**.html", "jinja2"), ("email/*.txt", "jinja2")],
}
_OPTIONS = {"**": {"silent": "false"}}  # or a template that does not parse would be skipped


def extracted() -> Catalog:
    found = Catalog()
    for folder, methods in _SOURCES.items():
        for file, _line, message, *_rest in extract_from_dir(_ROOT / folder, methods, _OPTIONS):
            found.add(message, locations=[(f"{folder}/{file}", 0)])
    return found


def merged() -> Catalog:
    """New messages come in empty, and those that the source has lost go."""
    with _CATALOGUE.open("rb") as file:
        catalogue = read_po(file)
    catalogue.update(extracted(), no_fuzzy_matching=True, update_creation_date=False)
    return catalogue


def write(catalogue: Catalog) -> None:
    with _CATALOGUE.open("wb") as file:
        write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)


if __name__ == "__main__":
    updated = merged()
    write(updated)
    for entry in updated:
        if not all(entry.string if isinstance(entry.string, list | tuple) else [entry.string]):
            print(f"To translate in {_CATALOGUE.name}: {entry.id!r}")
