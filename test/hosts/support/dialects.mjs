// How each model API words one answer. A reply is `{ text }` or `{ tool, namespace, input }`, with the `tokens` that the
// request is said to have had.
// Each dialect returns a JSON document, or a list of events to stream.

function anthropic(request, reply, id) {
  const block = reply.tool
    ? { type: "tool_use", id, name: reply.tool, input: reply.input }
    : { type: "text", text: reply.text };
  const stop_reason = reply.tool ? "tool_use" : "end_turn";
  const usage = { input_tokens: reply.tokens, output_tokens: 1 };
  const message = { type: "message", id, role: "assistant", model: request.model, usage };
  if (!request.stream) return { ...message, content: [block], stop_reason };
  const [emptied, delta] = reply.tool
    ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(reply.input) }]
    : [{ text: "" }, { type: "text_delta", text: reply.text }];
  return [
    { type: "message_start", message: { ...message, content: [] } },
    { type: "content_block_start", index: 0, content_block: { ...block, ...emptied } },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}

function openAiResponses(_request, { tool: name, namespace, input, text, tokens }, id) {
  const call =
    typeof input === "string"
      ? { type: "custom_tool_call", input }
      : { type: "function_call", arguments: JSON.stringify(input) };
  const item = name
    ? { ...call, call_id: id, namespace, name }
    : { type: "message", id, role: "assistant", content: [{ type: "output_text", text }] };
  const usage = { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id, usage } },
  ];
}

function openAiChat(request, { tool: name, input, text, tokens }, id) {
  const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
  const message = { role: "assistant", ...(name ? { tool_calls: [call] } : { content: text }) };
  const finish_reason = name ? "tool_calls" : "stop";
  const usage = { prompt_tokens: tokens, completion_tokens: 1, total_tokens: tokens + 1 };
  const wrap = (object, choice) => ({
    id,
    object,
    created: 1,
    model: request.model,
    choices: [{ index: 0, ...choice }],
  });
  if (!request.stream) return { ...wrap("chat.completion", { message, finish_reason }), usage };
  const chunk = "chat.completion.chunk";
  return [wrap(chunk, { delta: message }), { ...wrap(chunk, { delta: {}, finish_reason }), usage }, "[DONE]"];
}

function gemini(_request, { tool: name, input: args, text, tokens }) {
  const parts = [...(text ? [{ text }] : []), ...(name ? [{ functionCall: { name, args } }] : [])];
  const content = { role: "model", parts };
  const usageMetadata = { promptTokenCount: tokens, candidatesTokenCount: 1, totalTokenCount: tokens + 1 };
  return { candidates: [{ content, finishReason: "STOP" }], usageMetadata };
}

const ROUTES = [
  [/count_?tokens/i, () => ({ input_tokens: 1, totalTokens: 1 })],
  [/\/messages/, anthropic],
  [/\/responses/, openAiResponses],
  [/\/chat\/completions/, openAiChat],
  [/:streamGenerateContent/, (...args) => [gemini(...args)]],
  [/:generateContent/, gemini],
];

export const dialectOf = (url) => ROUTES.find(([pattern]) => pattern.test(url))?.[1];

/** The body of a 429 that says "your allowance is used up", so that the client does not try again. */
export function limitReached(url) {
  const message = "the mock's usage limit is reached";
  if (/\/messages/.test(url)) return { type: "error", error: { type: "rate_limit_error", message } };
  if (/\/responses/.test(url)) return { error: { type: "usage_limit_reached", message } };
  if (/\/chat\//.test(url)) return { error: { type: "insufficient_quota", code: "insufficient_quota", message } };
  const daily = { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "RequestsPerDay" }] };
  return { error: { code: 429, status: "RESOURCE_EXHAUSTED", message, details: [daily] } };
}

/** The tools that a request offers, in any dialect, each as a reply must name it. */
export function offeredTools(request) {
  const listed = (tools = [], namespace = undefined) =>
    tools.flatMap((tool) => {
      if (tool.type === "namespace") return listed(tool.tools, tool.name);
      if (tool.functionDeclarations) return listed(tool.functionDeclarations);
      return [{ tool: tool.function?.name ?? tool.name ?? tool.type, namespace }];
    });
  const inInput = Array.isArray(request.input) ? request.input.flatMap((item) => item.tools ?? []) : [];
  return listed([...(request.tools ?? []), ...inInput]);
}
