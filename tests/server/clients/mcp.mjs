// The official MCP client. Its arguments are the server's address and a token.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

async function connect(token) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${process.argv[2]}/mcp`), { requestInit }));
  return client;
}

const refused = await connect("wrong").then(() => "", String);
const client = await connect(process.argv[3]);
const call = async (name, given) => (await client.callTool({ name: `memory_${name}`, arguments: given })).structuredContent;
const question = "How many loans?";
const { memory } = await call("recall", { question });
const { repaired_sql } = await call("check_sql", { question, sql: "SELECT count(*) FROM loans" });
const { turn } = await call("record", { question, sql: repaired_sql, ok: true });
const tools = (await client.listTools()).tools.map((it) => it.name);
console.log(JSON.stringify({ refused, instructions: client.getInstructions(), tools, memory, turn }));
await client.close();
