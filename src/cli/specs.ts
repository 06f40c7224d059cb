// Every command, described once. Parsing, help, completion and the reference page are all made from this.
import { HOOK_EVENTS, HOSTS } from "../base/conversation";
import type { CommandSpec, FlagSpec } from "../commands/command";

const handover: CommandSpec = {
  name: "handover",
  summary: "store a note, or get the right one back",
  examples: [
    "printf '# Objective\\nfix it\\n# Current State\\nhalf done\\n# Next Action\\nfinish it\\n' | majordomus handover",
    'majordomus handover --file note.md --verify "npm test"',
    'majordomus handover --file HANDOFF.md --heading "Next Action=Tomorrow" --section "Objective=Ship the importer"',
    "majordomus handover --resolve",
  ],
  usage: [
    "[--thread ID | --new] [--close | --no-task] [--file FILE | --edit] [--verify COMMAND]",
    "[--file FILE] [--heading NAME=HEADING]... [--section NAME=TEXT]...",
    "--refile ID (--thread ID | --new)",
    "--dry-run [--file FILE]",
    "--template",
    "--resolve [--path] [--task ID] [--newest] [--branch BRANCH | --thread ID]",
    "--list [--branch BRANCH] [--limit N]",
  ],
  details:
    "The note is Markdown with text under each required heading: Objective, Current State and Next Action, unless the " +
    "policy names others. Storing it prints the record's path and nothing else.",
  flags: [
    { name: "file", value: "FILE", about: "read the note from FILE instead of stdin" },
    { name: "edit", about: "write the note in $VISUAL or $EDITOR" },
    {
      name: "section",
      value: "NAME=TEXT",
      repeatable: true,
      about: "add a section; without --file, stdin is not read",
    },
    { name: "heading", value: "NAME=HEADING", repeatable: true, about: "take the note's HEADING for the section NAME" },
    { name: "thread", value: "ID", about: "the thread of ID, whatever the rules would pick" },
    { name: "new", about: "begin a new thread: this is other work than any that is open" },
    { name: "refile", value: "ID", about: "move the note ID, with its turns and lasting items, to another thread" },
    { name: "close", about: "also end the active task, as handed over" },
    { name: "no-task", about: "leave the active task out" },
    { name: "verify", value: "COMMAND", about: "run COMMAND first, and store how it ended" },
    { name: "dry-run", about: "check the note and write nothing" },
    { name: "template", about: "print a blank note" },
    { name: "resolve", about: "print this branch's note, and what has changed since" },
    { name: "path", about: "print only the record's path" },
    { name: "task", value: "ID", about: "only records of this task" },
    { name: "newest", about: "take the branch's newest record, even over this worktree's own" },
    { name: "list", about: "list the repository's records, newest first" },
    { name: "branch", value: "BRANCH", about: "this branch instead of the one that is out" },
    { name: "limit", value: "N", about: "at most N records" },
  ],
  exclusive: [
    ["file", "edit"],
    ["section", "edit"],
    ["heading", "edit"],
    ["refile", "file", "edit"],
    ["refile", "section"],
    ["refile", "heading"],
    ["close", "no-task"],
    ["thread", "new"],
    ["thread", "branch"],
    ["thread", "task"],
  ],
  takes: ["file", "edit", "section", "heading", "thread", "new", "refile", "close", "no-task", "verify"],
  load: () => import("../commands/handover"),
  modes: [
    { flag: "dry-run", takes: ["file", "section", "heading"], load: () => import("../commands/note-input") },
    { flag: "template", takes: [], load: () => import("../commands/note-input") },
    {
      flag: "resolve",
      takes: ["path", "task", "newest", "branch", "thread"],
      load: () => import("../commands/resolve"),
    },
    { flag: "list", takes: ["branch", "limit"], load: () => import("../commands/list") },
  ],
};

const briefing: CommandSpec = {
  name: "briefing",
  summary: "print what the next worker should know, within a size budget",
  examples: ["majordomus briefing", "majordomus briefing --budget 2000"],
  usage: ["[--budget BYTES] [--branch BRANCH | --thread ID]"],
  flags: [
    { name: "budget", value: "BYTES", about: "at most this many bytes: 300 or more, 9000 by default" },
    { name: "branch", value: "BRANCH", about: "this branch instead of the one that is out" },
    { name: "thread", value: "ID", about: "the thread of ID" },
  ],
  exclusive: [["branch", "thread"]],
  load: () => import("../commands/briefing"),
};

const continueSpec: CommandSpec = {
  name: "continue",
  summary: "take up a piece of work: print its notes and conversation, and make it yours",
  examples: ["majordomus continue", "majordomus continue c0ffee12", "majordomus continue --in claude,codex"],
  usage: [
    "[ID | --from HOST] [--budget BYTES]",
    "--checkout [ID]",
    "[ID | --from HOST] --in HOST[,HOST...] [-- ARGUMENT...]",
  ],
  details:
    "With no ID it takes the newest open thread here, else the newest conversation that a person held. It needs no " +
    "set-up, since it reads the hosts' own transcripts. At a terminal it asks when there are several. " +
    "With --checkout and no ID it takes the newest open thread of any branch; if anything would be lost it changes " +
    "nothing and exits 15. " +
    "With --in it starts the first host, and each next one when that meets its usage limit. " +
    "It exits with the host's status, or 15 when all are at their limit. Arguments after -- are the first host's.",
  operands: { name: "ID", least: 0, most: 1 },
  flags: [
    { name: "in", value: "HOST", about: "start this agent here, on that work", choices: HOSTS, isList: true },
    {
      name: "from",
      value: "HOST",
      about: "only a conversation of this host",
      choices: HOSTS,
    },
    { name: "checkout", about: "first receive, switch to the thread's branch or make it, and restore its files" },
    { name: "budget", value: "BYTES", about: "at most this many bytes: 300 or more, 16000 by default" },
  ],
  passesOn: true,
  exclusive: [
    ["in", "json"],
    ["from", "checkout"],
  ],
  load: () => import("../commands/continue"),
};

const restore: CommandSpec = {
  name: "restore",
  summary: "bring back the uncommitted files of a note or of an agent's turn",
  examples: ["majordomus restore", "majordomus restore --list", "majordomus restore c0ffee12 src/a.ts --dry-run"],
  usage: ["[ID [PATH...] | --thread ID] [--dry-run]", "--list"],
  details:
    "With no ID it takes the newest snapshot of the branch's last thread that changed files, and never an older one. " +
    "It merges onto a base that has moved, and stages nothing. It fast-forwards the snapshot's own branch when that " +
    "lacks its commits; onto commits that were dropped here, only with an ID. " +
    "If any file would conflict or lose a local change, it changes none and exits 15. " +
    "A file named as PATH that cannot be merged comes back as it lay.",
  operands: { name: "ID", least: 0, most: Infinity },
  flags: [
    { name: "thread", value: "ID", about: "the newest snapshot of the thread of ID" },
    { name: "list", about: "list the snapshots that hold something which the worktree lacks" },
    { name: "dry-run", about: "say what would change, and change nothing" },
  ],
  exclusive: [
    ["list", "thread"],
    ["list", "dry-run"],
  ],
  load: () => import("../commands/restore"),
};

const start: CommandSpec = {
  name: "start",
  summary: "begin a task in this worktree (optional)",
  examples: ['majordomus start "fix the OAuth callback" --scope lib/auth --profile debugging'],
  usage: ['"TASK" [--scope A,B] [--profile PROFILE] [--owner NAME]'],
  details: "Notes are attached to the task until `handover --close` or `done` ends it.",
  operands: { name: "TASK", least: 1, most: 1 },
  flags: [
    {
      name: "scope",
      value: "A,B",
      repeatable: true,
      about: "the paths that the work touches, from the worktree's root",
    },
    { name: "profile", value: "PROFILE", about: "the kind of work; the policy has the default" },
    { name: "owner", value: "NAME", about: "who does it; your login name by default" },
  ],
  load: () => import("../commands/start"),
};

const done: CommandSpec = {
  name: "done",
  summary: "say that the work is finished",
  examples: ['majordomus done "merged and released"', "majordomus done c0ffee12", "majordomus done --branch fix/login"],
  usage: ['[ID | --thread ID] ["MESSAGE"]', '(--all | --branch BRANCH) ["MESSAGE"]'],
  details:
    "Stores a closing record, so that the thread is no longer offered as open. From a conversation that has a note " +
    "or a change it ends that one's own thread. From anyone else it ends the only open one here; with several it " +
    "lists them and exits 15. Eight or more hex digits are an ID. It ends the active task when nothing stays open; " +
    "with --branch, only if the task was started on that branch or wrote its note.",
  operands: { name: "MESSAGE", least: 0, most: 2 },
  flags: [
    { name: "all", about: "all of this branch's threads" },
    { name: "branch", value: "BRANCH", about: "all of another branch's, even a deleted one's" },
    { name: "thread", value: "ID", about: "only the thread of ID" },
  ],
  exclusive: [["all", "branch", "thread"]],
  load: () => import("../commands/done"),
};

const history: CommandSpec = {
  name: "history",
  summary: "read this worktree's ledger of events",
  examples: ["majordomus history --since 2h", "majordomus history --event task.handed_over --limit 5"],
  usage: ["[--task ID] [--event EVENT] [--since WHEN] [--limit N]"],
  details: "Prints the newest events that match, oldest first.",
  flags: [
    { name: "task", value: "ID", about: "only events of this task" },
    { name: "event", value: "EVENT", about: "only task.started, task.handed_over or task.finished, say" },
    { name: "since", value: "WHEN", about: "only since a span ago (30m, 2h, 7d, 4w) or an ISO time" },
    { name: "limit", value: "N", about: "at most N events; 20 by default" },
  ],
  load: () => import("../commands/history"),
};

const show: CommandSpec = {
  name: "show",
  summary: "print one record, of any branch",
  examples: [
    "majordomus show c0ffee12",
    "majordomus show c0ffee12 --diff",
    "majordomus show c0ffee12 --note | majordomus handover",
  ],
  usage: ["ID [--diff | --note]"],
  details: "An ID is a record's file name without .md, a unique prefix of its random suffix, or its path.",
  operands: { name: "ID", least: 1, most: 1 },
  flags: [
    { name: "diff", about: "print how the note differs from the one before it" },
    { name: "note", about: "print the note alone, exactly as stored" },
  ],
  exclusive: [["diff", "note"]],
  load: () => import("../commands/show"),
};

const search: CommandSpec = {
  name: "search",
  summary: "find a text in the notes and conversations of every branch",
  examples: [
    'majordomus search "rate limit"',
    'majordomus search oauth --section "Next Action" --since 4w',
    "majordomus search -- --force",
  ],
  usage: ["TEXT [--branch BRANCH] [--section NAME] [--since WHEN] [--limit N]"],
  details:
    "TEXT is literal, and matches without regard to case or Unicode form. Each hit is one line of a note or a " +
    "turn, with its ID, branch and age, newest first.",
  operands: { name: "TEXT", least: 1, most: 1 },
  flags: [
    { name: "branch", value: "BRANCH", about: "only this branch's records" },
    { name: "section", value: "NAME", about: "only notes, under this heading" },
    { name: "since", value: "WHEN", about: "only since a span ago (30m, 2h, 7d, 4w) or an ISO time" },
    { name: "limit", value: "N", about: "at most N hits; 50 by default" },
  ],
  load: () => import("../commands/search"),
};

const log: CommandSpec = {
  name: "log",
  summary: "tell a thread's story, or list the notes about a path",
  examples: ["majordomus log", "majordomus log c0ffee12 --turn 3", "majordomus log src/auth/login.ts"],
  usage: ["[ID | --thread ID] [--turn N]", "PATH [--thread ID]"],
  details:
    "It lists a thread's notes and turns, newest first, and then its lasting items. With PATH, " +
    "a file or a folder, it lists the notes of any thread that changed or name it.",
  operands: { name: "PATH", least: 0, most: 1 },
  flags: [
    { name: "thread", value: "ID", about: "the thread of ID, not the one that `continue` would take" },
    { name: "turn", value: "N", about: "print that turn whole" },
  ],
  load: () => import("../commands/log"),
};

const board: CommandSpec = {
  name: "board",
  summary: "show where each open piece of work stands, across all worktrees",
  examples: ["majordomus board", "majordomus board --open", "majordomus board --html ~/board.html"],
  usage: ["[--all]", "--open [--all]", "--html FILE [--all]"],
  details:
    "One row for each open thread, a teammate's too, and for each task with no note. It says what to do next, and " +
    "gives the command. A ! marks missing work, a cut-off, a failed --verify, an overlap with other work, and what is " +
    "stale. The page holds the newest notes and turns that fit 20 MB. Notes are not masked, so only you can read its file.",
  flags: [
    { name: "all", about: "also list the threads that are not open; on the page, every note and turn" },
    { name: "open", about: "write the page to a private file, and open it in $BROWSER or the default one" },
    { name: "html", value: "FILE", about: "write a timeline of all threads as one self-contained page" },
  ],
  modes: [
    { flag: "html", takes: ["all"], load: () => import("../commands/board-page") },
    { flag: "open", takes: ["all"], load: () => import("../commands/board-page") },
  ],
  takes: ["all"],
  load: () => import("../commands/board"),
};

const setup: CommandSpec = {
  name: "setup",
  summary: "connect coding agents: install the hooks, the MCP server and a skill",
  examples: [
    "majordomus setup",
    "majordomus setup claude codex --user",
    "majordomus setup claude --local",
    "majordomus setup --instructions",
    "majordomus setup --remove --dry-run",
  ],
  usage: ["[HOST...] [--user | --local] [--remove] [--dry-run]", "[HOST...] --instructions [--remove] [--dry-run]"],
  details:
    `A HOST is one of ${HOSTS.join(", ")}. With none, the hosts found in the project or on PATH are set up. ` +
    "Every other setting is kept, and no permission or trust is granted. Run it again after an upgrade. " +
    "`git config majordomus.hooks false` turns the hooks off in one repository.",
  operands: { name: "HOST", least: 0, most: Infinity, choices: HOSTS },
  flags: [
    { name: "user", about: "change your own configuration, which every repository and worktree reads" },
    { name: "local", about: "only for you and only here, with nothing to commit" },
    { name: "instructions", about: "for any other agent: a short block in AGENTS.md, and the skill" },
    { name: "remove", about: "take out what setup put in; with no HOST, all of it" },
    { name: "dry-run", about: "show the change, and write nothing" },
  ],
  exclusive: [
    ["user", "instructions"],
    ["user", "local"],
    ["local", "instructions"],
  ],
  load: () => import("../commands/setup"),
};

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

const mcp: CommandSpec = {
  name: "mcp",
  summary: "serve the handover tools to a coding agent, over MCP on stdin and stdout",
  examples: ["claude mcp add majordomus -- majordomus mcp", "majordomus mcp --repo ~/shop"],
  usage: [""],
  details:
    "The agent's host starts it; `majordomus setup` writes that configuration. It serves the repository that it is " +
    "started in, and ends when stdin does.",
  flags: [],
  load: () => import("../mcp/server"),
};

const allowSecrets: FlagSpec = { name: "allow-secrets", about: "let records go although they seem to hold a secret" };

const sync: CommandSpec = {
  name: "sync",
  summary: "exchange your records with your other machines through a git remote",
  examples: [
    "majordomus sync",
    "majordomus sync --code --chat",
    "majordomus sync --auto on",
    "majordomus sync backup --dry-run",
    "majordomus sync --team",
    "majordomus sync --from teammate@example.com",
  ],
  usage: [
    "[REMOTE] [--code [--chat]] [--as-branch] [--yes] [--allow-secrets] [--dry-run]",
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
    { name: "chat", about: "with --code: also send what was said in those threads; --dry-run shows the text" },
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
  load: () => import("../commands/sync"),
};

const exportSpec: CommandSpec = {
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
  load: () => import("../commands/export"),
};

const importSpec: CommandSpec = {
  name: "import",
  summary: "take in an export file or a single record",
  examples: ["majordomus import handover.json", "majordomus export --repo ../shop --output - | majordomus import -"],
  usage: ["FILE"],
  details: "FILE may be - for stdin. Records go into the vault; no file of the project changes.",
  operands: { name: "FILE", least: 1, most: 1 },
  flags: [],
  load: () => import("../commands/import"),
};

const init: CommandSpec = {
  name: "init",
  summary: "write the default policy, to edit and commit (optional)",
  examples: ["majordomus init"],
  usage: [""],
  flags: [],
  load: () => import("../commands/init"),
};

const doctor: CommandSpec = {
  name: "doctor",
  summary: "check the store and the vault, and say where all data lies",
  examples: ["majordomus doctor", "majordomus doctor --fix"],
  usage: ["[--fix]"],
  details: "Exits 10 while a fault remains. --fix never deletes a record or touches git's index.",
  flags: [{ name: "fix", about: "mend what is safe to mend" }],
  load: () => import("../commands/doctor"),
};

const forget: CommandSpec = {
  name: "forget",
  summary: "remove a record for good, from every worktree and the vault",
  examples: ["majordomus forget c0ffee12", "majordomus forget c0ffee12 0b7d11aa --yes"],
  usage: ["ID... [--yes]", "--unrecorded [--yes]"],
  details:
    "The turns of its thread go with it, and their transcripts are no longer read. The ID of a turn removes those alone.",
  operands: { name: "ID", least: 0, most: Infinity },
  flags: [
    { name: "unrecorded", about: "remove every turn with its snapshots, and read no transcript up to now" },
    { name: "yes", about: "do not ask first; needed when stdin is not a terminal" },
  ],
  load: () => import("../commands/forget"),
};

const LISTS = ["ids", "threads", "branches"];

const completion: CommandSpec = {
  name: "completion",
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
  operands: { name: "SHELL", least: 1, most: 1, choices: ["bash", "zsh", "fish", ...LISTS] },
  flags: [],
  load: ([what = ""]) => (LISTS.includes(what) ? import("./complete") : import("./completion")),
};

const complete: CommandSpec = {
  name: "complete",
  summary: "print what may be typed next; the scripts of `completion` call it",
  examples: ["majordomus complete -- handover --res"],
  usage: ["-- WORD..."],
  details:
    "The last WORD is the one being typed. The first line is files, folders or words; each further one is a word, " +
    "a tab and what it is.",
  flags: [],
  passesOn: true,
  load: () => import("./complete"),
};

/** In the order of the help. */
export const COMMANDS: readonly CommandSpec[] = [
  [handover, briefing, continueSpec, start, done, restore],
  [board, log, show, search, history],
  [setup, hook, mcp],
  [sync, exportSpec, importSpec],
  [init, doctor, forget, completion, complete],
].flat();
