import { HOSTS } from "../../base/hosts";
import type { CommandSpec } from "../spec";

export const continueSpec: CommandSpec = {
  name: "continue",
  summary: "take up a piece of work: print its briefing, and make it yours",
  examples: ["majordomus continue", "majordomus continue c0ffee12", "majordomus continue --from claude --in codex"],
  usage: ["[ID | --from HOST] [--in HOST [-- ARGUMENT...]]"],
  details:
    "An ID is that of any record of the work. With none it takes what a briefing would lead with; at a terminal it " +
    "asks when several are open. It switches no branch, but says where the work lies. " +
    "With --in it exits with the host's status, and arguments after -- are the host's.",
  operands: { name: "ID", least: 0, most: 1 },
  flags: [
    { name: "in", value: "HOST", about: "start this agent here, on that work", choices: HOSTS },
    {
      name: "from",
      value: "HOST",
      about: "take the work from its newest transcript here; needs no set-up",
      choices: HOSTS,
    },
  ],
  passesOn: true,
  exclusive: [["in", "json"]],
  load: () => import("../commands/continue"),
};
