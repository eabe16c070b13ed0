"""Stands between a benchmark and a model: it replays recorded answers, and lists the requests that have none.

Requests of two queues wait for answers: "learning" (the memory's own calls) and "asking" (the scored questions).
"""

import argparse
import hashlib
import json
import os
import threading
import urllib.request
from collections.abc import Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")

NOTHING = '{"operations": [], "memory": []}'  # stands in for an answer that is still missing
PATIENT = {
    "upkeep": {"scheduled": False},
    "learning": {"timeout_seconds": 900, "retry_seconds": 0.01},
    "database": {"deadline_seconds": 30},
}
SHARES = 4  # of the scored requests, since one request of a history can give away the answer to the next
_LONG = 400  # characters from which a paragraph is written only once


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--api-base", help="an OpenAI-style server for the requests that have no answer yet")
    parser.add_argument("--model", default="model", help="its model; any key comes from OPENAI_API_KEY")
    parser.add_argument("--queue", choices=["learning", "asking"], help="send that server only these requests")
    parser.add_argument("--reader", help="a name for whoever answers, who is then shown no long text twice")


def prompt(system: str, *texts: str) -> list[dict]:
    spoken = ({"role": ("user", "assistant")[n % 2], "content": it} for n, it in enumerate(texts))
    return [{"role": "system", "content": system}, *spoken]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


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
        self.spent: list[int] = []  # the characters of each learning prompt
        self.reply, self.sent = "", []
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
        self.spent.append(sum(len(it["content"]) for it in body["messages"]))
        return self.answer("learning", {name: body[name] for name in ("messages", "response_format") if name in body})

    def answer(self, queue: str, request: dict) -> str:
        key = digest({"messages": request["messages"]})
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

    def stop_if_any_wait(self, way: str, *, in_shares: bool = True) -> None:
        """What must be answered in order is printed. The scored requests go to files, once nothing else waits."""
        work, (learning, asking) = self._options.work, self.waiting.values()
        if in_order := learning or ({} if in_shares else asking):
            memory = work / f"seen-by-{self._options.reader}.txt"
            seen = set(memory.read_text().split()) if self._options.reader and memory.exists() else set()
            print(*_worded(in_order.items(), seen), sep="\n")
            if self._options.reader:
                memory.write_text(" ".join(seen))
        for share in range(SHARES):
            file, requests = work / f"{way}.asking-{share + 1}.txt", list(asking.items())[share::SHARES]
            file.write_text("\n".join(_worded(requests, set())), "utf-8") if requests and not in_order else None
        if learning or asking:
            raise SystemExit(f"waiting for answers: {len(learning)} learning, {len(asking)} asking")


def _worded(requests: Iterable[tuple[str, dict]], seen: set[str]) -> Iterator[str]:
    """An opening run of messages, or a long paragraph, is written once, and then stood for by its label."""

    def once(paragraph: str) -> str:
        label = f"[[{digest(paragraph)[:6]}]]"
        is_known = label in seen
        seen.add(label)
        return paragraph if len(paragraph) <= _LONG else label if is_known else f"{label} = {paragraph}"

    for key, request in requests:
        messages = request["messages"]
        openings = [digest(messages[:count]) for count in range(1, len(messages) + 1)]
        earlier = {name: other for name, _, other in (it.partition(":") for it in sorted(seen))}
        known = max((count for count, it in enumerate(openings[:-1], 1) if it in earlier), default=0)
        seen.update(f"{it}:{key}" for it in openings if it not in earlier)
        yield f"\n##### id {key}"
        if known:
            yield f"(its first {known} messages are those of id {earlier[openings[known - 1]]})"
        for it in messages[known:]:
            yield f"{it['role']}: " + "\n\n".join(map(once, it["content"].split("\n\n")))
