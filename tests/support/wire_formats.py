"""One reply, as each provider would send it."""

import json
import re
from dataclasses import dataclass


@dataclass
class ToolCall:
    sql: str
    name: str = "run_sql"

    @property
    def arguments(self):
        return json.dumps({"sql": self.sql})


def encode(path, body, reply):
    """The content type and the bytes."""
    if path.endswith("/embeddings"):
        data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(reply)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        return "application/json", json.dumps(
            {"object": "list", "model": "scripted", "data": data, "usage": usage}
        ).encode()
    form = next(form for marker, form in _FORMATS if marker in path)
    whole, events = form(reply)
    if not body.get("stream") and "streamGenerateContent" not in path:
        return "application/json", json.dumps(whole).encode()
    if form is _ollama:
        return "application/x-ndjson", "".join(f"{json.dumps(event)}\n" for event in events).encode()
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in events
    ]
    return "text/event-stream", "".join(lines + ["data: [DONE]\n\n"] * (form is _chat)).encode()


def _pieces(text):
    return re.findall(r"(?s).{1,7}", text)


def _chat(reply):
    common = {"id": "chat-1", "created": 1, "model": "scripted"}
    if isinstance(reply, ToolCall):
        call = {"index": 0, "id": "call-1", "type": "function", "function": {"name": reply.name, "arguments": ""}}
        message = {"tool_calls": [call | {"function": {"name": reply.name, "arguments": reply.arguments}}]}
        pieces = [{"tool_calls": [{"index": 0, "function": {"arguments": it}}]} for it in _pieces(reply.arguments)]
        deltas, reason = [{"tool_calls": [call]}, *pieces], "tool_calls"
    else:
        message, deltas, reason = {"content": reply}, [{"content": it} for it in _pieces(reply)], "stop"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    choices = [{"delta": {"role": "assistant", **it}, "finish_reason": None} for it in deltas]
    choices.append({"delta": {}, "finish_reason": reason})
    events = [common | {"object": "chat.completion.chunk", "choices": [{"index": 0, **it}]} for it in choices]
    return common | {"object": "chat.completion", "choices": [choice], "usage": usage}, events


def _responses(reply):
    at = {"item_id": "item-1", "output_index": 0, "content_index": 0}
    if isinstance(reply, ToolCall):
        item = {
            "type": "function_call",
            "id": "item-1",
            "call_id": "call-1",
            "name": reply.name,
            "arguments": reply.arguments,
        }
        opening, middle = item | {"arguments": ""}, []
    else:
        part = {"type": "output_text", "text": reply, "annotations": []}
        item = {"type": "message", "id": "item-1", "role": "assistant", "status": "completed", "content": [part]}
        opening, middle = (
            item | {"content": []},
            [{"type": "response.content_part.added", "part": part | {"text": ""}, **at}],
        )
        middle += [{"type": "response.output_text.delta", "delta": it, "logprobs": [], **at} for it in _pieces(reply)]
    whole = {"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted", "status": "completed"}
    whole |= {"output": [item], "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    whole["usage"] = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    events = [
        {"type": "response.created", "response": whole | {"output": [], "status": "in_progress"}},
        {"type": "response.output_item.added", "output_index": 0, "item": opening},
        *middle,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _anthropic(reply):
    if isinstance(reply, ToolCall):
        opening = {"type": "tool_use", "id": "call-1", "name": reply.name, "input": {}}
        block, reason = opening | {"input": {"sql": reply.sql}}, "tool_use"
        deltas = [{"type": "input_json_delta", "partial_json": it} for it in _pieces(reply.arguments)]
    else:
        opening, block, reason = {"type": "text", "text": ""}, {"type": "text", "text": reply}, "end_turn"
        deltas = [{"type": "text_delta", "text": it} for it in _pieces(reply)]
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "content": [block]}
    whole |= {"stop_reason": reason, "stop_sequence": None, "usage": {"input_tokens": 1, "output_tokens": 1}}
    return whole, [
        {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


def _gemini(reply):
    def candidate(text, **rest):
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        return {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, **rest}],
            "usageMetadata": usage,
        }

    return candidate(reply, finishReason="STOP"), [*map(candidate, _pieces(reply)), candidate("", finishReason="STOP")]


def _ollama(reply):
    def chunk(text, done=False):
        counts = {"done_reason": "stop", "prompt_eval_count": 1, "eval_count": 1} if done else {}
        return {"model": "scripted", "message": {"role": "assistant", "content": text}, "done": done, **counts}

    return chunk(reply, done=True), [*map(chunk, _pieces(reply)), chunk("", done=True)]


_FORMATS = [
    ("/chat/completions", _chat),
    ("/responses", _responses),
    ("/messages", _anthropic),
    ("enerateContent", _gemini),
    ("/api/chat", _ollama),
]
