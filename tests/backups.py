"""Backs a ledger up and restores it while it is open, as docs/operations.md says to."""

import sqlite3
import subprocess
from contextlib import closing, contextmanager

from tests.services import postgres_program


@contextmanager
def restored_afterwards(ledger):
    """Whatever the block writes is undone."""
    if ledger.path:
        with closing(sqlite3.connect(ledger.path)) as live, closing(sqlite3.connect(":memory:")) as saved:
            live.backup(saved)
            yield
            saved.backup(live)
    else:
        saved = subprocess.check_output([postgres_program("pg_dump"), "-Fc", ledger.name])
        yield
        options = "--clean", "--if-exists", "--single-transaction", "-d", ledger.name
        subprocess.run([postgres_program("pg_restore"), *options], input=saved, check=True)
