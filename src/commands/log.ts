import { isAbsolute, relative, resolve, sep } from "node:path";
import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import type { Log, LoggedNote } from "../base/results";
import { shorten } from "../base/text";
import { isObjectId } from "../base/tree-state";
import type { World } from "../base/world";
import { headline, nextActionName } from "../briefing/key-sections";
import { logLines } from "../briefing/log-text";
import { mentionTest } from "../drift/named";
import { spansChanging } from "../git/history";
import { identifyCaller } from "../ops/caller";
import { atOwnThread } from "../ops/repositories";
import { findAnyThread } from "../ops/threads/find";
import { gatherThreads, noteOf, recordOf, type Gathered } from "../ops/threads/gather";
import { lastingItemsOf } from "../ops/threads/lasting";
import { nameThread, objectiveLine } from "../ops/threads/objective";
import { situationOf } from "../ops/threads/situation";
import type { Policy } from "../policy/policy";
import { maskLikelySecrets } from "../secrets/likely";
import { realPath } from "../store/layout";
import { loadPolicyOrDefaults } from "../store/policy-file";
import type { RecordEntry } from "../store/record-list";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import { threadFor } from "../threads/choose";
import type { Invocation, Outcome } from "./command";
import { everyRecord, type Listed } from "./list";

const MAX_LINE_BYTES = 300;

export interface LogOptions {
  /** A file or folder, from `world.cwd`. */
  path?: string;
  /** The ID of any record of the thread. */
  thread?: string;
  caller?: Caller;
}

/** A thread's story, by default that of the one which a briefing leads with; or with `path`, the notes about that. */
export async function getLog(world: World, options: LogOptions): Promise<Log> {
  const isAsked = options.path !== undefined || options.thread !== undefined;
  const workspace = openWorkspace(isAsked ? world : atOwnThread(world, options.caller));
  const policy = await loadPolicyOrDefaults(workspace.store);
  const gathered = gatherThreads(workspace);
  const named = options.thread === undefined ? undefined : findAnyThread(gathered, options.thread);
  const empty: Log = { thread: null, objective: null, path: null, notes: [], items: [] };
  if (options.path !== undefined) {
    const path = pathInWorktree(gathered, options.path);
    const records = named
      ? named.thread.records.map((entry) => ({ among: named.among, entry })).reverse()
      : everyRecord(gathered, undefined);
    const notes = notesAbout(gathered, records, path, policy);
    return { ...empty, ...(named && nameThread(named.among, named.thread, policy)), path: path || ".", notes };
  }
  const among = named?.among ?? gathered;
  const thread = named?.thread ?? threadFor(situationOf(gathered, identifyCaller(workspace, options.caller), policy));
  if (!thread) return empty;
  const records = new Set([...thread.records, ...(thread.closing ? [thread.closing] : [])]);
  return {
    ...empty,
    ...nameThread(among, thread, policy),
    notes: [...records].map((entry) => logged(among, entry, noteOf(among, entry), policy)).reverse(),
    items: lastingItemsOf(among, thread, policy).map(({ note, heading, text, unticked }) => ({
      note,
      heading,
      text,
      unticked,
    })),
  };
}

function logged(gathered: Gathered, entry: RecordEntry, note: string, policy: Policy): LoggedNote {
  const { id, header, teammate } = recordOf(gathered, entry);
  const line = shorten(maskLikelySecrets(headline(note, nextActionName(policy), policy)), MAX_LINE_BYTES);
  return {
    ...{ id, thread: gathered.threads.idOf(entry), branch: header.branch, created_at: header.created_at },
    ...{ agent: header.agent ?? null, teammate },
    ...(entry.filing.ends
      ? { objective: null, next_action: null, outcome: header.outcome, message: line }
      : { objective: objectiveLine(note, policy), next_action: line }),
  };
}

/** A note changed what it lists as uncommitted, and what was committed since the record before it or its branch's start. */
function notesAbout({ checkout }: Gathered, listed: readonly Listed[], path: string, policy: Policy): LoggedNote[] {
  const records = listed.flatMap(({ among, entry }) => {
    const { list } = among;
    const header = list.open(entry)?.header;
    if (!header) return [];
    const isBefore = ({ position, filing }: RecordEntry): boolean =>
      position < entry.position && filing.branch === header.branch && filing.branchStart === header.branch_start;
    const previous = list.named(`${header.previous ?? ""}.md`) ?? list.entries.findLast(isBefore);
    const from = (previous && list.open(previous)?.header.head) ?? header.branch_start?.split(" ")[1] ?? "";
    return { among, entry, header, from, to: header.head };
  });
  const spans = records.filter(({ from, to }) => from !== to && /^[0-9a-f]+$/.test(from) && isObjectId(to));
  const committed = new Set(spansChanging(checkout.git, spans, path));
  return records.flatMap((record) => {
    const { among, entry, header } = record;
    const note = noteOf(among, entry);
    const changed =
      committed.has(record) || header.changed_files.some((file) => `/${file}/`.startsWith(path ? `/${path}/` : "/"));
    const named = path !== "" && isNamed(note, header.worktree, path);
    return changed || named ? { ...logged(among, entry, note, policy), changed, named } : [];
  });
}

function isNamed(note: string, worktree: string, path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const text = note.replaceAll("\\", "");
  if (!text.includes(name)) return false;
  if (text.split(/[\s`'"([]/).some((word) => word.replace(/^\.\//, "").startsWith(`${path}/`))) return true;
  // A folder's bare name, such as `auth`, is an everyday word.
  return (name.includes(".") || text.includes(path)) && mentionTest(note, worktree)(path);
}

/** From the root, which is "". The file need not exist any more. */
function pathInWorktree({ world, checkout: { root } }: Gathered, given: string): string {
  const absolute = resolve(realPath(world.cwd) ?? world.cwd, given);
  const path = [absolute, realPath(absolute) ?? absolute]
    .map((each) => relative(root, each).replaceAll(sep, "/"))
    .find((each) => !isAbsolute(each) && !`${each}/`.startsWith("../"));
  if (path !== undefined) return path;
  throw new Failure("usage", `${given} is outside this worktree`, { hint: `give a path in ${root}` });
}

export async function run({ world, flags, operands: [path] }: Invocation): Promise<Outcome> {
  const log = await getLog(world, { path, thread: flags.text("thread") });
  const none =
    log.path === null ? "no notes on this branch; --thread ID names another's" : `no note changed or names ${log.path}`;
  return { json: log, text: asLines(logLines(log, world.now())), remarks: log.notes.length === 0 ? [none] : [] };
}
