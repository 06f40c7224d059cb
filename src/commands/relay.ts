// `continue --in claude,codex`: starts each host in turn on one thread, the next when the last meets its usage limit.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { HOST_TITLES, HOSTS, type Conversation, type Host } from "../base/conversation";
import { Failure } from "../base/failure";
import { isoSeconds, MINUTE } from "../base/time";
import type { World } from "../base/world";
import { ADAPTERS, commandName } from "../hosts/list";
import { OUR_VOICE } from "../hosts/payload";
import { findTranscripts, readTranscript } from "../hosts/transcripts";
import { appendToJournal, nextOrder, readJournal, readJournals } from "../store/journal";
import { readKeeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { openWorkspace, type Workspace } from "../store/workspace";
import { isTerminal, remark, STDIN } from "../system/process";
import { exitStatus, findProgram, startProgram } from "../system/programs";
import { endInTerminal, saveTerminal, wasTypedIn } from "../system/terminal";
import { turnsOf } from "../work/turns";

/** Takes work up for a host: that of a conversation, or else what the user asked for. */
type TakeUp = (host: Host, of?: Conversation) => Promise<{ id: string | null; thread: string | null }>;

interface Limit {
  conversation: Conversation;
  resetsAt?: number;
  /** It is the conversation that the host began with. */
  isFirst?: boolean;
}

/** A conversation that may be the host's. */
interface Watched {
  id: string;
  writtenAt: number;
  isInTurn: () => boolean;
  limitSince: (time: number) => Limit | undefined;
}

const POLL_MS = 1000;
/** A turn that has been silent for longer may have been killed, and be resumed here. */
const BUSY_MS = 5 * MINUTE;
const RESUMES = /^(?:-[crs]|--continue|(?:--)?resume|--session)\b/;
/** The hosts that leave no sign of a limit while they run, and when. */
const UNSEEN: Partial<Record<Host, string>> = { gemini: "", cursor: "", opencode: " without `majordomus setup`" };

/** Returns the exit status of the host that ended it. `own` are the user's arguments for the first. */
export async function relay(world: World, hosts: readonly Host[], own: string[], takeUp: TakeUp): Promise<number> {
  // Now, while the user is still at the keyboard.
  for (const host of hosts) programOf(world, host);
  for (const host of hosts.slice(0, -1).filter((each) => each in UNSEEN))
    world.warn(`${HOST_TITLES[host]} may not show its limit${UNSEEN[host] ?? ""}; then close it and run this again`);
  const limits: Limit[] = [];
  let work: Awaited<ReturnType<TakeUp>> | undefined;
  for (const [index, host] of hosts.entries()) {
    const taken = await takeUp(host, limits.at(-1)?.conversation);
    // A conversation that left nothing to go on with has not changed what the work is.
    work = taken.id === null ? (work ?? taken) : taken;
    if (work.id === null) remark(`there is no work here to continue, so ${HOST_TITLES[host]} starts with no prompt`);
    const workspace = openWorkspace(world);
    const order = nextOrder(workspace.store, world.now());
    const given = index === 0 ? own : [];
    const watch = hosts.length > 1 ? watchForLimit(workspace, host, given, work.id !== null) : undefined;
    const end = await runHost(world, host, work.id, given, watch);
    if (typeof end === "number") return end;

    limits.push(end);
    if (end.isFirst && work.thread !== null) await joinAtStart(workspace, end.conversation, work.thread, order);
    const next = hosts[index + 1];
    remark(`${HOST_TITLES[host]} met its usage limit${next ? `; going on in ${HOST_TITLES[next]}` : ""}`);
  }
  throw allAtLimit(limits);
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

/** Runs the host until it exits, and returns its status; or until `watch` sees a limit, and ends it. */
async function runHost(
  world: World,
  host: Host,
  id: string | null,
  own: string[],
  watch: (() => Limit | undefined) | undefined,
): Promise<number | Limit> {
  // Anyone on the machine can read a program's arguments, so they hold only the ID. The environment would not do: a
  // daemon that is already running, as Codex's may be, does not get it.
  const command = `${commandName(world.env)} continue ${suffixOfId(id ?? "")}`;
  const prompt = `${OUR_VOICE}run \`${command}\`, and carry on with the work that it describes.`;
  // Started from another agent's shell, it would pass for that one.
  const outer = Object.values(ADAPTERS).flatMap((each) => [...each.markers, each.conversationVariable]);
  const env = Object.fromEntries(Object.entries(world.env).filter(([name]) => !outer.includes(name)));
  const restoreTerminal = saveTerminal(world.env);
  const child = startProgram(programOf(world, host), id === null ? own : ADAPTERS[host].chatArguments(prompt, own), {
    cwd: world.cwd,
    env: { ...env, PWD: world.cwd },
    stdio: "inherit",
  });
  const exited = once(child, "exit") as Promise<[number | null, NodeJS.Signals | null]>;

  const received = new Set<NodeJS.Signals>();
  const onSignal = (signal: NodeJS.Signals): void => {
    received.add(signal);
    // The terminal gives Ctrl-C to the host as well, which decides what it means.
    if (signal !== "SIGINT") child.kill(signal);
  };
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) process.on(signal, onSignal);
  try {
    let limit: Limit | undefined;
    while (watch && !limit && !(await Promise.race([exited, sleep(POLL_MS, false, { ref: false })]))) {
      // It has outlived that Ctrl-C.
      received.delete("SIGINT");
      limit = unlessUnreadable(watch);
    }
    if (limit) await endInTerminal(child, world.env);
    const [code, signal] = await exited;
    if (limit ?? signal ?? received.has("SIGTERM")) restoreTerminal();
    const [stoppedBy] = received;
    if (limit) return stoppedBy ? exitStatus({ status: null, signal: stoppedBy }) : limit;
    const status = exitStatus({ status: code, signal });
    // With no terminal, as under `claude -p`, a host exits at its limit by itself.
    return (!stoppedBy && status > 0 && status < 128 ? unlessUnreadable(watch) : undefined) ?? status;
  } finally {
    for (const signal of signals) process.off(signal, onSignal);
  }
}

/** Whatever goes wrong in watching must not take the relay away from under a running host. */
function unlessUnreadable(watch: (() => Limit | undefined) | undefined): Limit | undefined {
  try {
    return watch?.();
  } catch {
    return undefined;
  }
}

/**
 * Returns the function that tells whether the host, which is about to start, has met its limit. No host says which
 * conversation a process holds, and the same host may be at work in another terminal. So its own is the first new one,
 * and after that one which is taken up while it rests and somebody types here, as `/clear` and `/resume` need.
 */
function watchForLimit(workspace: Workspace, host: Host, args: string[], hasPrompt: boolean): () => Limit | undefined {
  const began = Date.now();
  const before = conversationsOf(workspace, host, 0);
  const seenAt = new Map(before.map(({ id, writtenAt }) => [id, writtenAt]));
  const earlier = new Set(seenAt.keys());
  const own = new Set<string>();
  const others = new Set(
    before.flatMap((each) => (began - each.writtenAt < BUSY_MS && each.isInTurn() ? each.id : [])),
  );
  let current: Watched | undefined;
  const isTakenUp = (id: string): boolean => {
    if (current?.isInTurn()) return false;
    if (earlier.has(id)) return wasTypedIn(began) || (!current && args.some((word) => RESUMES.test(word)));
    return wasTypedIn(0) || (!current && (hasPrompt || args.length > 0 || !isTerminal(STDIN)));
  };
  return () => {
    // A file's time may lag behind the clock.
    for (const each of conversationsOf(workspace, host, began - 2000).reverse()) {
      const { id, writtenAt } = each;
      if (seenAt.get(id) === writtenAt || others.has(id)) continue;
      seenAt.set(id, writtenAt);
      const isOwn = own.has(id) || isTakenUp(id);
      (isOwn ? own : others).add(id);
      if (!isOwn) continue;
      current = each;
      const limit = each.limitSince(began);
      if (limit) return { ...limit, isFirst: own.size === 1 && !earlier.has(id) };
    }
    return undefined;
  };
}

/** Newest first. From the host's transcripts; for one whose transcript cannot be followed, from its hooks. */
function conversationsOf({ world, store }: Workspace, host: Host, since: number): Watched[] {
  const { readTranscriptTail } = ADAPTERS[host];
  if (!readTranscriptTail) {
    return readJournals(store, { prefix: `${host}-`, since }).flatMap((journal): Watched | [] => {
      const { conversation } = journal;
      const last = turnsOf(journal).at(-1);
      if (!conversation || last?.worktree !== store.root) return [];
      return {
        id: conversation.id,
        writtenAt: last.heardAt,
        isInTurn: () => last.ending === undefined,
        limitSince: (time) => (last.ending === "limit" && last.heardAt >= time ? { conversation } : undefined),
      };
    });
  }
  return findTranscripts(store.root, world.env, [host], since).map((file) => ({
    id: file.id,
    writtenAt: file.modifiedAt,
    isInTurn: () => readTranscriptTail(file.path).ending === undefined,
    limitSince: (time) => {
      const { ending, limitResetsAt } = readTranscriptTail(file.path);
      // A conversation that was resumed still ends with yesterday's limit.
      const isNew = ending === "limit" && (readTranscript(file, world.env).turns.at(-1)?.endedAt ?? 0) >= time;
      return isNew ? { conversation: { host, id: file.id }, resetsAt: limitResetsAt } : undefined;
    },
  }));
}

/** A host may meet its limit before it has run `continue`. Its turns belong to the thread all the same. */
async function joinAtStart(workspace: Workspace, own: Conversation, thread: string, order: number): Promise<void> {
  const { world, store, checkout } = workspace;
  if (!(await readKeeps(workspace)).hooks) return;
  const joined = { kind: "joined", order, thread, branch: checkout.branch } as const;
  appendToJournal(store, readJournal(store, own, ""), world.now(), [joined]);
}

function allAtLimit(limits: readonly Limit[]): Failure {
  const [first] = limits.toSorted((one, other) => (one.resetsAt ?? Infinity) - (other.resetsAt ?? Infinity));
  const minutes = Math.max(0, Math.ceil(((first?.resetsAt ?? 0) - Date.now()) / MINUTE));
  const when = first?.resetsAt
    ? `${HOST_TITLES[first.conversation.host]}'s resets first, at ${isoSeconds(first.resetsAt)} (in ${Math.floor(minutes / 60)} h ${minutes % 60} min)`
    : "none said when it resets";
  return new Failure("usage_limit", `every host has met its usage limit; ${when}`, {
    hint: `then run \`majordomus continue --in ${first?.conversation.host ?? ""}\``,
  });
}
