"""A scripted model on loopback. It keeps every request, and speaks the formats of several providers."""

import json
import re
import threading
import zlib
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy

from memori_sql import ProviderConfig
from memori_sql.learn.extraction import PROMPT
from memori_sql.text import phrases
from tests.support import wire_formats

ANSWER = "SELECT count(*) FROM loans"


@dataclass
class Request:
    path: str
    headers: Message
    body: dict

    @property
    def text(self):
        """Every string in the request, in order."""
        return "\n".join(_strings(self.body))

    @property
    def block(self):
        """The newest."""
        return "".join(self.blocks[-1:])

    @property
    def blocks(self):
        return re.findall(r"(?s)<memory>.*?(?=</memory>)", self.text)

    @property
    def shown(self):
        """What an extraction call was given: the texts under each label."""
        shown = {}
        for line in [*_strings(self.body.get("messages") or self.body.get("input") or self.body["contents"])][-1].split(
            "\n"
        ):
            label, _, text = line.partition(": ")
            if text:
                shown.setdefault(label.partition(" (")[0], []).append(json.loads(text))
        return shown


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    retry_after: str | None = None


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def operation(text, action="ADD", **fields):
    """It quotes its own text, unless given a quote."""
    return {"quote": text, "text": text, "action": action, **fields}


def extraction(*operations, **reading):
    """With a `reading`, it is about one message."""
    messages = [{"intent": "statement", "teaches": bool(operations)} | reading] if reading else []
    return json.dumps({"messages": messages, "operations": operations})


def verbatim(**fields):
    """A model that remembers each new message as it is."""
    return lambda request: extraction(*(operation(text, **fields) for text in request.shown["NEW message"]))


def plain_teaching(request):
    """The script that a test gets unless it gives its own: it remembers rules and definitions that are put plainly."""
    said = (
        request.shown.get("If an application wrote the rest, the user's own part may be")
        or request.shown["NEW message"]
    )
    taught = (it for message in said for it in phrases.taught(message) if it.act == "add")
    return extraction(
        *(
            operation(it.text, quote=it.sentence, kind=it.kind, key=it.key, until="session" if it.is_for_now else None)
            for it in taught
        )
    )


SYNONYMS = {"dangerous": "risky", "clients": "customers", "begins": "starts", "cash": "money", "lenders": "banks"}


def vectors(texts, size=96):
    """A scripted embedder: texts are as near as the words that they share, and it knows a few synonyms."""
    found = []
    for text in texts:
        seeds = [zlib.crc32(SYNONYMS.get(word, word).encode()) for word in re.findall(r"\w+", text.lower())]
        found.append(sum(numpy.random.default_rng(seed).normal(size=size) for seed in seeds or [0]).tolist())
    return found


class Provider:
    """Each item of `answers` and `extracts` (text, ToolCall, Failure, or a function giving one) is used once."""

    def __init__(self):
        self.calls, self.extractions = [], []
        self.answers, self.extracts = [], []
        self.embeddings, self.embed = [], vectors
        self.default_answer, self.default_extract = ANSWER, plain_teaching
        self.gate = threading.Event()  # extraction calls wait at it while it is cleared
        self.gate.set()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, content_type, payload, *retry_after = provider._answer(Request(self.path, self.headers, body))
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(payload)))
                for seconds in filter(None, retry_after):
                    self.send_header("Retry-After", seconds)
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, *_):
                pass  # clients hang up on purpose

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.route = {"model": "openai/scripted", "api_base": f"{self.url}/v1", "api_key": "test-key"}
        self.config = ProviderConfig.from_custom(self.route["api_base"], model="scripted")
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def last(self):
        return self.calls[-1]

    def close(self):
        self.gate.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        if request.path.endswith("/api/show"):
            return 200, "application/json", b"{}"
        if request.path.endswith("/embeddings"):
            self.embeddings.append(request)
            reply = self.embed(request.body["input"])
        elif PROMPT in request.text:
            self.extractions.append(request)
            self.gate.wait(60)
            reply = self.extracts.pop(0) if self.extracts else self.default_extract
        else:
            self.calls.append(request)
            reply = self.answers.pop(0) if self.answers else self.default_answer
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Failure):
            error = {"error": {"message": reply.message, "type": "error"}, "message": reply.message}
            return reply.status, "application/json", json.dumps(error).encode(), reply.retry_after
        return 200, *wire_formats.encode(request.path, request.body, reply)
