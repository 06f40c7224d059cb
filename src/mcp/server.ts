// The MCP server: it lists the tools and the prompt, and takes each call to its own worktree and conversation.
import { McpServer, ProtocolError, ProtocolErrorCode, type Tool as ListedTool } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { asFailure } from "../base/failure";
import { byteLength, objectAt, safeLine, safeText, shorten, textOf, type JsonObject } from "../base/text";
import { VERSION, type World } from "../base/world";
import type { Invocation } from "../commands/command";
import { noteTemplate } from "../commands/note-input";
import { findWorktree, type Worktree } from "../git/worktrees";
import { callerOfMcpRequest } from "../hosts/list";
import { isTerminal, remark, STDIN } from "../system/process";
import { findCall } from "../work/caller";
import { checkedArguments, folderOfCall } from "./arguments";
import { callHook } from "./hook-tool";
import { pageOf, refusal, resultOf, type Answer } from "./results";
import { TOOLS, type Tool } from "./tools";

const INSTRUCTIONS =
  "Majordomus carries work between coding agents and people. Before you stop with work unfinished, call " +
  "write_handover. If you have moved to another git worktree, give its absolute path as `worktree`.";
const WORKTREE = { worktree: { type: "string", description: "Path, if moved" } } as const;
const PROMPT = {
  name: "handover",
  description: "Write a handover note for whoever continues this work, and store it.",
  arguments: [{ name: "worktree", description: "Another worktree of this repository." }],
};
/** A note of 1 MiB fits, however its JSON is escaped. */
const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
const { InvalidParams, InvalidRequest, InternalError } = ProtocolErrorCode;

/** A later page comes from what the first was cut from: read again, the text may have moved, if only by an age in it. */
const lastAnswers = new Map<Tool, { asked: string; answer: Answer }>();

/** Serves until stdin ends. */
export function run({ world }: Invocation): undefined {
  if (isTerminal(STDIN)) remark("waiting for an MCP client on stdin; Ctrl-D ends it. `majordomus setup` connects one");
  const start = findWorktree(world.cwd);
  // Unlike a server connected by hand, this answers `server/discover` and still takes an `initialize` after it.
  serveStdio(() => createServer(world, start), {
    // A request must be read whole to be refused by its id. Past this the SDK ends the connection instead.
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: 16 * MAX_REQUEST_BYTES }),
    onerror: ({ message }) => remark(message.slice(0, 300), "mcp: "),
  });
}

function createServer(world: World, start: Worktree | undefined): McpServer {
  const mcp = new McpServer({ name: "majordomus", version: VERSION }, { instructions: INSTRUCTIONS });
  const { server } = mcp;
  server.registerCapabilities({ tools: { listChanged: false }, prompts: { listChanged: false } });
  // Calls that are sent together take effect in the order of sending.
  let last: Promise<unknown> = Promise.resolve();
  const inOrder = <Result>(call: () => Promise<Result>): Promise<Result> => (last = last.then(call, call));

  server.setRequestHandler("tools/list", () => ({ tools: Object.entries(TOOLS).map(listed) }));
  server.setRequestHandler("tools/call", ({ params: { name, arguments: given = {} } }, { mcpReq }) => {
    // This one is not listed, so no model is offered it.
    if (name === "hook") return inOrder(() => callHook(world, given));
    const tool = Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined;
    if (!tool) throw new ProtocolError(InvalidParams, `there is no tool ${shorten(name, 100)}`);
    if (byteLength(JSON.stringify(given)) > MAX_REQUEST_BYTES)
      throw new ProtocolError(InvalidRequest, "the message is over the limit of 8 MiB; leave long output in files");
    // The protocol of 2026 names the client in each request, and earlier ones once, in `initialize`.
    const client = textOf(objectAt(mcpReq.envelope, "io.modelcontextprotocol/clientInfo").name);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else has the name from `initialize`
    const { callId, ...told } = callerOfMcpRequest(client ?? server.getClientVersion()?.name, mcpReq._meta, world.env);
    const call = async (own: World): Promise<Answer> => {
      const { worktree, ...checked } = checkedArguments({ ...tool.parameters, ...WORKTREE }, given);
      // The conversation may have moved to another worktree since the server was started.
      const { caller = told, cwd = own.cwd } = (told.host && callId && findCall(world, told.host, callId)) || {};
      const folder = folderOfCall({ ...own, cwd }, start, worktree, tool.effect === "reads any worktree");
      const { offset, ...options } = checked as { offset?: number };
      const [asked, kept] = [JSON.stringify([folder, options]), lastAnswers.get(tool)];
      const answer =
        offset && kept?.asked === asked ? kept.answer : await tool.run({ ...own, cwd: folder }, options, caller);
      lastAnswers.set(tool, { asked, answer });
      return pageOf(answer, offset);
    };
    return inOrder(() => resultOf(world, call));
  });
  server.setRequestHandler("prompts/list", () => ({ prompts: [PROMPT] }));
  server.setRequestHandler("prompts/get", ({ params: { name, arguments: given = {} } }) => {
    if (name !== PROMPT.name) throw new ProtocolError(InvalidParams, `there is no prompt ${shorten(name, 100)}`);
    try {
      const text = handoverPrompt(world, start, given);
      return { messages: [{ role: "user", content: { type: "text", text } }] };
    } catch (error) {
      const isBadArgument = ["usage", "not_found", "other_repository"].includes(asFailure(error).code);
      throw new ProtocolError(isBadArgument ? InvalidParams : InternalError, refusal(error).text);
    }
  });
  return mcp;
}

function listed([name, { description, effect, parameters }]: [string, Tool]): ListedTool {
  const required = Object.keys(parameters).filter((key) => parameters[key]?.required);
  const all = Object.entries({ ...parameters, ...WORKTREE });
  const properties = Object.fromEntries(all.map(([key, parameter]) => [key, { ...parameter, required: undefined }]));
  return {
    name,
    description,
    inputSchema: { type: "object", properties, required } as object as ListedTool["inputSchema"],
    outputSchema: { type: "object" },
    // Codex asks the user before each call of a tool that does not rule out both destroying and reaching out.
    annotations: { readOnlyHint: effect !== "adds", destructiveHint: false, openWorldHint: false },
  };
}

/** Asks the model for a note, in the form that the project's policy requires. */
function handoverPrompt(world: World, start: Worktree | undefined, given: JsonObject): string {
  const { worktree } = checkedArguments(WORKTREE, given);
  const cwd = folderOfCall(world, start, worktree);
  const template = safeText(noteTemplate({ ...world, cwd })).trimEnd();
  return [
    "Write a handover note for whoever continues this work, and store it with the write_handover tool" +
      (worktree ? `, with \`worktree\` set to ${safeLine(cwd)}.` : "."),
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
