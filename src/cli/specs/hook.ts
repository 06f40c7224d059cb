import { HOOK_EVENTS, HOSTS } from "../../base/hosts";
import type { CommandSpec } from "../spec";

export const hook: CommandSpec = {
  name: "hook",
  summary: "answer a host's hook; `setup` installs the calls",
  examples: [`echo '{"session_id":"1"}' | majordomus hook start --host claude`],
  usage: ["EVENT --host HOST"],
  details:
    "An EVENT is start (gives the briefing), prompt (a turn begins), tool (after an edit or a shell call; asks for " +
    "a handover when the context is nearly full), stop (a turn ends; may ask for a handover) or compact. " +
    "It reads the host's JSON on stdin, prints only what that host accepts, and always exits 0. " +
    "`majordomus doctor` reports a hook that failed.",
  operands: { name: "EVENT", least: 1, most: 1, choices: HOOK_EVENTS },
  flags: [{ name: "host", value: "HOST", about: "the host that calls", choices: HOSTS }],
  load: () => import("../commands/hook"),
};
