"""The peers' side of the benchmarks. Each runs in an environment of its own, with every endpoint on loopback.

    MEM0_ENV/bin/python -m benchmarks.peers quality FOLDER...

`benchmarks.speed` runs the other commands.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from uuid import uuid4

from benchmarks import sets, workload


class MiniLM:
    """The model and thread count that `onnx/Xenova/all-MiniLM-L6-v2` gives memori_sql."""

    def __init__(self) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(hf_hub_download(workload.EMBEDDER, "tokenizer.json"))
        self._tokenizer.enable_truncation(256)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(hf_hub_download(workload.EMBEDDER, "onnx/model.onnx"), options)

    def embed(self, text: str, *_: object, **__: object) -> list[float]:
        tokens = self._tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        vector = self._session.run(None, {name: [value] for name, value in given.items()})[0][0].mean(axis=0)
        return (vector / (vector @ vector) ** 0.5).tolist()

    def embed_batch(self, texts: list[str], *_: object, **__: object) -> list[list[float]]:
        return [self.embed(it) for it in texts]


def mem0(store: str, folder: str, memories: list[tuple[str, str]], vectors: list[list[float]]):
    """Seeded in bulk, with the payload that `add(infer=False)` writes."""
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder}
    from mem0 import Memory

    unused = {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9/v1"}}
    options = {"path": f"{folder}/{store}", "embedding_model_dims": 384}
    options |= {"distance_strategy": "cosine"} if store == "faiss" else {}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": store, "config": options},
            "history_db_path": f"{folder}/history.db",
            "llm": unused,
            "embedder": unused,
        }
    )
    memory.embedding_model = MiniLM()
    payloads = [{"data": text, "user_id": user, "role": "user"} for user, text in memories]
    memory.vector_store.insert(vectors=vectors, payloads=payloads, ids=[str(uuid4()) for _ in memories])
    return memory


def mem0_quality(*folders: str) -> None:
    embedder = MiniLM()
    for folder in map(Path, folders):
        items = sets.lines(folder / "memories.jsonl")
        ids: dict[tuple[str, str], set[str]] = {}
        for item in items:
            ids.setdefault((item["scope"].replace(" ", "_"), item["text"]), set()).add(item["id"])
        with tempfile.TemporaryDirectory() as temporary:
            # qdrant, since faiss filters by user after its search and so comes back short.
            memory = mem0("qdrant", temporary, list(ids), [embedder.embed(text) for _, text in ids])
            scores = []
            for query in sets.scored_queries(folder):
                scope = query["scope"].replace(" ", "_")
                found = memory.search(query["text"], filters={"user_id": scope}, top_k=10, threshold=0)["results"]
                scores.append(sets.ranking_scores(query["relevant"], [ids[scope, it["memory"]] for it in found]))
        sets.show(f"mem0, {folder.name}", sets.means(scores))


def mem0_speed(folder: str) -> None:
    embedder = MiniLM()
    texts = [text for _, text in workload.memories(Path(folder), 1, 10_000)]
    vectors = [embedder.embed(text) for text in texts]
    for store, count in (("faiss", workload.QUESTIONS), ("qdrant", 30)):
        for users, each in workload.SHAPES:
            with tempfile.TemporaryDirectory() as temporary:
                memory = mem0(store, temporary, list(workload.memories(Path(folder), users, each)), vectors)
                results = workload.timed(
                    lambda user, text, memory=memory: memory.search(text, filters={"user_id": user}, top_k=5)[
                        "results"
                    ],
                    workload.questions(Path(folder), users)[:count],
                )
            workload.report(f"mem0 {store}, search, {users} x {each:,}", results)


def memori_speed(folder: str, api_base: str, shape: str) -> None:
    """One shape in a process, since a second `enable()` stacks on the first."""
    import litellm
    from loguru import logger
    from memori import Memori
    from memori.integrations.openai_integration import set_active_memori_context
    from sqlalchemy import text as sql

    logger.remove()
    users, each = workload.SHAPES[int(shape)]
    with tempfile.TemporaryDirectory() as temporary:
        url = f"sqlite:///{temporary}/memori.db"
        memori = Memori(
            database_connect=url,
            user_id="user-0",
            base_url=api_base,
            api_key="none",
            model="scripted",
            auto_ingest=True,
        )
        rows = [
            {"id": str(uuid4()), "user": user, "text": text, "data": json.dumps({"content": text})}
            for user, text in workload.memories(Path(folder), users, each)
        ]
        with memori.db_manager.engine.begin() as connection:
            connection.execute(sql(_MEMORI_ROW), rows)
        # An instance serves one user, so this one asks all the questions.
        questions = [("user-0", text) for _, text in workload.questions(Path(folder), users)]

        def call(_: str, text: str) -> None:
            workload.complete(litellm, api_base, text)

        memori.enable()
        set_active_memori_context(memori)
        workload.report_added(f"Memori, added to a call, {users} x {each:,}", call, questions, api_base)
        memori.disable()


_MEMORI_ROW = """
    INSERT INTO long_term_memory (memory_id, processed_data, importance_score, category_primary, retention_type,
        user_id, session_id, created_at, searchable_content, summary, classification, memory_importance, version)
    VALUES (:id, :data, 0.5, 'fact', 'long_term', :user, 'default', CURRENT_TIMESTAMP, :text, :text, 'contextual',
        'medium', 1)"""

if __name__ == "__main__":
    {"quality": mem0_quality, "mem0": mem0_speed, "memori": memori_speed}[sys.argv[1]](*sys.argv[2:])
