"""A file into a table with pandas. Arguments: the file, and a SQLAlchemy URL."""

import sys

from frames import read

read(sys.argv[1]).to_sql("plain", sys.argv[2], if_exists="replace", index=False, chunksize=50_000)
