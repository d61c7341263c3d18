"""Runs the queries of the file argv[1] over results/*.json as the platform does, and prints each board's rows."""

import json
import sys

import duckdb

database = duckdb.connect(config={"autoinstall_known_extensions": False})
database.execute("CREATE TABLE results AS SELECT * FROM read_json_auto('results/*.json')")
boards = {}
with open(sys.argv[1]) as queries:
    for board in json.load(queries):
        rows = database.sql(board["query"])
        boards[board["name"]] = [dict(zip(rows.columns, row)) for row in rows.fetchall()]
print(json.dumps(boards))
