import { cpSync } from "node:fs";
import { expect } from "vitest";
import { HANDOVERS, note, test } from "../support/sandbox";
import { connect } from "./client";

const TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;

test("the tools are listed outside a repository, annotated, and there each is a tool error", async ({
  sandbox,
  repo,
}) => {
  const { tools, call } = await connect(sandbox.at("home"));
  expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))).toEqual({
    write_handover: false,
    get_briefing: true,
    list_handovers: true,
    show_handover: true,
    search_handovers: true,
    start_task: false,
    mark_done: false,
    continue: false,
    get_log: true,
  });
  for (const { name, annotations, inputSchema, outputSchema } of tools) {
    expect(annotations).toMatchObject({ destructiveHint: false, openWorldHint: false });
    expect(inputSchema.properties).toHaveProperty("worktree");
    expect(outputSchema.type).toBe("object");
    const given = Object.fromEntries(inputSchema.required.map((key) => [key, note().replaceAll("\n", " ")]));
    for (const more of [{}, { worktree: repo.root }]) {
      const result = await call(name, { ...given, ...more });
      expect(result).toMatchObject({ isError: true, data: { error: { code: "not_a_worktree" } } });
      expect(result.text).not.toContain("--repo");
    }
  }
});

test("what a host sends its model about the tools, with every request, stays small", async ({ sandbox }) => {
  const { tools } = await connect(sandbox.at("home"));
  const sent = tools.map(({ name, description, inputSchema }) => ({
    name: `mcp__majordomus__${name}`,
    description,
    input_schema: inputSchema,
  }));
  expect(Buffer.byteLength(JSON.stringify(sent))).toBeLessThan(4000);
  expect(
    Object.fromEntries(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties).join(" ")])),
  ).toEqual({
    write_handover: "note thread new close worktree",
    get_briefing: "branch thread worktree",
    continue: "thread offset worktree",
    get_log: "path thread turn offset worktree",
    list_handovers: "branch limit worktree",
    show_handover: "id offset worktree",
    search_handovers: "text branch section since limit worktree",
    start_task: "task scope profile worktree",
    mark_done: "message branch thread all worktree",
  });
});

test("a task goes from start to done, from a subfolder, as the command line sees it", async ({ repo }) => {
  repo.commit({ "lib/a.ts": "a\n" });
  const { call } = await connect(repo, { cwd: "lib" });
  const started = await call("start_task", { task: "fix login", scope: ["lib"] });
  expect(started.data).toMatchObject({ task: "fix login", scope: ["lib"] });
  expect(started.text).toContain(started.data.id);
  expect((await call("start_task", { task: "another" })).text).toMatch(/task_active[^]*mark_done/);

  const written = await call("write_handover", { note: note("ship it") });
  expect(written.text).toContain(written.data.path);
  expect(repo.resolve().handover).toMatchObject({
    id: written.data.id,
    task_id: started.data.id,
    note: note("ship it"),
  });
  const briefing = await call("get_briefing");
  expect(briefing.text).toBe(repo.run("briefing").stdout);
  expect(briefing.data).toEqual({ briefing: briefing.text, id: written.data.id, thread: written.data.id, cut: false });

  expect((await call("mark_done", { message: "merged" })).data).toMatchObject({ task_id: started.data.id });
  const { text, data } = await call("list_handovers");
  expect(data.handovers).toMatchObject([{ outcome: "completed", objective: "merged" }, { objective: "ship it" }]);
  expect(text).toMatch(/\(completed\) {2}"merged"\n.*exact {2}"ship it"$/);
  expect((await call("mark_done")).text).toMatch(/^Nothing to finish on main/);
});

test("close ends the task", async ({ repo }) => {
  const { id } = repo.json("start", "work");
  const { call } = await connect(repo);
  const { text, data } = await call("write_handover", { note: note(), close: true });
  expect(data).toMatchObject({ closed: true, task_id: id });
  expect(text).toContain(`Ended task ${id}`);
});

test("a branch switch and a new policy are seen without a restart", async ({ repo }) => {
  const { call, client } = await connect(repo);
  await call("write_handover", { note: note("on main") });
  repo.git("switch", "-qc", "other");
  expect((await call("get_briefing")).text).not.toContain("on main");
  repo.write({ ".ai/repo/policy.yaml": "handover:\n  required_sections: [Why, Risks]\n" });
  const refused = await call("write_handover", { note: note() });
  expect(refused).toMatchObject({ isError: true, data: { error: { sections: ["Why", "Risks"] } } });
  expect(refused.text).toContain('each of "Why", "Risks" (names from the repository');
  expect(refused.data.error.hint).toContain('each of "Why", "Risks" (names from the repository');
  expect((await client.getPrompt({ name: "handover" })).messages[0].content.text).toMatch(/write_handover[^]*# Risks/);
  expect((await call("write_handover", { note: "# Why\na\n# Risks\nb" })).data.id).toContain("--other--");
});

test("a warning reaches the model in both forms, at every call that earns it and no other", async ({ repo }) => {
  const { call } = await connect(repo);
  const warning = "there is no active task to close; the note is stored";
  for (let round = 0; round < 2; round++) {
    const { text, data, isError } = await call("write_handover", { note: note(), close: true });
    expect([isError, data.warnings, text.split("\n")[0]]).toEqual([false, [warning], `Warning: ${warning}`]);
  }
  expect((await call("write_handover", { note: note() })).data.warnings).toBeUndefined();
});

test("a worktree of this repository is served, and nothing else is", async ({ sandbox, repo }) => {
  const linked = repo.worktree("linked", "-b", "side");
  const stranger = sandbox.repo("stranger");
  const nested = sandbox.repo("repo/nested");
  cpSync(linked.root, sandbox.at("copy").root, { recursive: true });
  const { call, client } = await connect(repo);
  const { data } = await call("write_handover", { note: note(), worktree: linked.root });
  expect(linked.list(HANDOVERS)).toEqual([`${data.id}.md`]);
  expect((await call("get_briefing", { worktree: "../linked" })).data.id).toBe(data.id);
  const prompt = await client.getPrompt({ name: "handover", arguments: { worktree: linked.root } });
  expect(prompt.messages[0].content.text).toContain(linked.root);

  for (const place of [stranger, nested, sandbox.at("copy"), sandbox.at("home"), sandbox.at("absent")]) {
    const refused = await call("write_handover", { note: note(), worktree: place.root });
    expect(refused.isError).toBe(true);
    expect(refused.text).toContain(`worktree ${linked.root}`);
    expect(place.exists(".ai") && place.list(HANDOVERS).length).toBeFalsy();
  }
  await expect(client.getPrompt({ name: "handover", arguments: { worktree: stranger.root } })).rejects.toThrow(
    /not in a worktree/,
  );
  expect(repo.json("handover", "--list").handovers).toHaveLength(1);
});

test("--repo names the repository for a host that starts the server elsewhere", async ({ sandbox, repo }) => {
  const { id } = repo.handOver();
  const { call } = await connect(sandbox.at("home"), { args: ["--repo", repo.root] });
  expect((await call("get_briefing")).data.id).toBe(id);
});

test("a bad argument is named, and stores nothing", async ({ repo }) => {
  const { call } = await connect(repo);
  const cases = [
    ["write_handover", {}, '"note" is missing'],
    ["write_handover", { note: 5 }, '"note" must be a string'],
    ["write_handover", { note: "" }, "each of Objective, Current State"],
    ["write_handover", { note: note(), close: "yes" }, "true or false"],
    ["write_handover", { note: note(), worktre: "/x" }, 'did you mean "worktree"'],
    ["write_handover", { note: note(), verify: "touch ran" }, 'unknown argument "verify"'],
    ["write_handover", { note: note("x".repeat(1 << 20)) }, "note_too_large"],
    ["start_task", { task: "x", scope: "lib" }, "a list of strings"],
    ["list_handovers", { limit: 0 }, "1 or more"],
    ["show_handover", { id: "abc" }, "list_handovers lists the records"],
    ["search_handovers", { text: "x", since: "lately" }, "`since` cannot read"],
  ] as const;
  for (const [tool, given, words] of cases) {
    expect(await call(tool, given)).toMatchObject({ isError: true, text: expect.stringContaining(words) });
  }
  expect([repo.exists(".ai"), repo.exists("ran")]).toEqual([false, false]);
  expect((await call("write_handover", { note: note(), close: null, worktree: "" })).isError).toBe(false);
});

test("a long note comes in pages that add up to it, and a long list says that it was cut", async ({ repo }) => {
  repo.write(Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`file-${index}.ts`, "x"])));
  const long = note("goal ".repeat(999), `${"a line with ž and 🙂 in it\n".repeat(900)}${"🙂".repeat(5000)}`);
  const { id } = repo.handOver(long);
  for (let copy = 10; copy < 70; copy++) {
    repo.write({ [`${HANDOVERS}/${id.slice(0, -16)}00000000000000${copy}.md`]: repo.read(`${HANDOVERS}/${id}.md`) });
  }
  const { call } = await connect(repo);
  const small = ({ text, data }) => {
    expect(Math.max(Buffer.byteLength(text), Buffer.byteLength(JSON.stringify(data)))).toBeLessThan(10_000);
    return data;
  };
  let whole = "";
  for (let offset = 0; offset !== null;) {
    const page = await call("show_handover", { id, offset });
    offset = small(page).next_offset;
    whole += page.data.note;
    expect(page.text).toContain(page.data.note);
    expect(page.text.includes(`offset ${offset}`)).toBe(offset !== null);
  }
  expect(whole).toBe(long);
  expect((await call("show_handover", { id, offset: 1e6 })).isError).toBe(true);
  expect(small(await call("list_handovers", { limit: 1000 })).more).toBe(true);
  expect(small(await call("search_handovers", { text: "a line", limit: 1000 })).more).toBe(true);
  expect((await call("list_handovers")).data.handovers).toHaveLength(10);
});

test("no tool gives a model a likely secret", async ({ repo }) => {
  const { id } = repo.handOver(note(`deploy with ${TOKEN}`), "--verify", `true ${TOKEN}`);
  const { call } = await connect(repo);
  const calls = { get_briefing: {}, list_handovers: {}, show_handover: { id }, search_handovers: { text: "DEPLOY" } };
  for (const [tool, given] of Object.entries(calls)) {
    const { text, data } = await call(tool, given);
    for (const form of [text, JSON.stringify(data)]) {
      expect(form).toContain("deploy with (masked");
      expect(form).not.toContain(TOKEN);
    }
  }
});

test("a hit names its record in a way that show_handover takes", async ({ repo }) => {
  const { id } = repo.handOver(note("Straße", "a Straße here"));
  const { call } = await connect(repo);
  const { text, data } = await call("search_handovers", {
    text: "STRASSE",
    section: "state",
    branch: "main",
    since: "1d",
  });
  expect(data).toMatchObject({ hits: [{ id, branch: "main", line: 4, text: "a Straße here" }], more: false });
  expect((await call("show_handover", { id: text.split(" ")[0] })).data.id).toBe(id);
});
