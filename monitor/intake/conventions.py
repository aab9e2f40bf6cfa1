"""What only a whole column can settle: its decimal mark, or the order of day and month."""

from dataclasses import dataclass, field
from typing import NamedTuple

from monitor.intake.problems import Problems


class Doubt(NamedTuple):
    """The first cell that could be read in two ways, and what to say if nothing settles it."""

    template: str
    line: int
    column: str
    values: dict[str, str]


@dataclass
class Convention:
    """The ways of writing that fit all that one column has held so far."""

    possible: set[str]
    peers: list["Convention"]  # of the input's other columns of this kind; this one joins them
    last_resort: str | None = None  # holds if the whole input leaves it open
    doubt: Doubt | None = None
    _all: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        self._all = frozenset(self.possible)
        self.peers.append(self)

    def narrow(self, fitting: set[str]) -> None:
        """Take in one cell. One that contradicts the column changes nothing, and is refused."""
        self.possible = self.possible & fitting or self.possible

    @property
    def is_open(self) -> bool:
        return self.doubt is not None and len(self.possible) > 1

    def borrow(self) -> None:
        """One program writes a file in one way, so the other columns may settle what is open."""
        if self.is_open:
            self.narrow(set(self._all).intersection(*(peer.possible for peer in self.peers)))

    def conclude(self) -> None:
        """Called once no more cells will come. Cells read while it was open must be read again."""
        self.borrow()
        if self.is_open and self.last_resort:
            self.narrow({self.last_resort})

    def report(self, problems: Problems) -> None:
        if self.is_open and self.doubt:
            template, line, column, values = self.doubt
            problems.add(template, line, column, **values)
