// The events in the middle of a turn. They come often, so they run no git.
import { basename, dirname, join, relative, resolve } from "node:path";
import { asFailure } from "../base/failure";
import { MINUTE } from "../base/time";
import { isInsidePath } from "../base/tree-state";
import { usageText } from "../briefing/notices";
import { findWorktree, worktreeKey, type Worktree } from "../git/worktrees";
import { appendToJournal, claim, nextOrder, readJournal, type Entry, type Journal } from "../store/journal";
import { stampOfName, stampOfTime } from "../store/record";
import { locateStore, realPath, type Store } from "../store/workspace";
import { positionIn } from "../work/turn-changes";
import { lastEvent, promptlessTurn, runningJournals, turnsOf } from "../work/turns";
import {
  conversationOf,
  isBriefingOwed,
  logRun,
  MAX_PATH_LENGTH,
  unannouncedCompaction,
  type HookAnswer,
  type HookCall,
} from "./run";

/** Asked at the first, and again only after usage has fallen below the second. */
const THRESHOLDS = { context: [0.8, 0.6], limit: [0.9, 0.6] } as const;
/** The ways in which a write prints its record: a path on a line of its own, its JSON, and the MCP tool's sentence. */
const STORED_RECORD =
  /(?:(?:^|\\n|Output: )\S*(?:handovers|closings)\/|\{\\?"id\\?":\\?"|Stored handover )(\d{8}T\d{6}Z--[\w.-]+--[0-9a-f]{16})/gm;
/** The first line of `continue`. A quoted line begins otherwise. */
const TAKEN_THREAD = /(?:^|\\n|Output: |")Thread ([0-9a-f]{16}) is now yours/m;
const MAX_PATHS = 100;

/** Never throws. */
export async function noteWithinTurn(call: HookCall): Promise<HookAnswer> {
  const { world, event } = call;
  const worktree = findWorktree(world.cwd);
  if (!worktree) return {};
  try {
    const store = locateStore(worktree.root, worktree.commonDir, world.warn);
    const read = (): Journal => readJournal(store, conversationOf(call), worktreeKey(worktree));
    let journal = read();
    // A sub-agent with an id of its own works for the conversation that is in a turn here.
    if (call.adapter.hasUnlinkedSubagents && journal.events.length === 0 && event.kind === "tool") {
      const conversation = runningJournals(store, call.host, worktreeKey(worktree), world.now())[0]?.conversation?.id;
      if (conversation !== undefined)
        return await noteWithinTurn({ ...call, event: { ...event, conversation, isSubagent: true } });
    }
    // Only git knows whether hooks are on. The conversation's other hooks leave word of that, if any has run here.
    if (!lastEvent(journal, "conversation")?.isHooked) {
      await (await import("./threads")).introduce(call);
      journal = read();
    }
    if (!lastEvent(journal, "conversation")?.isHooked || journal.events.at(-1)?.kind === "off") return {};

    const before = journal.events.findLast(({ kind }) => kind !== "joined" && kind !== "noted");
    const entries = [...unannouncedCompaction(event, journal), ...entriesOf(call, worktree, store, journal)];
    appendToJournal(store, journal, world.now(), entries);
    logRun(call, call.fault, worktree);
    if (event.kind !== "tool") return {};
    // The command could not write it down: a sandbox guarded the vault, or the host did not say who was calling.
    const taken = TAKEN_THREAD.exec(event.output?.slice(0, 1000) ?? "")?.[1];
    if (taken !== undefined && (lastEvent(journal, "joined")?.clock ?? 0) < (before?.clock ?? 0))
      await (await import("./threads")).takeUpAgain(call, taken);
    if (event.isUnheard ?? event.isSubagent) return {};
    return isBriefingOwed(journal) ? { isBriefingOwed: true } : { context: askInTime(call, store, journal) };
  } catch (error) {
    logRun(call, asFailure(error), worktree);
    return {};
  }
}

function entriesOf({ event, world }: HookCall, worktree: Worktree, store: Store, journal: Journal): Entry[] {
  const cwd = world.cwd.length > MAX_PATH_LENGTH ? worktree.root : world.cwd;
  if (event.kind === "call") return [{ kind: "call", id: event.id.slice(0, 128), cwd }];
  if (event.kind === "compact") return [{ kind: "compact", isOwed: event.losesBriefing }];
  const last = turnsOf(journal).at(-1);
  if (event.kind !== "tool") return [];
  const paths = event.edited.slice(0, MAX_PATHS).flatMap((path) => pathInside(worktree.root, resolve(world.cwd, path)));
  const isReminded = lastEvent(journal, "reminded", "stop")?.kind === "reminded";
  const isOver = last?.end?.kind === "stop" && last.ending === "done" && !event.isSubagent && !isReminded;
  // A host with a prompt hook is still in its last turn: another tool's stop hook has sent it back to work.
  const begins = !last || (isOver && last.prompt.hash === undefined);
  const position = { ...positionIn(worktree, ""), ...journal.events.findLast((each) => "position" in each)?.position };
  // A turn may call hundreds of tools, and every start reads every journal.
  const isNews =
    begins ||
    !last.hasRunTool ||
    !last.isUnseen ||
    world.now() - last.at > MINUTE ||
    paths.some((path) => !last.named.has(path)) ||
    lastEvent(journal, "tool", "noted")?.kind === "noted";
  const noted = notedRecords(event.output ?? "", journal, world.now());
  const entries = begins ? [promptlessTurn(journal, position, nextOrder(store, world.now()))] : [];
  // Storing a note changes no file, and must not make the turn newer than that note.
  if (isNews && (noted.length === 0 || !last?.hasRunTool))
    entries.push({ kind: "tool", paths, isBackground: event.isSubagent });
  return [...entries, ...noted];
}

/** Gemini's shell does not know its conversation, and Codex's may not write the vault, so only this ties a note to them. */
function notedRecords(output: string, { events }: Journal, now: number): Entry[] {
  // An older record was listed or shown, not written.
  const heardAt = events.findLast(({ kind }) => kind !== "noted" && kind !== "seen")?.at ?? 0;
  const oldest = stampOfTime(Math.max(heardAt - 2000, now - 10 * MINUTE));
  const ids = Array.from(output.slice(-8192).matchAll(STORED_RECORD), ([, id = ""]) => id);
  const id = ids.findLast((each) => stampOfName(each) >= oldest && each.length < 200);
  return id === undefined ? [] : [{ kind: "noted", id }];
}

function pathInside(root: string, file: string): string[] {
  if (file.length > root.length + MAX_PATH_LENGTH) return [];
  // The host may have reached the worktree through a link.
  const path = relative(root, join(realPath(dirname(file)) ?? dirname(file), basename(file))).replaceAll("\\", "/");
  return isInsidePath(path) ? [path] : [];
}

/** Asks for a note before the context is compacted, or the usage limit is met. */
function askInTime({ adapter, event, world }: HookCall, store: Store, journal: Journal): string | undefined {
  const tail =
    event.usage || !event.transcript ? {} : adapter.readTranscriptTail?.(event.transcript, event.contextWindow);
  const usage = event.usage ?? tail?.usage;
  const { events } = journal;
  const mayHaveWork =
    event.kind === "tool" &&
    (event.isShell === true || events.some((each) => each.kind === "tool" && each.paths.length > 0)) &&
    lastEvent(journal, "tool", "noted")?.kind === "tool";
  for (const of of ["limit", "context"] as const) {
    const [used, [high, low]] = [usage?.[of], THRESHOLDS[of]];
    if (used === undefined) continue;
    const wasAsked =
      events.findLast((each) => ("about" in each && each.about === of) || (of === "context" && each.kind === "compact"))
        ?.kind === "asked";
    if (used < low && wasAsked) appendToJournal(store, journal, world.now(), [{ kind: "relieved", about: of }]);
    if (used < high || wasAsked || !mayHaveWork || (event.isPlanMode ?? tail?.isPlanMode)) continue;
    // The hooks of tools that ran side by side all get this far.
    if (claim(store, journal, world.now(), "asked", of)) return usageText(of, used);
  }
  return undefined;
}
