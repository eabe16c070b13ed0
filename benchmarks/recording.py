"""Stands between a benchmark and a model: it replays recorded answers, and lists the requests that have none.

Requests of two queues wait for answers: "learning" (the memory's own calls) and "asking" (the scored questions).
"""

import argparse
import hashlib
import json
import os
import threading
import urllib.request
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")

NOTHING = '{"operations": [], "memory": []}'  # stands in for an answer that is still missing
PATIENT = {"upkeep": {"scheduled": False}, "learning": {"timeout_seconds": 900}, "database": {"deadline_seconds": 30}}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--api-base", help="an OpenAI-style server for the requests that have no answer yet")
    parser.add_argument("--model", default="model", help="its model; any key comes from OPENAI_API_KEY")
    parser.add_argument("--queue", choices=["learning", "asking"], help="send that server only these requests")


def prompt(system: str, *texts: str) -> list[dict]:
    spoken = ({"role": ("user", "assistant")[n % 2], "content": it} for n, it in enumerate(texts))
    return [{"role": "system", "content": system}, *spoken]


class Recording:
    """Serves two models on loopback: "chatbot" gives `reply`, and any other the recorded answer."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._folder = options, options.work / "answers"
        self._folder.mkdir(parents=True, exist_ok=True)
        files = sorted(self._folder.glob("*.json"))
        self._answers = {key: it for file in files for key, it in json.loads(file.read_text("utf-8")).items()}
        self.waiting: dict[str, dict[str, dict]] = {"learning": {}, "asking": {}}
        self.used: set[str] = set()
        self.is_stuck = False  # after a request with no answer, the later ones would rest on a guess
        self.is_ignoring = False
        self.calls, self.reply, self.sent = 0, "", []
        recording = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                text = recording._serve(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
                self.send_response(200)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [choice]}).encode())

            def log_message(self, *_: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}/v1"

    def enable(self, database: str, extractor: str):
        import memori_sql

        learner = memori_sql.ProviderConfig.from_custom(self.url, "x", "learner") if extractor == "llm" else None
        return memori_sql.enable(database, extractor=extractor, settings=PATIENT, provider_config=learner)

    def chat(self, system: str, question: str, reply: str) -> list[dict]:
        """One call of a stateless chatbot. Gives the messages as they arrived."""
        import litellm

        self.reply = reply
        litellm.completion(model="openai/chatbot", api_base=self.url, api_key="x", messages=prompt(system, question))
        return self.sent

    def _serve(self, body: dict) -> str:
        if body["model"] == "chatbot":
            self.sent = body["messages"]
            return self.reply
        if self.is_ignoring:
            return NOTHING
        self.calls += 1
        return self.answer("learning", {name: body[name] for name in ("messages", "response_format") if name in body})

    def answer(self, queue: str, request: dict) -> str:
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:8]
        if key not in self._answers and not self.is_stuck:
            if self._options.api_base and self._options.queue in (None, queue):
                self._keep(key, self._ask(request))
            else:
                self.waiting[queue][key], self.is_stuck = request, True
        self.used.add(key)
        reply = self._answers.get(key, NOTHING)
        return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)

    def _ask(self, request: dict) -> str:
        body = json.dumps({**request, "model": self._options.model, "temperature": 0, "max_tokens": 500}).encode()
        headers = {"content-type": "application/json", "authorization": f"Bearer {os.getenv('OPENAI_API_KEY', 'none')}"}
        call = urllib.request.Request(f"{self._options.api_base}/chat/completions", body, headers)
        with urllib.request.urlopen(call, timeout=900) as response:
            return json.load(response)["choices"][0]["message"]["content"]

    def _keep(self, key: str, answer: str) -> None:
        self._answers[key], file = answer, self._folder / "served.json"
        kept = json.loads(file.read_text("utf-8")) if file.exists() else {}
        file.write_text(json.dumps(kept | {key: answer}, ensure_ascii=False, indent=0), "utf-8")

    def stop_if_any_wait(self, way: str) -> None:
        for queue, requests in self.waiting.items():
            _write(self._options.work / f"{way}.{queue}.txt", requests)
        if any(self.waiting.values()):
            counts = ", ".join(f"{len(requests)} {queue}" for queue, requests in self.waiting.items())
            raise SystemExit(f"waiting for answers: {counts}")


def _write(file: Path, requests: dict[str, dict]) -> None:
    """A long paragraph that recurs is written once, under a label."""
    spoken = {
        key: [(it["role"], it["content"]) for it in request["messages"]]
        + [("response_format", json.dumps(request.get("response_format")))] * ("response_format" in request)
        for key, request in sorted(requests.items())
    }
    counts = Counter(part for its in spoken.values() for _, text in its for part in {text, *text.split("\n\n")})
    labels: dict[str, str] = {}

    def label(text: str) -> str | None:
        return labels.setdefault(text, f"[[{len(labels) + 1}]]") if counts[text] > 2 and len(text) > 40 else None

    def short(text: str) -> str:
        return label(text) or "\n\n".join(label(it) or it for it in text.split("\n\n"))

    listed = [
        f"\n##### id {key}\n" + "".join(f"{role}: {short(text)}\n" for role, text in its) for key, its in spoken.items()
    ]
    legend = [f"{name} stands for:\n{text}\n\n" for text, name in labels.items()]
    file.write_text("".join(legend + listed), "utf-8")
