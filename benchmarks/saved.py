"""A real model whose answers are saved, so that a run that is started again pays only for new requests."""

import argparse
import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")

import litellm

from benchmarks import sets
from memori_sql.llm import calls

MODEL = "saved/model"
PATIENCE = 900  # seconds for one call
SETTINGS = {"upkeep": {"scheduled": False}, "learning": {"timeout_seconds": PATIENCE}}
_PASSED_ON = ("response_format", "temperature")


class Call(NamedTuple):
    messages: list[dict]
    text: str
    prompt_tokens: int
    completion_tokens: int


class SavedModel(litellm.CustomLLM):
    """litellm reaches it as MODEL, after any interception, so `calls` holds what a provider would have got."""

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self._route = {"model": options.model, "api_base": options.api_base, "timeout": PATIENCE}
        self._max_tokens = options.max_tokens
        self._path = path = options.saved
        self._answers = {it["request"]: it["answer"] for it in sets.lines(path)} if path.exists() else {}
        self.calls: list[Call] = []
        litellm.custom_provider_map = [{"provider": MODEL.partition("/")[0], "custom_handler": self}]

    def completion(self, *, messages: list[dict], optional_params: dict, **_: object) -> litellm.ModelResponse:
        request = {"messages": messages} | {it: optional_params[it] for it in _PASSED_ON if it in optional_params}
        request = calls.sampling(self._route["model"]) | request | {"max_tokens": self._max_tokens}
        key = hashlib.sha256(json.dumps([self._route["model"], request], sort_keys=True).encode()).hexdigest()
        if key not in self._answers:
            response = litellm.completion(**self._route, **request)
            usage = response.usage
            answer = [response.choices[0].message.content or "", usage.prompt_tokens, usage.completion_tokens]
            self._answers[key] = answer
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"request": key, "answer": answer}) + "\n")
        self.calls.append(call := Call(messages, *self._answers[key]))
        return litellm.ModelResponse(choices=[{"message": {"role": "assistant", "content": call.text}}])


def add_options(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument("--model", required=required, help="any litellm model")
    parser.add_argument("--api-base", help="where it is served, if not at its provider's usual address")
    parser.add_argument("--saved", type=Path, default=Path("answers.jsonl"), help="the file that keeps its answers")
    parser.add_argument("--max-tokens", type=int, default=400, help="for one answer, be it a query or an extraction")
