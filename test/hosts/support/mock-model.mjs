import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { dialectOf, offeredTools } from "./dialects.mjs";

/** Each client has a network of its own, so the port is always free. */
const PORT = 8477;
export const MODEL_URL = `http://127.0.0.1:${PORT}`;
export const PLAIN_ANSWER = "The mock model has nothing to add.";

/**
 * Answers the agent's requests with `script`, a step each, and then with PLAIN_ANSWER. A step may `edit` files, as an
 * agent would, and then either `say` something, `call` the tool whose name ends so with `input`, or `refuse` for good.
 * Returns the list that gathers the agent's requests.
 */
export async function serveModel(script) {
  const requests = [];

  function replyTo(request) {
    const tools = offeredTools(request);
    // A client also asks for titles and summaries, and offers no tools then.
    if (tools.length === 0) return { text: PLAIN_ANSWER };
    const step = script[requests.length] ?? script.find(({ refuse }) => refuse) ?? {};
    requests.push(JSON.stringify(request));
    for (const [path, text] of Object.entries(step.edit ?? {})) writeFileSync(path, text);
    if (step.refuse) return undefined;
    if (!step.call) return { text: step.say ?? PLAIN_ANSWER };
    const tool = tools.find(({ tool }) => tool === step.call) ?? tools.find(({ tool }) => tool.endsWith(step.call));
    return tool ? { ...tool, input: step.input } : { text: `No tool ${step.call} was offered.` };
  }

  let served = 0;
  const server = createServer(async (incoming, response) => {
    const dialect = dialectOf(incoming.url);
    const request = await json(incoming).catch(() => undefined);
    if (!dialect || !request) return response.writeHead(404).end("{}");
    const reply = /count/i.test(incoming.url) ? {} : replyTo(request);
    const answer = reply ? dialect(request, reply, `mock_${++served}`) : { error: { message: "out of quota" } };
    if (!Array.isArray(answer)) {
      return response.writeHead(reply ? 200 : 400, { "content-type": "application/json" }).end(JSON.stringify(answer));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of answer) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    return response.end();
  });
  await new Promise((ready) => server.listen(PORT, "127.0.0.1", ready));
  return requests;
}
