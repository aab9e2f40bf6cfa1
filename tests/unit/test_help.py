"""The commands that `--help` and the manual show are ones that the product takes."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from monitor.cli import app

ROOT = Path(__file__).parents[2]


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


COMMANDS = dict(commands(get_command(app)))


def shown(text):
    """The commands in a text, each parsed and not run."""
    for line in re.findall(r"^ *(?:\w+=\S+ )?monitor (.+)", text.replace("\\\n", ""), re.M):
        words = shlex.split(line, comments=True)
        (path,) = (path for path in COMMANDS if tuple(words[: len(path)]) == path)
        COMMANDS[path].make_context(" ".join(path), words[len(path) :])
        yield path


def test_every_command_has_an_example_that_it_takes():
    assert [path for path, command in COMMANDS.items() if path not in [*shown(command.help)]] == []


def test_every_argument_and_option_is_explained():
    params = [(path, param) for path, command in COMMANDS.items() for param in command.params]
    assert [(path, param.name) for path, param in params if not param.help] == []


@pytest.mark.parametrize("pages", ["README.md", "docs/*.md"])
def test_the_manual_shows_only_commands_that_are_taken(pages):
    text = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob(pages))
    assert [*shown("".join(re.findall(r"```sh\n(.*?)```", text, re.S)))]
