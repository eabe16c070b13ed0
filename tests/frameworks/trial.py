"""Plays one conversation through one application, in its own environment, and prints what held as JSON.

Nothing tells the library about the framework: there is only `enable()` and `scope(user_id=...)`.
"""

import importlib
import io
import json
import logging
import os
import sys
import tempfile
from contextlib import redirect_stdout
from itertools import count

import memori_sql
from tests.frameworks.scene import Scene
from tests.support.database import Database
from tests.support.provider import Provider, extraction, operation

RULE = "From now on, only count approved loans."
WRONG, MENDED = "SELECT sum(amt) FROM loans", "SELECT sum(amount) FROM loans"
PASTED = "The query failed: no such column: amt"
QUESTIONS = {
    f"{RULE} How many loans are there?": ["SELECT count(*) FROM loans"],
    "What is the total of the loans?": [WRONG, MENDED],
    "Which states have loans?": ["SELECT DISTINCT state FROM loans"],
    "What is the average credit score?": ["SELECT avg(credit_score) FROM loans"],
}


def learner(request):
    """Takes for a program's whatever has no question of the person's. Set phrases alone have no such help."""
    new = request.shown["NEW message"]
    asking = [any(question in it for question in QUESTIONS) for it in new]
    messages = [
        {"intent": "question" if asks else "program", "teaches": RULE in it}
        for asks, it in zip(asking, new, strict=True)
    ]
    operations = [operation(RULE, kind="rule")] * any(RULE in it for it in new)
    return json.dumps(json.loads(extraction(*operations)) | {"messages": messages})


def trial(name, extractor):
    provider, ids = Provider(), count()
    scene, store = Scene(f"{provider.url}/v1"), Database("sqlite:///memori.db")
    memori = memori_sql.enable(extractor=extractor)
    app = importlib.import_module(f"tests.frameworks.apps.{name}")

    def reply(request):
        answer = app.reply(scene, request)
        if hasattr(answer, "id"):
            answer.id = f"call-{next(ids)}"
        return answer

    provider.default_answer, provider.default_extract = reply, learner
    application = app.application(scene)

    def ask(user, question, queries):
        """Gives the first request that it caused, and the last SQL that the model wrote."""
        scene.queries, before = queries[: None if app.RETRIES else 1], len(provider.calls)
        with memori_sql.scope(user_id=user):
            application(user, question)
        if queries[1:] and not app.RETRIES:  # the framework stops at an error, so the person pastes it
            ask(user, PASTED, queries[1:])
        assert memori.flush(), memori.health()
        return provider.calls[before:], scene.last

    blocks, found = [], []
    for question, queries in QUESTIONS.items():
        requests, sql = ask("ann", question, queries)
        blocks.append(any("approved loans" in block for it in requests if question in it.text for block in it.blocks))
        found.append(memori.explain(user_id="ann").sql == sql)
    asked = [it.question for it in store.turns() if it.question != PASTED]
    learned = memori.search(limit=99, user_id="ann") + memori.search(filters={"status": "review"}, user_id="ann")
    taught = [it.text for it in learned if it.kind not in ("example", "fix")]
    fixes = [it for it in learned if it.kind == "fix"]
    hint = memori.recall("Total by state?", error=fixes[0].text, sql=WRONG, user_id="ann").text if fixes else ""
    requests, sql = ask("bob", question, queries)
    bugs = [it for it in LOGGED if getattr(it, "bug", False)]
    assert not bugs, bugs
    examples = {it.text: it.sql.partition(" FROM")[0] for it in learned if it.kind == "example"}
    assert all(QUESTIONS[question][-1].startswith(sql) for question, sql in examples.items()), examples
    print(*store.turns(), *learned, hint, sep="\n", file=sys.stderr)
    return {
        "Block arrives": all(blocks[1:]),
        "4 questions, 4 turns": asked == list(QUESTIONS),
        "Learns only what was taught": ["approved loans" in it for it in taught] == [True],
        "SQL found": all(found),
        "Error becomes a fix": len(fixes) == 1 and "(amt)" in hint and "(amount)" in hint,
        "Users kept apart": bool(requests) and "approved" not in sql,
    }


LOGGED = []

if __name__ == "__main__":
    handler = logging.Handler()
    handler.emit = LOGGED.append
    logging.getLogger("memori_sql").addHandler(handler)
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        os.chdir(folder)
        os.environ.update(DSPY_CACHEDIR=folder, XDG_STATE_HOME=folder, LITELLM_LOCAL_MODEL_COST_MAP="True")
        held = trial(*sys.argv[1:])
    print(json.dumps(held))
