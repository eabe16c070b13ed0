import json

import pytest

from memori_sql import MemoriError
from memori_sql.system.telemetry import METRICS
from tests.support import processes
from tests.support.provider import extraction, operation

RULE = "From now on, only approved loans"


def test_stats_count_what_happened_in_this_namespace_and_these_days(db, make, provider, chat, travel):
    memori = make().enable()
    assert (memori.stats().hit_rate, memori.stats().extraction_success) == (None, None)
    memori.add("An old fact", user_id="bob")
    chat("Long ago?", "Yes.")
    assert memori.flush()
    travel(days=40)
    provider.extracts += [
        "nonsense",
        extraction(operation("only approved loans", kind="preference", sql="status = 'approved'")),
    ]
    chat(RULE, "SELECT count(*) FROM loans WHERE status = 'approved'")
    assert memori.flush()
    memori.add("An old fact", user_id="bob")
    block = chat("How many loans?").block
    chat("Elsewhere?", metadata={"namespace": "other"})
    assert memori.flush()

    it = memori.stats()
    assert (it.memories, it.kinds, it.importance) == (2, {"fact": 1, "preference": 1}, {"medium": 1, "high": 1})
    assert (it.turns, it.users, it.recalls, it.hit_rate, it.checked, it.violations) == (2, 1, 2, 0.5, 2, 1)
    assert (it.extraction_success, it.extraction_tokens, it.duplicates_avoided) == (2 / 3, 6, 1)
    assert "approved" in block
    assert [it.tokens_injected] == db.column("SELECT tokens FROM memori_steps WHERE tokens > 0")
    assert 0 < it.recall_p50_ms <= it.recall_p99_ms
    assert [day["added"] for day in it.days.values()] == [0] * 29 + [1]
    assert (memori.stats(days=60).turns, memori.stats(user_id="bob").turns) == (3, 0)
    with pytest.raises(MemoriError, match="days must be"):
        memori.stats(days=0)


TRACED = """
    import json, sys, openai, memori_sql
    memori = memori_sql.enable(sys.argv[1], user_id="zzuser", namespace="zzspace")
    memori.add("zzterm means a thing")
    assert not any(name.startswith("opentelemetry") for name in sys.modules)

    from opentelemetry import metrics, trace
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    metrics.set_meter_provider(MeterProvider([reader := InMemoryMetricReader()]))
    trace.set_tracer_provider(tracing := TracerProvider())
    tracing.add_span_processor(SimpleSpanProcessor(spans := InMemorySpanExporter()))
    for text in ("zzterm means a thing", "zzterm means another", "Only zzapproved loans"):
        memori.add(text, sql="loans.zzstatus = 1" if "Only" in text else None)
    with trace.get_tracer("app").start_as_current_span("request"):
        client = openai.OpenAI(base_url=sys.argv[2], api_key="k")
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "I work at zzfirm. Loans?"}])
    assert memori.flush()
    found = [json.loads(it.to_json()) for it in spans.get_finished_spans()]
    print(json.dumps([found, json.loads(reader.get_metrics_data().to_json())]))
"""


def test_opentelemetry_gets_metrics_and_spans_without_any_text_and_nothing_else_is_printed(sqlite_db, provider):
    printed = processes.run(TRACED, sqlite_db.url, provider.route["api_base"])
    spans, metrics = json.loads(printed)
    spans = {it["name"]: it for it in spans}
    assert "zz" not in printed
    assert spans["memori.recall"]["parent_id"] == spans["request"]["context"]["span_id"]
    assert spans["memori.recall"]["attributes"]["memori.outcome"] == "hit"
    assert spans["memori.extraction"]["attributes"] == {"memori.outcome": "ok", "memori.tokens": 2}
    scopes = metrics["resource_metrics"][0]["scope_metrics"]
    points = {it["name"]: it["data"]["data_points"] for scope in scopes for it in scope["metrics"]}
    assert {f"memori.{name}" for name in METRICS} <= points.keys()
    assert [(it["attributes"], it["value"]) for it in points["memori.verdicts"]] == [({"outcome": "violated"}, 1)]
