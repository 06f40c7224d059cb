import type { CommandSpec, FlagSpec } from "../../commands/command";

const allowSecrets: FlagSpec = { name: "allow-secrets", about: "let records go although they seem to hold a secret" };

export const sync: CommandSpec = {
  name: "sync",
  summary: "exchange your records with your other machines through a git remote",
  examples: [
    "majordomus sync",
    "majordomus sync --code",
    "majordomus sync --auto on",
    "majordomus sync backup --dry-run",
    "majordomus sync --team",
    "majordomus sync --from teammate@example.com",
  ],
  usage: [
    "[REMOTE] [--code] [--as-branch] [--yes] [--allow-secrets] [--dry-run]",
    "[REMOTE] --auto on|off [--as-branch] [--yes]",
    "[REMOTE] --team [--dry-run]",
    "[REMOTE] --from EMAIL [--dry-run]",
  ],
  details:
    "REMOTE is a name, URL or path; by default remote.pushDefault, origin, or the only remote. " +
    "Your identity is git's user.email. If your machines have different addresses, give them " +
    "one with `git config majordomus.identity ADDRESS`. Where a server refuses our committer, which names " +
    "nobody, set `git config majordomus.commitAsSelf true`. No branch, tag or file of the project is touched.",
  operands: { name: "REMOTE", least: 0, most: 1 },
  flags: [
    {
      name: "code",
      about: "also send each open thread's newest snapshot and unpushed commits; any sync receives them",
    },
    {
      name: "auto",
      value: "MODE",
      choices: ["on", "off"],
      about: "on: in this clone, send after each note and receive at an agent's start, in the background",
    },
    {
      name: "as-branch",
      about: "for a remote that takes only branches; every clone fetches it, and it may start CI; it is remembered",
    },
    { name: "team", about: "take every teammate's records, to read; send nothing" },
    { name: "from", value: "EMAIL", about: "take a teammate's records, to read; send nothing" },
    {
      name: "yes",
      about: "agree to a first push, or to making a deleted ref anew; needed when stdin is not a terminal",
    },
    allowSecrets,
    { name: "dry-run", about: "say what would be sent and received, and change nothing" },
  ],
  exclusive: [
    ["from", "team", "yes"],
    ["from", "team", "as-branch"],
    ["from", "team", "auto", "allow-secrets"],
    ["from", "team", "auto", "code"],
    ["auto", "dry-run"],
  ],
  load: () => import("../../commands/sync"),
};

export const exportSpec: CommandSpec = {
  name: "export",
  summary: "write records to one file, to carry to another checkout",
  examples: [
    "majordomus export --output handover.json",
    "majordomus export c0ffee12 0b7d11aa --output -",
    "majordomus export --all --output backup.json",
  ],
  usage: ["[ID...] --output FILE [--allow-secrets]", "--all --output FILE [--allow-secrets]"],
  details:
    "With no ID it takes the newest record of the thread that this branch's briefing leads with. It replaces an earlier export, but no other file. " +
    "What one file cannot hold goes on in FILE-2, FILE-3 and so on, with the number before the extension; import each.",
  operands: { name: "ID", least: 0, most: Infinity },
  flags: [
    { name: "output", value: "FILE", about: "the file to write, or - for stdout" },
    { name: "all", about: "every record but your teammates', for a backup" },
    allowSecrets,
  ],
  load: () => import("../../commands/export"),
};

export const importSpec: CommandSpec = {
  name: "import",
  summary: "take in an export file or a single record",
  examples: ["majordomus import handover.json", "majordomus export --repo ../shop --output - | majordomus import -"],
  usage: ["FILE"],
  details: "FILE may be - for stdin. Records go into the vault; no file of the project changes.",
  operands: { name: "FILE", least: 1, most: 1 },
  flags: [],
  load: () => import("../../commands/import"),
};
