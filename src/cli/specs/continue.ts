import type { CommandSpec } from "../spec";

export const continueSpec: CommandSpec = {
  name: "continue",
  summary: "take up a piece of work: print its briefing, and make it yours",
  examples: ["majordomus continue", "majordomus continue c0ffee12"],
  usage: ["[ID]"],
  details:
    "An ID is that of any record of the work. With none it takes what a briefing would lead with; at a terminal it " +
    "asks when several are open. It switches no branch, but says where the work lies.",
  operands: { name: "ID", least: 0, most: 1 },
  flags: [],
  load: () => import("../commands/continue"),
};
