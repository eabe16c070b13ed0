"""BigQuery through its own SQLAlchemy dialect and client, against a loopback server that speaks its REST API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery
from sqlalchemy import create_engine

from memori_sql import MemoriError

TABLES = {"sales": {"orders": None}, "marts": {"paid": "SELECT * FROM sales.orders"}}


def answer(path):
    def reference(dataset, table):
        return {"tableReference": {"projectId": "shop", "datasetId": dataset, "tableId": table}}

    match path.partition("?")[0].split("/")[4:]:
        case ["shop", "datasets"]:
            return 200, {"datasets": [{"datasetReference": {"projectId": "shop", "datasetId": it}} for it in TABLES]}
        case ["shop", "datasets", dataset, "tables"]:
            return 200, {"tables": [reference(dataset, it) for it in TABLES[dataset]]}
        case ["shop", "datasets", dataset, "tables", table]:
            view = {"view": {"query": query}} if (query := TABLES[dataset][table]) else {}
            return 200, reference(dataset, table) | view | {"schema": {"fields": [{"name": "state", "type": "STRING"}]}}
    return 404, {"error": {"message": "Not found"}}


@pytest.fixture
def warehouse():
    jobs = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(*answer(self.path))

        def do_POST(self):
            jobs.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.reply(400, {"error": {"message": "Query exceeded limit for bytes billed"}})

        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    options = {"api_endpoint": f"http://127.0.0.1:{server.server_port}"}

    def engine(place):
        client = bigquery.Client("shop", AnonymousCredentials(), client_options=options)
        return create_engine(f"bigquery://{place}?user_supplied_client=True", connect_args={"client": client})

    yield engine, jobs
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("place", "tables"), [("shop", ["marts.paid", "sales.orders"]), ("shop/sales", ["marts.paid", "orders"])]
)
def test_every_dataset_is_read_and_sampling_is_bounded_in_bytes(opened, sqlite_db, warehouse, place, tables):
    engine, jobs = warehouse
    assert sorted(opened(sqlite_db.url).sync_schema(engine(place), sample_values=True).tables) == tables
    assert [f'"maximumBytesBilled": "{100 * 2**20}"' in it for it in jobs] == [True, True]


def test_googles_errors_become_ours(opened, sqlite_db, warehouse):
    with pytest.raises(MemoriError, match=r"BigQuery: 404.*Not found"):
        opened(sqlite_db.url).sync_schema(warehouse[0]("other"))
