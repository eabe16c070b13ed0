"""A small bank, generated from a seed, and a text-to-SQL chatbot that knows nothing of memory."""

import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import litellm

SCHEMA = """\
CREATE TABLE loans (
  id INTEGER PRIMARY KEY,
  amount INTEGER,
  status TEXT, -- 'approved', 'rejected' or 'pending'
  credit_score INTEGER,
  state TEXT -- two letters, such as 'NY'
);
CREATE TABLE properties (
  id INTEGER PRIMARY KEY,
  price INTEGER,
  bedrooms INTEGER,
  state TEXT -- two letters, such as 'NY'
);"""

PROMPT = (
    f"You write SQLite queries for this database.\n\n{SCHEMA}\n\nAnswer with one SELECT statement and nothing else."
)


def create(path: Path) -> None:
    dice = random.Random(7)
    states = ["CA", "CA", "TX", "NY", "WA"]
    statuses = ["approved", "approved", "rejected", "pending"]
    loans = [
        (dice.randrange(5, 500) * 1000, dice.choice(statuses), dice.randrange(520, 840), dice.choice(states))
        for _ in range(400)
    ]
    properties = [(dice.randrange(90, 900) * 1000, dice.randrange(1, 6), dice.choice(states)) for _ in range(150)]
    with closing(sqlite3.connect(path)) as bank, bank:
        bank.executescript(SCHEMA)
        bank.executemany("INSERT INTO loans VALUES (NULL, ?, ?, ?, ?)", loans)
        bank.executemany("INSERT INTO properties VALUES (NULL, ?, ?, ?)", properties)


def ask(question: str, user: str, **model: object) -> str:
    """The whole chatbot: one stateless call."""
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    response = litellm.completion(messages=messages, user=user, temperature=0, max_tokens=200, **model)
    return response.choices[0].message.content or ""


def query_in(answer: str) -> str | None:
    found = re.search(r"(?is)\bselect\b.*?(?=;|```|\Z)", answer)
    return " ".join(found[0].split()) if found else None


def run(path: Path, sql: str) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as bank:
        return bank.execute(sql).fetchall()
