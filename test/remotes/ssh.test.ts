import { expect, vi } from "vitest";
import { note } from "../support/sandbox";
import * as m from "../transfer/machines";
import { idsOf, sync, test } from "../transfer/machines";
import { startSshd } from "./servers";

test("records travel over ssh, by hand and by themselves", async ({ a, b, remote, sandbox }) => {
  await startSshd(sandbox);
  for (const repo of [a, b]) repo.git("remote", "set-url", "origin", `server:${remote.root}`);
  const first = a.handOver().id;
  expect(sync(a, "--auto", "on")).toMatchObject({ sent: [first], auto: true });
  const second = a.handOver(note("go on")).id;
  await m.backgroundEnds(a);
  sync(b);
  expect(idsOf(b)).toEqual([first, second].sort());
});

test("no empty password is tried, however ssh is named", async ({ a, remote, sandbox }) => {
  const server = await startSshd(sandbox);
  a.git("remote", "set-url", "origin", `keyless:${remote.root}`);
  const wrapper = m.script(sandbox.at("my tools"), "tunnel", 'exec ssh "$@"');
  const ways = [{}, { GIT_SSH_COMMAND: "ssh -4" }, { GIT_SSH: wrapper }, { GIT_SSH_COMMAND: `"${wrapper}" -4` }];
  for (const env of ways) {
    const { status, stderr } = await a.start("sync", { env });
    expect(status).toBe(13);
    expect(stderr).toMatch(/Permission denied \([^]*never prompts/);
  }
  a.git("config", "core.sshCommand", "ssh -C");
  expect((await a.start("sync")).stderr).toContain("Permission denied (");
  await vi.waitFor(() => expect(server.log().match(/Connection closed by invalid user/g)).toHaveLength(5));
  expect(server.log()).not.toContain("Failed password");

  // Git alone does try, so the log would have shown it.
  a.exec(["setsid", "-w", "git", "ls-remote", "origin"], { env: { SSH_ASKPASS_REQUIRE: "never" } });
  await vi.waitFor(() => expect(server.log()).toContain("Failed password"));
});

test("an unknown host key is refused without a question, even on a terminal", async ({ a, remote, sandbox }) => {
  await startSshd(sandbox);
  const { status, stdout } = a.onTerminal(`majordomus sync unknown:${remote.root} --yes`, { input: "yes\n" });
  expect(status).toBe(13);
  expect(stdout).toContain("Host key verification failed");
  expect(sandbox.at("ssh").exists("no_hosts")).toBe(false);
});
