// The MCP server: it lists the tools and the prompt, and takes each call to its own worktree and conversation.
import {
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
  type GetPromptResult,
  type Tool as ListedTool,
} from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { asFailure } from "../base/failure";
import { byteLength, objectAt, safeLine, safeText, shorten } from "../base/text";
import { VERSION, type World } from "../base/world";
import type { Invocation } from "../commands/command";
import { noteTemplate } from "../commands/note-input";
import { findWorktree } from "../git/worktrees";
import { callerOfMcpRequest } from "../hosts/list";
import { textOf } from "../hosts/payload";
import { isTerminal, remark, STDIN } from "../system/process";
import { findCall } from "../work/caller";
import { checkedArguments, inputSchema, inWorktree, type Start } from "./arguments";
import { callHook, HOOK_TOOL } from "./hook-tool";
import { refusal, resultOf } from "./results";
import { TOOLS, type Tool } from "./tools";

type Given = Record<string, unknown>;
type Told = ReturnType<typeof callerOfMcpRequest>;

const INSTRUCTIONS =
  "Majordomus carries work between coding agents and people. Before you stop with work unfinished, call " +
  "write_handover. If you have moved to another git worktree, give its absolute path as `worktree`.";
const WORKTREE = { type: "string", description: "Path, if moved" } as const;
const PROMPT = {
  name: "handover",
  title: "Hand over",
  description: "Write a handover note for whoever continues this work, and store it.",
  arguments: [{ name: "worktree", description: "Another worktree of this repository.", required: false }],
};

const MIB = 1024 * 1024;
/** A note of 1 MiB fits, however its JSON is escaped. */
const MAX_REQUEST_BYTES = 8 * MIB;
/** A request must be read whole to be refused by its id. Past this the SDK ends the connection instead. */
const MAX_LINE_BYTES = 128 * MIB;

/** Serves until stdin ends. Only where it began is kept between two calls. */
export function run({ world }: Invocation): undefined {
  if (isTerminal(STDIN)) remark("waiting for an MCP client on stdin; Ctrl-D ends it. `majordomus setup` connects one");
  const start = findWorktree(world.cwd);
  // Unlike a server connected by hand, this answers `server/discover` and still takes an `initialize` after it.
  serveStdio(() => createServer(world, start), {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_LINE_BYTES }),
    onerror: ({ message }) => remark(message.slice(0, 300), "mcp: "),
  });
}

function createServer(world: World, start: Start): McpServer {
  const mcp = new McpServer({ name: "majordomus", version: VERSION }, { instructions: INSTRUCTIONS });
  const { server } = mcp;
  server.registerCapabilities({ tools: { listChanged: false }, prompts: { listChanged: false } });
  // Calls that are sent together take effect in the order of sending.
  let last: Promise<unknown> = Promise.resolve();
  const inOrder = (call: () => Promise<CallToolResult>): Promise<CallToolResult> => {
    const result = last.then(call);
    last = result.catch(() => undefined);
    return result;
  };
  server.setRequestHandler("tools/list", () => ({ tools: TOOLS.map(listed) }));
  server.setRequestHandler("tools/call", ({ params: { name, arguments: given = {} } }, { mcpReq }) => {
    if (name === HOOK_TOOL) return inOrder(() => callHook(world, given));
    const tool = TOOLS.find((each) => each.name === name);
    if (!tool) throw invalidParams(`there is no tool ${shorten(name, 100)}`);
    refuseTooLarge(given);
    const told = callerOfMcpRequest(clientName(mcp, mcpReq.envelope), mcpReq._meta, world.env);
    return inOrder(() => callTool(world, start, tool, given, told));
  });
  server.setRequestHandler("prompts/list", () => ({ prompts: [PROMPT] }));
  server.setRequestHandler("prompts/get", ({ params: { name, arguments: given = {} } }) => {
    if (name !== PROMPT.name) throw invalidParams(`there is no prompt ${shorten(name, 100)}`);
    return getPrompt(world, start, given);
  });
  return mcp;
}

function listed({ name, title, description, effect, parameters }: Tool): ListedTool {
  return {
    name,
    title,
    description,
    inputSchema: inputSchema({ ...parameters, worktree: WORKTREE }),
    outputSchema: { type: "object" },
    // Codex asks the user before each call of a tool that does not rule out both destroying and reaching out.
    annotations: { readOnlyHint: effect === "reads", destructiveHint: false, openWorldHint: false },
  };
}

function callTool(world: World, start: Start, tool: Tool, given: Given, told: Told): Promise<CallToolResult> {
  return resultOf(world, async (own) => {
    const { worktree, ...checked } = checkedArguments({ ...tool.parameters, worktree: WORKTREE }, given);
    const { callId, ...named } = told;
    // The conversation may have moved to another worktree since the server was started.
    const { caller = named, cwd = own.cwd } = (named.host && callId && findCall(world, named.host, callId)) || {};
    return tool.run(inWorktree({ ...own, cwd }, start, worktree, tool.spansRepository), checked, caller);
  });
}

function refuseTooLarge(given: Given): void {
  if (byteLength(JSON.stringify(given)) <= MAX_REQUEST_BYTES) return;
  throw new ProtocolError(
    ProtocolErrorCode.InvalidRequest,
    "the message is over the limit of 8 MiB, so nothing was done; a note may be 1 MiB: leave long output in files",
  );
}

function invalidParams(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}

async function getPrompt(world: World, start: Start, given: Given): Promise<GetPromptResult> {
  try {
    const text = await handoverPrompt(world, start, checkedArguments({ worktree: WORKTREE }, given).worktree);
    return { messages: [{ role: "user", content: { type: "text", text } }] };
  } catch (error) {
    const failure = asFailure(error);
    const { text } = refusal(failure);
    const isBadArgument = ["usage", "not_found", "other_repository"].includes(failure.code);
    throw isBadArgument ? invalidParams(text) : new Error(text, { cause: error });
  }
}

/** Asks the model for a note, in the form that the project's policy requires. */
async function handoverPrompt(world: World, start: Start, worktree: string | undefined): Promise<string> {
  const there = inWorktree(world, start, worktree);
  const template = safeText(await noteTemplate(there)).trimEnd();
  return [
    "Write a handover note for whoever continues this work, and store it with the write_handover tool" +
      (worktree ? `, with \`worktree\` set to ${safeLine(there.cwd)}.` : "."),
    "They will have the code and this note, and none of our conversation. Say what was decided and why, what was " +
      "tried and failed, and what you checked as against what you assume. Name files and commands exactly. Leave " +
      "out secrets, and the branch, commit and changed files, which are recorded for you.",
    `Use this form, with your own text in place of each <…>:\n\n${template}`,
    "Where you have any, add `# Decisions`, `# Dead Ends` and `# Open Questions`, one list item each. These and " +
      "unticked `- [ ]` items reach later workers even when later notes leave them out. To retire an earlier one, " +
      "repeat it ticked (`- [x] …`) or struck through (`~~…~~`).",
    "If the tool refuses the note, mend what it names and call it again.",
  ].join("\n\n");
}

/** The protocol of 2026 names the client in each request, and earlier ones once, in `initialize`. */
function clientName({ server }: McpServer, envelope: object | undefined): string | undefined {
  const named = textOf(objectAt(envelope, "io.modelcontextprotocol/clientInfo").name);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else has the name from `initialize`
  return named ?? server.getClientVersion()?.name;
}
