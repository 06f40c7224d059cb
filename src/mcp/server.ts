import { McpServer, type StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { asFailure } from "../base/errors";
import { VERSION, type World } from "../base/world";
import { callerOfMcpRequest } from "../hosts/list";
import { findCall } from "../ops/caller";
import { startOf, type Start } from "../ops/own-worktree";
import { boundedLines, TOO_LARGE } from "./bounded-lines";
import { getLogTool } from "./log-tool";
import { checkedArguments, inputSchema } from "./parameters";
import { handoverPrompt } from "./prompt";
import { getBriefingTool, listHandoversTool, searchHandoversTool, showHandoverTool } from "./reading-tools";
import { outputSchema, refusal, resultOf } from "./result";
import { WORKTREE } from "./tool";
import { continueTool, markDoneTool, startTaskTool, writeHandoverTool } from "./writing-tools";

const TOOLS = [
  writeHandoverTool,
  getBriefingTool,
  listHandoversTool,
  showHandoverTool,
  searchHandoversTool,
  startTaskTool,
  markDoneTool,
  continueTool,
  getLogTool,
];
const INSTRUCTIONS =
  "Majordomus carries work from one coding agent, or person, to the next. get_briefing says where the work on this " +
  "branch stands. Before you stop with work unfinished, store a note with write_handover; when all of it is " +
  "finished, call mark_done.";
const INVALID_REQUEST = -32600;

/** Serves until stdin ends. Only where it began is kept between two calls. */
export function serveOnStdio(world: World, report: (message: string) => void): void {
  const start = startOf(world);
  const lines = boundedLines((id) => {
    report(TOO_LARGE);
    if (id === undefined) return;
    transport.send({ jsonrpc: "2.0", id, error: { code: INVALID_REQUEST, message: TOO_LARGE } }).catch(() => undefined);
  });
  const transport = new StdioServerTransport(lines);
  process.stdin.on("error", () => lines.end()).pipe(lines);
  // Unlike a server connected by hand, this answers `server/discover` and still takes an `initialize` after it.
  serveStdio(() => createServer(world, start), { transport, onerror: ({ message }) => report(message.slice(0, 300)) });
}

function createServer(world: World, start: Start): McpServer {
  const server = new McpServer(
    { name: "majordomus", version: VERSION },
    { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false }, prompts: { listChanged: false } } },
  );
  // Calls that are sent together take effect in the order of sending.
  let last: Promise<unknown> = Promise.resolve();
  for (const tool of TOOLS) {
    const { name, title, description, effect } = tool;
    const reads = effect === "reads";
    server.registerTool(
      name,
      {
        title,
        description,
        inputSchema: advertised(inputSchema(tool.parameters)),
        outputSchema: advertised(outputSchema(tool)),
        // Codex asks the user before each call of a tool that does not rule out both destroying and reaching out.
        annotations: { readOnlyHint: reads, idempotentHint: reads, destructiveHint: false, openWorldHint: false },
      },
      (given, { mcpReq }) => {
        const { callId, ...told } = callerOfMcpRequest(clientName(server, mcpReq.envelope), mcpReq._meta, world.env);
        // The conversation may have moved to another worktree since the server was started.
        const { caller = told, cwd } = (told.host && callId && findCall(world, told.host, callId)) || {};
        const result = last.then(() =>
          resultOf(world, (own) =>
            tool.run({ world: cwd === undefined ? own : { ...own, cwd }, start, caller }, given),
          ),
        );
        last = result;
        return result;
      },
    );
  }
  addHandoverPrompt(server, world, start);
  return server;
}

function addHandoverPrompt(server: McpServer, world: World, start: Start): void {
  const parameters = { worktree: WORKTREE };
  server.registerPrompt(
    "handover",
    {
      title: "Hand over",
      description: "Write a handover note for whoever continues this work, and store it.",
      argsSchema: advertised(inputSchema(parameters)),
    },
    async (given) => {
      try {
        const text = await handoverPrompt(world, start, checkedArguments(parameters, given).worktree);
        return { messages: [{ role: "user", content: { type: "text", text } }] };
      } catch (error) {
        throw new Error(refusal(asFailure(error)).text, { cause: error });
      }
    },
  );
}

/** The protocol of 2026 names the client in each request, and earlier ones once, in `initialize`. */
function clientName({ server }: McpServer, envelope: object | undefined): string | undefined {
  const named = (envelope as Record<string, { name?: string } | undefined> | undefined)?.[
    "io.modelcontextprotocol/clientInfo"
  ];
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else has the name from `initialize`
  return (named ?? server.getClientVersion())?.name;
}

/** A schema that the SDK lists and does not enforce: a bad argument is refused by us, in the form of any refusal. */
function advertised(schema: Record<string, unknown>): StandardSchemaWithJSON<Record<string, unknown>> {
  return {
    "~standard": {
      version: 1,
      vendor: "majordomus",
      validate: (value) => ({ value: (value ?? {}) as Record<string, unknown> }),
      jsonSchema: { input: () => schema, output: () => schema },
    },
  };
}
