"""A small bank, generated from a seed."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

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
