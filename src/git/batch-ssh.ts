// With no terminal to ask on, ssh tries an empty password, three times. Servers count those, and then ban the user.
import type { Environment } from "../base/world";
import { valueOf, type Setting } from "./settings";

/** The user's own ssh command, told not to try passwords. Undefined for one that takes no such option, or gives one. */
export function batchSshCommand(env: Environment, settings: readonly Setting[]): string | undefined {
  const command = env.GIT_SSH_COMMAND ?? valueOf(settings, "core.sshcommand") ?? (env.GIT_SSH ? '"$GIT_SSH"' : "ssh");
  const [, quoted, plain = ""] = /^\s*(?:["']([^"']*)["']|(\S*))/.exec(command) ?? [];
  const program = (quoted === "$GIT_SSH" ? env.GIT_SSH : quoted) ?? plain;
  const name = program.toLowerCase().replace(/^.*[\\/]|\.exe$/g, "");
  const stated = env.GIT_SSH_VARIANT ?? valueOf(settings, "ssh.variant") ?? "auto";
  const variant = stated === "auto" ? name : stated;
  if (/\bsshpass\b/.test(command) || /^(?:simple|putty|(?:tortoise)?plink)$/.test(variant)) return undefined;
  const batch = `${command} -o BatchMode=yes`;
  if (variant === "ssh") return batch;
  // Git's own test of an unknown program: only OpenSSH takes -G, which prints its settings and connects to nothing.
  return `f() { if ${command} -G "$@" </dev/null >/dev/null 2>&1; then ${batch} "$@"; else ${command} "$@"; fi; }; f`;
}
