// `continue --in claude,codex`: starts each host in turn on one thread, the next when the last meets its usage limit.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { HOST_TITLES, HOSTS, type Conversation, type Host } from "../base/conversation";
import { Failure, orElse } from "../base/failure";
import type { Briefing } from "../base/results";
import { isoSeconds, MINUTE } from "../base/time";
import type { World } from "../base/world";
import type { TranscriptTail } from "../hosts/event";
import { ADAPTERS, commandName } from "../hosts/list";
import { OUR_VOICE } from "../hosts/payload";
import { findTranscripts, readTranscript } from "../hosts/transcripts";
import { appendToJournal, nextOrder, readJournal, readJournals } from "../store/journal";
import { keepsOf } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { openWorkspace, type Workspace } from "../store/workspace";
import { isTerminal, remark, STDIN } from "../system/process";
import { exitStatus, findProgram, startProgram } from "../system/programs";
import { endInTerminal, saveTerminal, wasTypedIn } from "../system/terminal";
import { turnsOf } from "../work/turns";

/** Takes work up for a host: that of a conversation, or else what the user asked for. */
type TakeUp = (host: Host, of?: Conversation) => Promise<Briefing>;

interface Limit extends Conversation {
  resetsAt?: number;
  /** It is the conversation that the host began with. */
  isFirst?: boolean;
}

/** A conversation that may be the host's, and how its last turn ended. */
interface Watched extends Conversation {
  modifiedAt: number;
  tail: () => TranscriptTail;
  endedAt: () => number;
}

const POLL_MS = 1000;
/** A turn that has been silent for longer may have been killed, and be resumed here. */
const BUSY_MS = 5 * MINUTE;
const RESUMES = /^(?:-[crs]|--continue|(?:--)?resume|--session)\b/;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** The hosts that leave no sign of a limit while they run, and when. */
const UNSEEN: Partial<Record<Host, string>> = { gemini: "", cursor: "", opencode: " without `majordomus setup`" };

/** Returns the exit status of the host that ended it. `own` are the user's arguments for the first. */
export async function relay(world: World, hosts: readonly Host[], own: string[], takeUp: TakeUp): Promise<number> {
  // Now, while the user is still at the keyboard.
  for (const host of hosts) programOf(world, host);
  for (const host of hosts.slice(0, -1).filter((each) => each in UNSEEN))
    world.warn(`${HOST_TITLES[host]} may not show its limit${UNSEEN[host] ?? ""}; then close it and run this again`);
  const limits: Limit[] = [];
  let work: Briefing | undefined;
  for (const [index, host] of hosts.entries()) {
    const taken = await takeUp(host, limits.at(-1));
    // A conversation that left nothing to go on with has not changed what the work is.
    if (taken.id !== null) work = taken;
    if (!work) remark(`there is no work here to continue, so ${HOST_TITLES[host]} starts with no prompt`);
    const workspace = openWorkspace(world);
    const { store, checkout } = workspace;
    const order = nextOrder(store, world.now());
    const given = index === 0 ? own : [];
    const args = work?.id ? ADAPTERS[host].chatArguments(firstPrompt(world, work.id), given) : given;
    const watch = hosts.length > 1 ? watchForLimit(workspace, host, args) : () => undefined;
    const end = await runHost(world, host, args, watch);
    if (typeof end === "number") return end;

    limits.push(end);
    // A host may meet its limit before it has run `continue`. Its turns belong to the thread all the same.
    if (end.isFirst && work?.thread && keepsOf(workspace).hooks) {
      const joined = { kind: "joined", order, thread: work.thread, branch: checkout.branch } as const;
      appendToJournal(store, readJournal(store, { host, id: end.id }, ""), world.now(), [joined]);
    }
    const next = hosts[index + 1];
    remark(`${HOST_TITLES[host]} met its usage limit${next ? `; going on in ${HOST_TITLES[next]}` : ""}`);
  }
  limits.sort((one, other) => (one.resetsAt ?? Infinity) - (other.resetsAt ?? Infinity));
  const { host, resetsAt } = limits[0] as Limit;
  const minutes = Math.max(0, Math.ceil(((resetsAt ?? 0) - Date.now()) / MINUTE));
  const when = resetsAt
    ? `${HOST_TITLES[host]}'s resets first, at ${isoSeconds(resetsAt)} (in ${Math.floor(minutes / 60)} h ${minutes % 60} min)`
    : "none said when it resets";
  const hint = `then run \`majordomus continue --in ${host}\``;
  throw new Failure("usage_limit", `every host has met its usage limit; ${when}`, { hint });
}

function programOf({ env }: World, host: Host): string {
  const find = (each: Host): string | undefined =>
    ADAPTERS[each].programs.map((name) => findProgram(name, env)).find(Boolean);
  const program = find(host);
  if (program !== undefined) return program;
  const others = HOSTS.filter(find);
  const names = ADAPTERS[host].programs.join(" or ");
  throw new Failure("not_found", `${HOST_TITLES[host]} is not installed: there is no ${names} on PATH`, {
    hint: others.length > 0 ? `install it, or name one that is: ${others.join(", ")}` : "install it, and try again",
  });
}

/** Only the ID, as anyone on the machine can read arguments. The environment would not reach Codex's running daemon. */
function firstPrompt({ env }: World, id: string): string {
  return `${OUR_VOICE}run \`${commandName(env)} continue ${suffixOfId(id)}\`, and carry on with the work that it describes.`;
}

/** Runs the host until it exits, and returns its status; or until `watch` sees a limit, and ends it. */
async function runHost(
  world: World,
  host: Host,
  args: string[],
  watch: () => Limit | undefined,
): Promise<number | Limit> {
  // Started from another agent's shell, it would pass for that one.
  const outer = Object.values(ADAPTERS).flatMap((each) => [...each.markers, each.conversationVariable]);
  const inner = Object.entries(world.env).filter(([name]) => !outer.includes(name));
  const env = { ...Object.fromEntries(inner), PWD: world.cwd };
  const restoreTerminal = saveTerminal(world.env);
  const child = startProgram(programOf(world, host), args, { cwd: world.cwd, env, stdio: "inherit" });
  const exited = once(child, "exit") as Promise<[number | null, NodeJS.Signals | null]>;

  const received = new Set<NodeJS.Signals>();
  const onSignal = (signal: NodeJS.Signals): void => {
    received.add(signal);
    // The terminal gives Ctrl-C to the host as well, which decides what it means.
    if (signal !== "SIGINT") child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    let limit: Limit | undefined;
    while (!limit && !(await Promise.race([exited, sleep(POLL_MS, false, { ref: false })]))) {
      // It has outlived that Ctrl-C.
      received.delete("SIGINT");
      // Whatever goes wrong in watching must not take the relay away from under a running host.
      limit = orElse(undefined, watch);
    }
    if (limit) await endInTerminal(child, world.env);
    const [code, signal] = await exited;
    if (limit ?? signal ?? received.has("SIGTERM")) restoreTerminal();
    const [stoppedBy] = received;
    if (limit) return stoppedBy ? exitStatus({ status: null, signal: stoppedBy }) : limit;
    const status = exitStatus({ status: code, signal });
    // With no terminal, as under `claude -p`, a host exits at its limit by itself.
    return (!stoppedBy && status > 0 && status < 128 && orElse(undefined, watch)) || status;
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

/**
 * Returns the function that tells whether the host, which is about to start, has met its limit. No host says which
 * conversation a process holds, and the same host may be at work in another terminal. So its own is the first new one,
 * and after that one which is taken up while it rests and somebody types here, as `/clear` and `/resume` need.
 */
function watchForLimit(workspace: Workspace, host: Host, args: string[]): () => Limit | undefined {
  const began = Date.now();
  const before = conversationsOf(workspace, host, 0);
  const seenAt = new Map(before.map(({ id, modifiedAt }) => [id, modifiedAt]));
  const busy = before.filter(({ modifiedAt, tail }) => began - modifiedAt < BUSY_MS && !tail().ending);
  const isOwn = new Map(busy.map(({ id }) => [id, false]));
  let current: Watched | undefined;
  const isTakenUp = (id: string): boolean => {
    if (current && !current.tail().ending) return false;
    if (seenAt.has(id)) return wasTypedIn(began) || (!current && args.some((word) => RESUMES.test(word)));
    return wasTypedIn(0) || (!current && (args.length > 0 || !isTerminal(STDIN)));
  };
  let isFirst = true;
  return () => {
    // A file's time may lag behind the clock.
    for (const each of conversationsOf(workspace, host, began - 2000).reverse()) {
      const { id, modifiedAt } = each;
      if (seenAt.get(id) === modifiedAt) continue;
      if (!isOwn.has(id)) isOwn.set(id, isTakenUp(id));
      if (!isOwn.get(id)) continue;
      isFirst &&= current ? current.id === id : !seenAt.has(id);
      seenAt.set(id, modifiedAt);
      current = each;
      const { ending, limitResetsAt: resetsAt } = each.tail();
      // A conversation that was resumed still ends with yesterday's limit.
      if (ending === "limit" && each.endedAt() >= began) return { host, id, resetsAt, isFirst };
    }
    return undefined;
  };
}

/** Newest first. From the host's transcripts; for one whose transcript cannot be followed, from its hooks. */
function conversationsOf({ world, store }: Workspace, host: Host, since: number): Watched[] {
  const { readTranscriptTail } = ADAPTERS[host];
  if (readTranscriptTail) {
    return findTranscripts(store.root, world.env, [host], since).map((file) => ({
      ...file,
      tail: () => readTranscriptTail(file.path),
      endedAt: () => readTranscript(file, world.env).turns.at(-1)?.endedAt ?? 0,
    }));
  }
  return readJournals(store, { prefix: `${host}-`, since }).flatMap((journal) => {
    const last = turnsOf(journal).at(-1);
    if (!journal.conversation || last?.worktree !== store.root) return [];
    return { ...journal.conversation, modifiedAt: last.heardAt, tail: () => last, endedAt: () => last.heardAt };
  });
}
