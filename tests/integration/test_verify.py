import hashlib
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from monitor import InputError
from monitor.jobs import access, registry
from monitor.jobs.proof import pack
from monitor.jobs.proof.verify import Head, verify
from monitor.roles import Scope
from monitor.store import history, integrity
from monitor.store.tables import history_tables
from tests import books
from tests.people import act, govern, hire
from tests.product import Lender
from tests.service import COMMITTEE, Service, cheap_reports, inbox, text_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("cheap_reports")

UNGUARDED = "SET LOCAL session_replication_role = replica; "  # only a superuser may
CHANGES = {
    "TEXT": "coalesce({0}, '') || 'x'",
    "INTEGER": "coalesce({0}, 0) + 1000",
    "BOOLEAN": "NOT {0}",
    "DATE": "coalesce({0}, current_date) + 1",
    "DATETIME": "{0} + interval '1 microsecond'",
    "JSON": "json_build_array({0})",
    "BLOB": "{0} || 'x'::bytea",
}


@pytest.fixture
def full(database, tmp_path, inbox):  # noqa: F811
    """An installation with a row in every history table."""
    service = Service(database, tmp_path, source={"loans": {"files": "drop/*.csv"}})
    service.drop("drop/june.csv", books.loans(400, shift=1), "2024-07-01")
    service.tick("2024-07-05")
    hire(database)
    act(service, "eve", access.set_password, "ana", "a long password")
    act(service, "eve", access.add_token, "reader", Scope.api, 30)
    govern(service)
    service.call(registry.retire, "Replaced", "2024-06")
    return service


@contextmanager
def tampered(lender, table, statement):
    lender.sql(f"{UNGUARDED} CREATE TABLE kept AS TABLE {table}; {statement}")
    yield
    lender.sql(f"""{UNGUARDED} DELETE FROM {table};
        INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE kept; DROP TABLE kept""")


def first_fault(database, head=None, **options):
    return verify(database, head, **options).faults[0].message


def test_a_changed_deleted_or_added_row_is_named_in_every_history_table(full, cli):
    for table in history_tables():
        name = table.name
        ((last,),) = full.sql(f"SELECT max(id) FROM {name}")
        assert last, f"fill {name} in the fixture"
        for statement, what in (
            (f"UPDATE {name} SET created_by = 'x'", "has been altered"),
            (f"DELETE FROM {name}", "is missing"),
        ):
            with tampered(full, name, f"{statement} WHERE id = {last}"):
                found = first_fault(full.database, rows=False)
            assert re.match(rf"(?s)Row {last} of {name} \(event .* {what}", found)
        with full.database.session() as session:
            for column in table.columns:
                with session.connection.begin_nested() as attempt:
                    value = CHANGES[str(column.type)].format(f'"{column.name}"')
                    session.driver.execute(
                        f'{UNGUARDED} UPDATE {name} SET "{column.name}" = {value} WHERE id = {last}'
                    )
                    assert list(integrity.table_faults(session, table)), column
                    attempt.rollback()
    cli("verify")
    full.sql("""INSERT INTO users (created_at, created_by, name, role, active)
        VALUES (now(), 'eve', 'mallory', 'approver', true)""")
    assert "of users is in no event" in cli("verify", status=1).out
    full.sql("DROP TABLE findings")
    assert "findings cannot be read" in cli("verify", status=1).out


def test_altered_loans_and_outcomes_are_named_by_load_and_month(database):
    lender = Lender(database)
    lender.load(books.book(["2024-05", "2024-06"], 50))
    lender.update(columns={"keep": ["amount"]})
    unloaded, row = lender.model.row_columns["text:amount"], "WHERE load = 2 AND row = 70"
    for side, statement, what in (
        ("loans", f"UPDATE loans_1 SET pd = pd * (1 + 1e-15) {row}", "were altered"),
        ("loans", f"UPDATE loans_1 SET c4 = NULL {row}", "were altered"),
        ("loans", f"UPDATE loans_1 SET {unloaded} = '' {row}", "were altered"),
        ("loans", f"UPDATE loans_1 SET replaces_month = month {row}", "were altered"),
        ("loans", f"DELETE FROM loans_1 {row}", "number 49, where 50 were stored"),
        ("loans", f"INSERT INTO loans_1 SELECT * FROM loans_1 {row}", "number 51, where 50"),
        ("outcomes", f"UPDATE outcomes_1 SET status = 'x' {row}", "were altered"),
        ("outcomes", f"UPDATE outcomes_1 SET bad_date = month {row}", "were altered"),
        ("outcomes", f"DELETE FROM outcomes_1 {row}", "number 49"),
    ):
        with tampered(lender, f"{side}_1", statement):
            assert f"The {side} of loans in load 2, month 2024-06, {what}" in first_fault(database)
    with tampered(lender, "loans_1", "UPDATE loans_1 SET pd = 0 WHERE load = 1 AND row = 0"):
        assert "load 1, month none" in first_fault(database)
    assert (verify(database).faults, verify(database).rows) == ([], 2 * 1600)
    lender.sql("DROP TABLE outcomes_1")
    assert "cannot be read" in first_fault(database)


def test_a_rewritten_or_shortened_chain_fails_against_an_earlier_head(database):
    lender = Lender(database, launch=False)
    hire(database)
    head = verify(database).head
    for statement, fault in (
        ("UPDATE events SET description = '' WHERE number = 3", "Event 3 of the chain has been"),
        ("DELETE FROM events WHERE number = 3", "Event 3 is missing"),
    ):
        with tampered(lender, "events", statement):
            assert fault in first_fault(database)
    lender.sql(f"""{UNGUARDED} DELETE FROM users WHERE name = 'eve';
        DELETE FROM events WHERE number = {head.number}""")
    assert verify(database).is_sound
    assert "has been shortened" in first_fault(database, str(head))
    act(lender, "root", access.add_user, "mallory", "approver")
    assert verify(database).head.number == head.number
    for printed in (str(head), head.hash):
        assert "rewritten" in first_fault(database, printed)


def test_a_head_is_read_as_it_is_printed():
    digest = "1a" * 32
    for text in (f"412:{digest}", f"412 {digest}", f"entry 412, {digest[:40]}\n{digest[40:]}."):
        assert Head.parse(text) == Head(412, digest)
    assert Head.parse(f" {digest.upper()}\n") == Head(None, digest)
    for text in ("", "412", digest[:63]):
        with pytest.raises(InputError, match="not a head"):
            Head.parse(text)


def test_concurrent_writers_never_fork_the_chain_or_alarm_a_reader(any_database):
    def write(number):
        with any_database.session() as session:
            if number % 2:
                access.add_user(session, f"user{number}", "auditor")
            else:
                registry.add(session, books.model(name=f"model{number}"))
        return verify(any_database, rows=False).faults if number % 4 == 0 else []

    with ThreadPoolExecutor(6) as pool:
        assert not any(list(pool.map(write, range(24))))
    with any_database.session() as session:
        assert history.head(session)[0] == 12 + 2 * 12
    assert verify(any_database).is_sound


def resum(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != pack.SUMS)
    (folder / pack.SUMS).write_text(
        "".join(
            f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n"
            for path in files
        )
    )


def test_a_pack_verifies_alone_and_holds_no_rows_or_secrets(full, cli, inbox, monkeypatch):  # noqa: F811
    emailed = text_of(inbox.to(COMMITTEE)[0]).split()[-1]
    cli("verify", "--head", emailed)
    Lender(full.database, launch=False, name="other")
    cli("export", "-o", "pack")
    cli("export", "loans", "-o", "one.zip")
    assert "already exists" in cli("export", "-o", "pack", status=2).err
    everything = b"".join(path.read_bytes() for path in Path("pack").rglob("*.*"))
    secrets = full.sql("""SELECT hash FROM passwords UNION SELECT sha256 FROM tokens
        UNION SELECT password_sha256 FROM users UNION SELECT id FROM loans_1 WHERE row = 123""")
    assert not [secret for (secret,) in secrets if secret and secret.encode() in everything]

    monkeypatch.setattr("monitor.store.database.connect", pytest.fail)
    subprocess.run(["sha256sum", "--quiet", "-c", pack.SUMS], cwd="pack", check=True)
    assert "records of every model" in cli("verify", "--pack", "pack", "--head", emailed).out
    assert "records of loans" in cli("verify", "--pack", "one.zip", "--head", emailed).out
    cli("verify", "--pack", "pack", "--head", "a" * 64, status=1)
    cli("verify", "--pack", "drop", status=2)
    for name, old, new in (
        ("reports/loans-2024-06-v1.pdf", b"PDF", b"FDP"),
        ("results/loans-2024-06-v1.json", b'"red"', b'"green"'),
        ("model-files/loans-v2.toml", b"9", b"8"),
        ("records/signatures.jsonl", b"ben", b"cat"),
        ("records/findings.jsonl", b"{", b""),
        ("log.jsonl", b"ben", b"cat"),
    ):
        copy = Path(shutil.copytree("pack", "copy", dirs_exist_ok=True))
        (copy / name).write_bytes((copy / name).read_bytes().replace(old, new))
        assert f"{name} has been altered" in cli("verify", "--pack", copy, status=1).out
        resum(copy)
        cli("verify", "--pack", copy, status=1)
    # Emptied, and said to be of a model that never was: no event then asks for a record.
    for path in copy.glob("*/*"):
        path.write_text("") if path.suffix == ".jsonl" else path.unlink()
    shutil.copy(f"pack/{pack.LOG}", copy)
    manifest = copy / pack.MANIFEST
    manifest.write_text(manifest.read_text().replace('"model_id": null', '"model_id": 0'))
    resum(copy)
    assert "names a model" in cli("verify", "--pack", copy, "--head", emailed, status=1).out
    Path("pack/reports/loans-2024-07-v1.pdf").write_text("made up")
    resum(Path("pack"))
    assert "in no record" in cli("verify", "--pack", "pack", status=1).out
