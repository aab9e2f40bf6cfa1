"""How far each source has been read."""

from dataclasses import asdict, dataclass
from datetime import date

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import distinct_on

from monitor.store import history
from monitor.store.database import Session
from monitor.store.ledger import Side
from monitor.store.models import Model
from monitor.store.tables.operations import pulls


@dataclass(frozen=True)
class Mark:
    source: str
    stamp: str
    watermark: date | None = None
    swept: str | None = None


def marks(session: Session, model: Model, side: Side) -> dict[str, Mark]:
    """The newest mark of each file or query, since `forget`."""
    mine = (pulls.c.model_id == model.id) & (pulls.c.side == side)
    forgotten = select(func.max(pulls.c.id)).where(mine, pulls.c.source.is_(None))
    query = (
        select(*pulls.c["source", "stamp", "watermark", "swept"])
        .where(mine, pulls.c.id > (session.connection.scalar(forgotten) or 0))
        .ext(distinct_on(pulls.c.source))
        .order_by(pulls.c.source, pulls.c.id.desc())
    )
    return {row.source: Mark(*row) for row in session.connection.execute(query)}


def record(session: Session, model: Model, side: Side, mark: Mark, load: int | None) -> None:
    description = f"Pulled {side} from {mark.source}"
    history.append(
        session, pulls, description, model_id=model.id, side=side, load=load, **asdict(mark)
    )


def forget(session: Session, model: Model, side: Side) -> None:
    """Have everything read again, by a later pull if this one is cut short."""
    history.append(session, pulls, f"Began a full pull of {side}", model_id=model.id, side=side)
