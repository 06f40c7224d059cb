// Every command, described once. Parsing, help, completion and the reference page are all made from this.
import { HOOK_EVENTS, HOSTS } from "../base/conversation";
import type { Command } from "../commands/command";

export interface CommandSpec {
  summary: string;
  /** Each follows the command's name, unless it has `majordomus` in it. */
  examples: string[];
  /** What may follow the command's name. Flags go together only as one of these forms shows them. */
  usage?: string[];
  details?: string;
  operands?: { name: string; least: number; most: number };
  /** What each is for, by how it is written: `--limit N` takes a value. */
  flags?: Record<string, string>;
  /** What runs in place of `load` when that flag is given. */
  modes?: Record<string, () => Promise<Command>>;
  /** The two commands of completion read this table, so `main.ts` loads them. */
  load?: () => Promise<Command>;
}

export const COMMON_FLAGS = {
  "--repo PATH": "work on the worktree that holds PATH",
  "--json": "print one JSON document",
  "--help": "show help; also -h",
};
export const VERSION_FLAG = { "--version": "print the version" };

/** The values that are one of a few words, by the name that the help gives them. */
export const CHOICES: Partial<Record<string, readonly string[]>> = {
  HOST: HOSTS,
  EVENT: HOOK_EVENTS,
  MODE: ["on", "off"],
  SHELL: ["bash", "zsh", "fish", "ids", "threads", "branches"],
};

/** In the order of the help. */
export const COMMANDS: Record<string, CommandSpec> = {
  handover: {
    summary: "store a note, or get the right one back",
    examples: [
      "printf '# Objective\\nfix it\\n# Current State\\nhalf done\\n# Next Action\\nfinish it\\n' | majordomus handover",
      '--file note.md --verify "npm test"',
      '--file HANDOFF.md --heading "Next Action=Tomorrow" --section "Objective=Ship the importer"',
      "--resolve",
    ],
    usage: [
      "[--file FILE | --edit] [--thread ID | --new] [--close | --no-task] [--verify COMMAND]",
      "[--file FILE] [--heading NAME=HEADING]... [--section NAME=TEXT]... [--thread ID | --new] [--close | --no-task] [--verify COMMAND]",
      "--refile ID (--thread ID | --new) [--close | --no-task] [--verify COMMAND]",
      "--dry-run [--file FILE] [--heading NAME=HEADING]... [--section NAME=TEXT]...",
      "--template",
      "--resolve [--path] [--newest] [[--branch BRANCH] [--task ID] | --thread ID]",
      "--list [--branch BRANCH] [--limit N]",
    ],
    details:
      "The note is Markdown with text under each required heading: Objective, Current State and Next Action, unless the " +
      "policy names others. Storing it prints the record's path and nothing else.",
    flags: {
      "--file FILE": "read the note from FILE instead of stdin",
      "--edit": "write the note in $VISUAL or $EDITOR",
      "--section NAME=TEXT": "add a section; without --file, stdin is not read",
      "--heading NAME=HEADING": "take the note's HEADING for the section NAME",
      "--thread ID": "the thread of ID, whatever the rules would pick",
      "--new": "begin a new thread: this is other work than any that is open",
      "--refile ID": "move the note ID, with its turns and lasting items, to another thread",
      "--close": "also end the active task, as handed over",
      "--no-task": "leave the active task out",
      "--verify COMMAND": "run COMMAND first, and store how it ended",
      "--dry-run": "check the note and write nothing",
      "--template": "print a blank note",
      "--resolve": "print this branch's note, and what has changed since",
      "--path": "print only the record's path",
      "--task ID": "only records of this task",
      "--newest": "take the branch's newest record, even over this worktree's own",
      "--list": "list the repository's records, newest first",
      "--branch BRANCH": "this branch instead of the one that is out",
      "--limit N": "at most N records",
    },
    modes: {
      "dry-run": () => import("../commands/note-input"),
      template: () => import("../commands/note-input"),
      resolve: () => import("../commands/resolve"),
      list: () => import("../commands/list"),
    },
    load: () => import("../commands/handover"),
  },
  briefing: {
    summary: "print what the next worker should know, within a size budget",
    examples: ["", "--budget 2000"],
    usage: ["[--budget BYTES] [--branch BRANCH | --thread ID]"],
    flags: {
      "--budget BYTES": "at most this many bytes: 300 or more, 9000 by default",
      "--branch BRANCH": "this branch instead of the one that is out",
      "--thread ID": "the thread of ID",
    },
    load: () => import("../commands/briefing"),
  },
  continue: {
    summary: "take up a piece of work: print its notes and conversation, and make it yours",
    examples: ["", "c0ffee12", "--in claude,codex"],
    usage: [
      "[ID] [--from HOST | --checkout] [--budget BYTES] [--json]",
      "[ID] [--from HOST | --checkout] [--budget BYTES] --in HOST[,HOST...] [-- ARGUMENT...]",
    ],
    details:
      "With no ID it takes the newest open thread here, else the newest conversation that a person held; at a " +
      "terminal it asks. It needs no set-up. --checkout looks on every branch, and exits 15 rather than lose " +
      "anything. --in starts each next host at the last one's usage limit, and exits with its status, or 15 when none " +
      "is left. Arguments after -- are the first host's.",
    operands: { name: "ID", least: 0, most: 1 },
    flags: {
      "--in HOST": "start this agent here, on that work",
      "--from HOST": "only a conversation of this host",
      "--checkout": "first receive, switch to the thread's branch or make it, and restore its files",
      "--budget BYTES": "at most this many bytes: 300 or more, 16000 by default",
    },
    load: () => import("../commands/continue"),
  },
  start: {
    summary: "begin a task in this worktree (optional)",
    examples: ['"fix the OAuth callback" --scope lib/auth --profile debugging'],
    usage: ['"TASK" [--scope A,B]... [--profile PROFILE] [--owner NAME]'],
    details: "Notes are attached to the task until `handover --close` or `done` ends it.",
    operands: { name: "TASK", least: 1, most: 1 },
    flags: {
      "--scope A,B": "the paths that the work touches, from the worktree's root",
      "--profile PROFILE": "the kind of work; the policy has the default",
      "--owner NAME": "who does it; your login name by default",
    },
    load: () => import("../commands/start"),
  },
  done: {
    summary: "say that the work is finished",
    examples: ['"merged and released"', "c0ffee12", "--branch fix/login"],
    usage: ['[ID | --thread ID] ["MESSAGE"]', '(--all | --branch BRANCH) ["MESSAGE"]'],
    details:
      "A conversation that has a note or a change ends its own thread. Anyone else ends the only open one here; with " +
      "several it lists them and exits 15. Eight or more hex digits are an ID. The active task ends when nothing " +
      "stays open; with --branch, only if it was started or wrote its note there.",
    operands: { name: "MESSAGE", least: 0, most: 2 },
    flags: {
      "--all": "all of this branch's threads",
      "--branch BRANCH": "all of another branch's, even a deleted one's",
      "--thread ID": "only the thread of ID",
    },
    load: () => import("../commands/done"),
  },
  restore: {
    summary: "bring back the uncommitted files of a note or of an agent's turn",
    examples: ["", "--list", "c0ffee12 src/a.ts --dry-run"],
    usage: ["[ID [PATH...] | --thread ID] [--dry-run]", "--list"],
    details:
      "With no ID it takes the newest snapshot of the branch's last thread that changed files. It merges onto a base " +
      "that has moved, stages nothing, and fast-forwards a branch that lacks its commits (dropped ones only with an " +
      "ID). If any file would conflict or lose a local change, it changes none and exits 15. A PATH that cannot be " +
      "merged comes back as it lay.",
    operands: { name: "ID", least: 0, most: Infinity },
    flags: {
      "--thread ID": "the newest snapshot of the thread of ID",
      "--list": "list the snapshots that hold something which the worktree lacks",
      "--dry-run": "say what would change, and change nothing",
    },
    load: () => import("../commands/restore"),
  },
  board: {
    summary: "show where each open piece of work stands, across all worktrees",
    examples: ["", "--open", "--html ~/board.html"],
    usage: ["[--open | --html FILE] [--all]"],
    details:
      "Each open thread, and each task with no note, has a row that says what to do next. A ! marks what needs " +
      "attention. The page holds the newest 20 MB of notes and turns, unmasked, so only you can read its file.",
    flags: {
      "--all": "also list the threads that are not open; on the page, every note and turn",
      "--open": "write the page to a private file, and open it in $BROWSER or the default one",
      "--html FILE": "write a timeline of all threads as one self-contained page",
    },
    modes: { html: () => import("../commands/board-page"), open: () => import("../commands/board-page") },
    load: () => import("../commands/board"),
  },
  log: {
    summary: "tell a thread's story, or list the notes about a path",
    examples: ["", "c0ffee12 --turn 3", "src/auth/login.ts"],
    usage: ["[ID | --thread ID] [--turn N]", "PATH [--thread ID]"],
    details:
      "It lists notes and turns, newest first, then lasting items; with PATH, any notes that changed or name it.",
    operands: { name: "PATH", least: 0, most: 1 },
    flags: {
      "--thread ID": "the thread of ID, not the one that `continue` would take",
      "--turn N": "print that turn whole",
    },
    load: () => import("../commands/log"),
  },
  show: {
    summary: "print one record, of any branch",
    examples: ["c0ffee12", "c0ffee12 --diff", "majordomus show c0ffee12 --note | majordomus handover"],
    usage: ["ID [--diff | --note]"],
    details: "An ID is a record's file name without .md, a unique prefix of its random suffix, or its path.",
    operands: { name: "ID", least: 1, most: 1 },
    flags: {
      "--diff": "print how the note differs from the one before it",
      "--note": "print the note alone, exactly as stored",
    },
    load: () => import("../commands/show"),
  },
  search: {
    summary: "find a text in the notes and conversations of every branch",
    examples: ['"rate limit"', 'oauth --section "Next Action" --since 4w', "-- --force"],
    usage: ["TEXT [--branch BRANCH] [--section NAME] [--since WHEN] [--limit N]"],
    details: "TEXT is literal; case and Unicode form do not matter. Each hit is one line, and the newest come first.",
    operands: { name: "TEXT", least: 1, most: 1 },
    flags: {
      "--branch BRANCH": "only this branch's records",
      "--section NAME": "only notes, under this heading",
      "--since WHEN": "only since a span ago (30m, 2h, 7d, 4w) or an ISO time",
      "--limit N": "at most N hits; 50 by default",
    },
    load: () => import("../commands/search"),
  },
  history: {
    summary: "read this worktree's ledger of events",
    examples: ["--since 2h", "--event task.handed_over --limit 5"],
    usage: ["[--task ID] [--event NAME] [--since WHEN] [--limit N]"],
    details: "Prints the newest events that match, oldest first.",
    flags: {
      "--task ID": "only events of this task",
      "--event NAME": "only task.started, task.handed_over or task.finished, say",
      "--since WHEN": "only since a span ago (30m, 2h, 7d, 4w) or an ISO time",
      "--limit N": "at most N events; 20 by default",
    },
    load: () => import("../commands/history"),
  },
  setup: {
    summary: "connect coding agents: install the hooks, the MCP server and a skill",
    examples: ["", "claude codex --user", "claude --local", "--instructions", "--remove --dry-run"],
    usage: ["[HOST...] [--user | --local | --instructions] [--remove] [--dry-run]"],
    details:
      `A HOST is one of ${HOSTS.join(", ")}. With none, the hosts found in the project or on PATH are set up. ` +
      "Every other setting is kept, and no permission or trust is granted. Run it again after an upgrade. " +
      "`git config majordomus.hooks false` turns the hooks off in one repository.",
    operands: { name: "HOST", least: 0, most: Infinity },
    flags: {
      "--user": "change your own configuration, which every repository and worktree reads",
      "--local": "only for you and only here, with nothing to commit",
      "--instructions": "for any other agent: a short block in AGENTS.md, and the skill",
      "--remove": "take out what setup put in; with no HOST, all of it",
      "--dry-run": "show the change, and write nothing",
    },
    load: () => import("../commands/setup"),
  },
  hook: {
    summary: "answer a host's hook; `setup` installs the calls",
    examples: [`echo '{"session_id":"1"}' | majordomus hook start --host claude`],
    usage: ["EVENT --host HOST"],
    details:
      "An EVENT is start, prompt, tool, stop or compact. It reads the host's JSON on stdin, prints only what that " +
      "host accepts, and always exits 0. `majordomus doctor` reports a hook that failed.",
    operands: { name: "EVENT", least: 1, most: 1 },
    flags: { "--host HOST": "the host that calls" },
    load: () => import("../commands/hook"),
  },
  mcp: {
    summary: "serve the handover tools to a coding agent, over MCP on stdin and stdout",
    examples: ["claude mcp add majordomus -- majordomus mcp", "--repo ~/shop"],
    details: "The host starts it, as `setup` arranges. It serves the repository that it starts in until stdin ends.",
    load: () => import("../mcp/server"),
  },
  sync: {
    summary: "exchange your records with your other machines through a git remote",
    examples: ["", "--code --chat", "--auto on", "backup --dry-run", "--team", "--from teammate@example.com"],
    usage: [
      "[REMOTE] [--code [--chat]] [--as-branch] [--yes] [--allow-secrets] [--dry-run]",
      "[REMOTE] --auto on|off [--as-branch] [--yes]",
      "[REMOTE] (--team | --from EMAIL) [--dry-run]",
    ],
    details:
      "REMOTE is a name, URL or path; by default remote.pushDefault, origin, or the only remote. Your identity is " +
      "git's user.email, or the setting majordomus.identity. No branch, tag or file of the project is touched.",
    operands: { name: "REMOTE", least: 0, most: 1 },
    flags: {
      "--code": "also send each open thread's newest snapshot and unpushed commits; any sync receives them",
      "--chat": "with --code: also send what was said in those threads; --dry-run shows the text",
      "--auto MODE": "on: in this clone, send after each note and receive at an agent's start, in the background",
      "--as-branch": "for a remote that takes only branches, from now on; every clone fetches it, and CI may run",
      "--team": "take every teammate's records, to read; send nothing",
      "--from EMAIL": "take a teammate's records, to read; send nothing",
      "--yes": "agree to a first push, or to making a deleted ref anew; needed when stdin is not a terminal",
      "--allow-secrets": "let records go although they seem to hold a secret",
      "--dry-run": "say what would be sent and received, and change nothing",
    },
    load: () => import("../commands/sync"),
  },
  export: {
    summary: "write records to one file, to carry to another checkout",
    examples: ["--output handover.json", "c0ffee12 0b7d11aa --output -", "--all --output backup.json"],
    usage: ["[ID... | --all] --output FILE [--allow-secrets]"],
    details:
      "With no ID it takes the newest record of the thread that the briefing leads with. It replaces only an earlier " +
      "export. What one file cannot hold goes on in FILE-2 and so on; import each.",
    operands: { name: "ID", least: 0, most: Infinity },
    flags: {
      "--output FILE": "the file to write, or - for stdout",
      "--all": "every record but your teammates', for a backup",
      "--allow-secrets": "let records go although they seem to hold a secret",
    },
    load: () => import("../commands/export"),
  },
  import: {
    summary: "take in an export file or a single record",
    examples: ["handover.json", "majordomus export --repo ../shop --output - | majordomus import -"],
    usage: ["FILE"],
    details: "FILE may be - for stdin. Records go into the vault; no file of the project changes.",
    operands: { name: "FILE", least: 1, most: 1 },
    load: () => import("../commands/import"),
  },
  init: {
    summary: "write the default policy, to edit and commit (optional)",
    examples: [""],
    load: () => import("../commands/init"),
  },
  doctor: {
    summary: "check the store and the vault, and say where all data lies",
    examples: ["", "--fix"],
    usage: ["[--fix]"],
    details: "Exits 10 while a fault remains. --fix never deletes a record or touches git's index.",
    flags: { "--fix": "mend what is safe to mend" },
    load: () => import("../commands/doctor"),
  },
  forget: {
    summary: "remove a record for good, from every worktree and the vault",
    examples: ["c0ffee12", "c0ffee12 0b7d11aa --yes"],
    usage: ["(ID... | --unrecorded) [--yes]"],
    details:
      "Its thread's turns go with it, and their transcripts are no longer read. A turn's ID removes those alone.",
    operands: { name: "ID", least: 0, most: Infinity },
    flags: {
      "--unrecorded": "remove every turn with its snapshots, and read no transcript up to now",
      "--yes": "do not ask first; needed when stdin is not a terminal",
    },
    load: () => import("../commands/forget"),
  },
  completion: {
    summary: "print a script that completes commands, flags, ids and branches in your shell",
    examples: [
      `echo 'eval "$(majordomus completion bash)"' >> ~/.bashrc`,
      `echo 'eval "$(majordomus completion zsh)"' >> ~/.zshrc`,
      "echo 'majordomus completion fish | source' >> ~/.config/fish/config.fish",
    ],
    usage: ["bash|zsh|fish", "ids|threads|branches"],
    details:
      "To spare each new shell a run of Node, save the script to a file and source that. " +
      "The second form prints each word with a tab and its Objective.",
    operands: { name: "SHELL", least: 1, most: 1 },
  },
  complete: {
    summary: "print what may be typed next; the scripts of `completion` call it",
    examples: ["-- handover --res"],
    usage: ["-- WORD..."],
    details: "The last WORD is being typed. It prints files, folders or words, then each word, a tab and what it is.",
  },
};
