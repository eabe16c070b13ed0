"""A throwaway Postgres, started from the installed binaries."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_binaries():
    """The folder with initdb: POSTGRES_BIN, else the one on PATH, else Debian's or Homebrew's newest."""
    on_path = shutil.which("initdb")
    folders = [os.environ.get("POSTGRES_BIN"), on_path and Path(on_path).resolve().parent]
    for pattern in ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin"):
        folders += sorted(glob.glob(pattern), reverse=True)
    return next((Path(folder) for folder in folders if folder and (Path(folder) / "initdb").exists()), None)


def unprivileged(folder):
    """Arguments for `subprocess` that run a server as someone other than root, who then owns `folder`."""
    if os.geteuid():
        return {"cwd": folder}
    shutil.chown(folder, "nobody")
    return {"cwd": folder, "user": "nobody"}


class Server:
    def __init__(self, binaries, *, durable=False):
        self.binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="memori-postgres-"))
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._as = unprivileged(self.folder)
        self._options = f"-p {self.port} -k {self.folder} -h 127.0.0.1 -c fsync={'on' if durable else 'off'}"
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        self.start()

    def start(self):
        self._run("pg_ctl", "-o", self._options, "-l", "server.log", "-w", "start")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "-m", mode, "-w", "stop")

    def remove(self):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.binaries / program, "-D", self.folder / "data", *arguments],
            capture_output=True,
            text=True,
            **self._as,
        )
        assert not done.returncode, f"{program} failed: {done.stdout}{done.stderr}"
