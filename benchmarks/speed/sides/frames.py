"""What a pandas user does before calling a peer: read the loans, and check their ids."""

import pandas as pd

NOT_MONITORED = ["id", "date", "bad"]


def read(source):
    """A Parquet file, or `URL::QUERY`."""
    if "::" in source:
        url, query = source.rsplit("::", 1)
        frame = pd.read_sql(query, url)
    else:
        frame = pd.read_parquet(source)
    if frame["id"].duplicated().any():
        raise SystemExit("doubled ids")
    return frame
