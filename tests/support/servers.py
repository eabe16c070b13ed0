import threading
from contextlib import contextmanager

import uvicorn

from memori_sql.apps.server.processes import listening


@contextmanager
def running(app):
    """On a loopback port of this process. Gives its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with listening("127.0.0.1", 0) as socket:
        (thread := threading.Thread(target=server.run, args=([socket],))).start()
        try:
            yield f"http://127.0.0.1:{socket.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
