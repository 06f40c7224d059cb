// A real sshd and a real Gitea on loopback, each with all of its files in a scratch folder.
import { execFileSync, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { Sandbox } from "../support/sandbox";

const IS_ROOT = process.geteuid?.() === 0;
const NOBODY = 65534;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function serve(program: string, args: string[], ready: RegExp, options: SpawnOptions) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (text) => (log += text));
  const stop = async () => void (child.kill("SIGKILL"), await closed);
  await vi
    .waitUntil(() => ready.test(log), { timeout: 90_000 })
    .catch(async () => Promise.reject(new Error(`${program} did not start: ${log}${(await stop()) ?? ""}`)));
  return { log: () => log, stop };
}

/** Also puts an `ssh` on the sandbox's PATH that reads the sandbox's configuration, and none of the user's. */
export async function startSshd(sandbox: Sandbox) {
  const [folder, port] = [sandbox.at("ssh"), await freePort()];
  folder.write({
    sshd_config: `ListenAddress 127.0.0.1:${port}
      HostKey ${folder.path("host")}
      AuthorizedKeysFile ${folder.path("key.pub")}
      PidFile none
      StrictModes no
      UsePAM no
      PermitUserRC no
      PasswordAuthentication yes
      SetEnv HOME=${sandbox.home}
      LogLevel VERBOSE\n`,
    config: `Host keyless
      User no-such-user
      PubkeyAuthentication no
      Host unknown
      UserKnownHostsFile ${folder.path("no_hosts")}
      Host *
      HostName 127.0.0.1
      Port ${port}
      User ${userInfo().username}
      IdentityFile ${folder.path("key")}
      IdentitiesOnly yes
      IdentityAgent none
      GlobalKnownHostsFile none
      UserKnownHostsFile ${folder.path("known_hosts")}\n`,
  });
  for (const name of ["host", "key"]) folder.exec(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name]);
  folder.write({ known_hosts: `[127.0.0.1]:${port} ${folder.read("host.pub")}` });
  const ssh = `#!/bin/sh\nexec /usr/bin/ssh -F ${folder.path("config")} "$@"\n`;
  fs.writeFileSync(join(sandbox.bin, "ssh"), ssh, { mode: 0o755 });
  // Root's sshd needs this folder, which the service manager would make.
  if (IS_ROOT) fs.mkdirSync("/run/sshd", { recursive: true });
  const args = ["-D", "-e", "-f", folder.path("sshd_config")];
  const server = await serve("/usr/sbin/sshd", args, /Server listening/, { env: sandbox.env });
  onTestFinished(server.stop);
  return server;
}

export const PASSWORD = "a-test-password";

/** GITEA is the program's path, if it is not on PATH. Its one user is `tester`. */
export async function startGitea() {
  const found = process.env.GITEA ?? execFileSync("sh", ["-c", "command -v gitea || :"]).toString().trim();
  if (found === "") throw new Error("there is no gitea on PATH: `.ci/run remotes` installs it");
  const [folder, port] = [fs.mkdtempSync(join(tmpdir(), "majordomus-gitea-")), await freePort()];
  const [program, config] = [join(folder, "gitea"), join(folder, "app.ini")];
  // Gitea does not run as root, and another user may not reach root's copy.
  fs.copyFileSync(found, program);
  const settings = [
    `[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nDISABLE_SSH = true\nOFFLINE_MODE = true`,
    "[database]\nDB_TYPE = sqlite3",
    "[security]\nINSTALL_LOCK = true",
    "[cron.update_checker]\nENABLED = false",
  ];
  fs.writeFileSync(config, `${settings.join("\n")}\n`);
  if (IS_ROOT) for (const path of [folder, config]) fs.chownSync(path, NOBODY, NOBODY);
  const env = { PATH: "/usr/bin:/bin", HOME: folder, GITEA_WORK_DIR: folder, USER: "gitea" };
  const options = { cwd: folder, env, ...(IS_ROOT && { uid: NOBODY, gid: NOBODY }) };
  const user = ["--username=tester", `--password=${PASSWORD}`, "--email=tester@example.com"];
  for (const args of [["migrate"], ["admin", "user", "create", ...user, "--must-change-password=false"]]) {
    execFileSync(program, [...args, "--config", config], options);
  }
  const server = await serve(program, ["web", "--config", config], /Starting new Web server/, options);
  const url = `http://127.0.0.1:${port}`;
  const api = async (path: string, body?: object) => {
    const headers = { authorization: `Basic ${btoa(`tester:${PASSWORD}`)}`, "content-type": "application/json" };
    const method = body ? "POST" : "GET";
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  await vi.waitFor(() => api("version"), { timeout: 30_000 });
  return { url, api, stop: () => server.stop().then(() => fs.rmSync(folder, { recursive: true, maxRetries: 3 })) };
}
