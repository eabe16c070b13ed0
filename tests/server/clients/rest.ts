// A client that is generated from the server's OpenAPI document. Its arguments are the address and an app's token.

import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

const [baseUrl, token] = process.argv.slice(2);
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
const [user_id, question] = ["ann", "How many loans?"];

const added = (await api.POST("/v1/memories", { body: { user_id, text: "Only approved loans", sql: "loans.status = 'approved'" } })).data!;
const block: string = (await api.POST("/v1/recall", { body: { user_id, question } })).data!.text;
const check = (await api.POST("/v1/check", { body: { user_id, question, sql: "SELECT count(*) FROM loans" } })).data!;
const { turn } = (await api.POST("/v1/turns", { body: { user_id, question, answer: check.sql } })).data!;
await api.POST("/v1/feedback", { body: { user_id, turn, ok: true, sql: check.repaired_sql } });
const explained = (await api.GET("/v1/explain/{turn}", { params: { path: { turn }, query: { user_id } } })).data!;
const params = { path: { id: added.id }, query: { user_id } };
await api.PATCH("/v1/memories/{id}", { params, body: { kind: "rule" } });
const listed = (await api.GET("/v1/memories", { params: { query: { user_id, kind: "rule" } } })).data!;
await api.DELETE("/v1/memories/{id}", { params });
const { error } = await api.DELETE("/v1/memories/{id}", { params });

const ok: boolean = check.ok;
console.log(JSON.stringify({ block, ok, ran: explained.attempts[0].ran, listed: listed.memories.map((it) => it.text), error: error?.error }));
