import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { dialectOf, limitReached, offeredTools } from "./dialects.mjs";

/** Each client has a network of its own, so the port is always free. */
const PORT = 8477;
export const MODEL_URL = `http://127.0.0.1:${PORT}`;
const TOO_FAST = { error: { code: 429, type: "rate_limit_error", message: "Too many requests" } };
export const PLAIN_ANSWER = "The mock model has nothing to add.";

/**
 * Answers the agent's requests with `script`, a step each, and then with PLAIN_ANSWER. A step may `edit` files, as a
 * shell would, `waitFor` one to exist, and `delay`. Then it will `say` something, `call` the tool whose name ends so
 * with `input`, or `refuse` with that status, for good unless it `isPassing` or `resetsIn` some seconds.
 * What the pattern `find` matches in the request
 * replaces `$&` in the input. It may report `tokens` and send `headers`.
 * A step with `when` is for a request whose newest messages hold that text. One with `opening` is for the sub-agent
 * that was given that prompt, and such a sub-agent takes no other step. One with `api` is for a request whose address
 * holds that. Returns the lists that gather the requests,
 * and the steps that answered them.
 */
export async function serveModel(script, aside = PLAIN_ANSWER) {
  const requests = [];
  const answered = [];
  const steps = [...script];

  async function replyTo(request, url) {
    const tools = offeredTools(request);
    // A client also asks for titles and summaries, and then offers no tools or prescribes a format.
    if (tools.length === 0 || request.text?.format) return { text: aside };
    requests.push(JSON.stringify(request));
    const messages = request.messages ?? request.input ?? request.contents;
    const newest = JSON.stringify(messages.slice(-2));
    const prompts = JSON.stringify(messages.filter(({ role }) => role === "user"));
    const subagent = script.find(({ opening }) => opening && prompts.includes(opening))?.opening;
    const own = steps.filter(({ opening, api = "" }) => opening === subagent && url.includes(api));
    const step = own.find(({ when }) => when && newest.includes(when)) ?? own.find(({ when }) => !when) ?? {};
    if ((!step.refuse || step.isPassing || step.resetsIn) && steps.includes(step)) steps.splice(steps.indexOf(step), 1);
    for (const [path, text] of Object.entries(step.edit ?? {})) writeFileSync(path, text);
    while (step.waitFor && !existsSync(step.waitFor)) await sleep(50);
    await sleep(step.delay ?? 0);
    answered.push(step);
    if (step.resetsIn)
      step.headers["anthropic-ratelimit-unified-reset"] = String(Math.round(Date.now() / 1000) + step.resetsIn);
    if (!step.call) return { ...step, text: step.say ?? PLAIN_ANSWER };
    const found = step.find && new RegExp(step.find).exec(requests.at(-1))?.[0];
    if (found) step.input = JSON.parse(JSON.stringify(step.input).replaceAll("$&", () => found));
    // Codex keeps some tools behind a search, and runs them whether or not the model has searched.
    if (step.namespace) return { ...step, tool: step.call };
    const tool = tools.find(({ tool }) => tool === step.call) ?? tools.find(({ tool }) => tool.endsWith(step.call));
    return tool ? { ...step, ...tool, text: step.say } : { text: `No tool ${step.call} was offered.` };
  }

  const server = createServer(async (incoming, response) => {
    const dialect = dialectOf(incoming.url);
    const request = await json(incoming).catch(() => undefined);
    if (!dialect || !request) return response.writeHead(404).end("{}");
    const { refuse, isPassing, headers, ...reply } = /count/i.test(incoming.url)
      ? {}
      : await replyTo(request, incoming.url);
    const send = (status, body) =>
      response
        .writeHead(status, { "content-type": "application/json", "x-should-retry": "false", ...headers })
        .end(JSON.stringify(body));
    if (isPassing) return response.writeHead(refuse, { "retry-after": "2" }).end(JSON.stringify(TOO_FAST));
    if (refuse) return send(refuse, refuse === 429 ? limitReached(incoming.url) : { error: { message: "refused" } });
    const answer = dialect(request, { tokens: 1, ...reply }, `mock_${crypto.randomUUID().slice(0, 8)}`);
    if (!Array.isArray(answer)) return send(200, answer);
    response.writeHead(200, { "content-type": "text/event-stream", ...headers });
    for (const event of answer) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    return response.end();
  });
  await new Promise((ready) => server.listen(PORT, "127.0.0.1", ready));
  return { requests, answered };
}
