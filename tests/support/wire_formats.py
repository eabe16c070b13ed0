"""One reply, as each provider would send it."""

import json
import re
import struct
import zlib
from dataclasses import dataclass


@dataclass
class ToolCall:
    sql: str
    name: str = "run_sql"
    parameter: str = "sql"
    id: str = "call-1"

    @property
    def arguments(self):
        return json.dumps({self.parameter: self.sql})


@dataclass
class Cut:
    """An answer that ran into the limit on tokens."""

    text: str


@dataclass
class Signed:
    """An answer after signed thinking."""

    reply: str | ToolCall
    signature: str


@dataclass
class Raw:
    """A reply that is spelled out: its body, and its events if it may be streamed."""

    whole: dict
    events: tuple = ()


def encode(path, body, reply):
    """The content type and the bytes."""
    if isinstance(reply, Raw) and "converse-stream" in path:
        return "application/vnd.amazon.eventstream", b"".join(_framed(*it) for it in reply.events)
    if isinstance(reply, Raw):
        return ("text/event-stream", _sent(reply.events)) if body.get("stream") else _json(reply.whole)
    if path.endswith("/embeddings"):
        data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(reply)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        return _json({"object": "list", "model": "scripted", "data": data, "usage": usage})
    form = next(form for marker, form in _FORMATS if marker in path)
    whole, events = form(reply.text if isinstance(reply, Cut) else reply)
    if isinstance(reply, Cut):
        return "application/json", re.sub(r'"(stop|STOP|end_turn)"', '"length"', json.dumps(whole)).encode()
    if not body.get("stream") and "stream" not in path:
        return _json(whole)
    if form is _bedrock:
        return "application/vnd.amazon.eventstream", b"".join(_framed(*it) for it in events)
    if form in (_ollama, _ollama_prompt):
        return "application/x-ndjson", "".join(f"{json.dumps(event)}\n" for event in events).encode()
    return "text/event-stream", _sent(events) + b"data: [DONE]\n\n" * (form is _chat)


def _json(whole):
    return "application/json", json.dumps(whole).encode()


def _sent(events):
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in events
    ]
    return "".join(lines).encode()


def _pieces(text):
    return re.findall(r"(?s).{1,7}", text)


def _chat(reply):
    common = {"id": "chat-1", "created": 1, "model": "scripted"}
    if isinstance(reply, ToolCall):
        call = {"index": 0, "id": reply.id, "type": "function", "function": {"name": reply.name, "arguments": ""}}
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
            "call_id": reply.id,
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
    if isinstance(reply, Signed):
        whole, (start, *events) = _anthropic(reply.reply)
        thought = {"type": "thinking", "thinking": "", "signature": reply.signature}
        signing = {"type": "signature_delta", "signature": reply.signature}
        return whole | {"content": [thought, *whole["content"]]}, [
            start,
            {"type": "content_block_start", "index": 0, "content_block": thought | {"signature": ""}},
            {"type": "content_block_delta", "index": 0, "delta": signing},
            {"type": "content_block_stop", "index": 0},
            *(it | {"index": 1} if "index" in it else it for it in events),
        ]
    if isinstance(reply, ToolCall):
        opening = {"type": "tool_use", "id": reply.id, "name": reply.name, "input": {}}
        block, reason = opening | {"input": json.loads(reply.arguments)}, "tool_use"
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
        part = {"functionCall": {"name": text.name, "args": {"sql": text.sql}}} if isinstance(text, ToolCall) else None
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        return {
            "candidates": [{"content": {"role": "model", "parts": [part or {"text": text}]}, **rest}],
            "usageMetadata": usage,
        }

    pieces = [reply] if isinstance(reply, ToolCall) else _pieces(reply)
    return candidate(reply, finishReason="STOP"), [*map(candidate, pieces), candidate("", finishReason="STOP")]


def _ollama(reply):
    def chunk(text, done=False):
        counts = {"done_reason": "stop", "prompt_eval_count": 1, "eval_count": 1} if done else {}
        return {"model": "scripted", "message": {"role": "assistant", "content": text}, "done": done, **counts}

    if isinstance(reply, ToolCall):
        whole = chunk("", done=True)
        whole["message"]["tool_calls"] = [{"function": {"name": reply.name, "arguments": {"sql": reply.sql}}}]
        return whole, [whole]
    return chunk(reply, done=True), [*map(chunk, _pieces(reply)), chunk("", done=True)]


def _ollama_prompt(reply):
    whole, events = _ollama(reply)
    whole, *events = [it | {"response": it.pop("message")["content"]} for it in (whole, *events)]
    return whole, events


def _bedrock(reply):
    if isinstance(reply, ToolCall):
        part, deltas = {"toolUse": {"toolUseId": reply.id, "name": reply.name, "input": {"sql": reply.sql}}}, []
    else:
        part, deltas = {"text": reply}, [{"delta": {"text": it}, "contentBlockIndex": 0} for it in _pieces(reply)]
    whole = {"output": {"message": {"role": "assistant", "content": [part]}}, "stopReason": "end_turn"}
    whole |= {"usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}, "metrics": {"latencyMs": 1}}
    events = [("messageStart", {"role": "assistant"}), *(("contentBlockDelta", it) for it in deltas)]
    return whole, [*events, ("messageStop", {"stopReason": "end_turn"})]


def _framed(kind, event):
    """One message of Amazon's event stream."""
    fields = {":message-type": "event", ":event-type": kind}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(it)) + it.encode() for name, it in fields.items()
    )
    payload = json.dumps(event).encode()
    prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


_FORMATS = [
    ("/converse", _bedrock),
    ("/api/generate", _ollama_prompt),
    ("/chat/completions", _chat),
    ("/responses", _responses),
    ("/messages", _anthropic),
    ("enerateContent", _gemini),
    ("/api/chat", _ollama),
]
