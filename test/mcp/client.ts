import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { BIN, type Repo } from "../support/sandbox";

/** The SDK's own client on the real binary. It holds each structured result against the tool's schema. */
export async function connect(place: Repo, { cwd = ".", args = [] } = {}) {
  const client = new Client({ name: "test-client", version: "1.0.0" });
  const faults: Error[] = [];
  client.onerror = (error) => faults.push(error);
  const env = place.sandbox.env as Record<string, string>;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp", ...args], cwd: place.path(cwd), env }),
  );
  onTestFinished(async () => {
    await client.close();
    expect(faults).toEqual([]);
  });
  const { tools } = await client.listTools();
  const call = async (tool: string, given = {}) => {
    const { content, structuredContent, isError = false } = await client.callTool({ name: tool, arguments: given });
    return { text: content[0].text, data: structuredContent, isError };
  };
  return { client, tools, call };
}
