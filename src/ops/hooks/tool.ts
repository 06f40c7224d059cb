// The hooks that come in the middle of a turn. They come often, so they run no git.
import { foldJournal, type Activity } from "../../activity/fold";
import type { Happening } from "../../activity/journal";
import { asFailure } from "../../base/errors";
import { MINUTE } from "../../base/time";
import { usageText } from "../../briefing/notices";
import { findPlace } from "../../git/worktrees";
import { takeClaim } from "../../store/claims";
import { markContinued } from "../../store/continued";
import { journalId, journalKey, keyPrefix, readActivities, readJournal } from "../../store/journals";
import { locateStore, type Store } from "../../store/layout";
import { isRecordName, stampOfName, stampOfTime } from "../../store/record";
import { happeningsOf, unannouncedCompaction } from "../unrecorded/keep";
import { takenUpIn } from "../unrecorded/not-remembered";
import { journalName, record, settingsStamp, type HookAnswer, type HookCall } from "./call";
import { logRun } from "./log-run";

/** Asked at the first, and again only after usage has fallen below the second. */
const THRESHOLDS = { context: [0.8, 0.6], limit: [0.9, 0.6] } as const;
/** The ways in which a write prints its record: a path on a line of its own, its JSON, and the MCP tool's sentence. */
const STORED_RECORD =
  /(?:(?:^|\\n|Output: )\S*(?:handovers|closings)\/|\{\\?"id\\?":\\?"|Stored handover )(\d{8}T\d{6}Z--[\w.-]+--[0-9a-f]{16})/gm;
const NO_TEXT = { isOn: true, keepsPrompts: false, keepsText: false, stamp: "0" };

/** Never throws. */
export function noteWithinTurn(call: HookCall): HookAnswer {
  const { world, event, moment } = call;
  const place = findPlace(world.cwd);
  if (!place) return {};
  try {
    const store = locateStore(place.root, place.commonDir, world.warn);
    const journal = readJournal(store, journalName(call, place));
    const before = foldJournal(journal, moment);
    // It may have moved here from another worktree within this turn.
    const known = before.settings
      ? before
      : readActivities(store, { prefix: keyPrefix(journal) }).find(({ settings }) => settings);
    const settings = known?.settings ?? NO_TEXT;
    if (!settings.isOn || settings.stamp !== settingsStamp(world, store)) return {};

    const takenUp = event.kind === "tool" && event.output ? takenUpIn(event.output).slice(0, 2) : [];
    const happenings = [
      ...unannouncedCompaction(event, before),
      ...happeningsOf(event, place.root, world.cwd),
      ...notedRecords(call, before),
      ...takenUp.flatMap((id) => takenOverWork(store, id)),
    ];
    const activity = record(store, journal, moment, settings, happenings);
    const noted = happenings.flatMap((happening) => (happening.kind === "noted" ? happening.id : []));
    const own = [...takenUp.filter((id) => isRecordName(`${id}.md`)), ...noted].at(-1);
    if (own && journal.id !== "")
      markContinued(store, place, { conversation: activity.key, record: own, at: moment.at });
    logRun(call, call.fault, place);
    if (event.kind !== "tool" || event.isUnheard || event.isSubagent) return {};
    if (activity.isBriefingOwed) return { isBriefingOwed: true };
    return { context: askInTime(call, store, activity) };
  } catch (error) {
    logRun(call, asFailure(error), place);
    return {};
  }
}

/** Gemini's shell does not know its conversation, so only this ties a note to its writer. */
function notedRecords({ event, moment }: HookCall, { seen }: Activity): Happening[] {
  const output = event.kind === "tool" ? (event.output ?? "") : "";
  // An older record was listed or shown, not written.
  const oldest = stampOfTime(Math.max(seen.at - 2000, moment.at - 10 * MINUTE));
  const ids = [...output.slice(-8192).matchAll(STORED_RECORD)].map(([, id = ""]) => id);
  const id = ids.findLast((each) => stampOfName(each) >= oldest && each.length < 200);
  return id === undefined ? [] : [{ kind: "noted", id }];
}

function askInTime({ adapter, event, moment }: HookCall, store: Store, activity: Activity): string | undefined {
  const tail =
    event.usage || !event.transcript ? {} : adapter.readTranscriptTail?.(event.transcript, event.contextWindow);
  const usage = event.usage ?? tail?.usage;
  const { journal } = activity;
  const note = (happening: Happening): unknown => record(store, journal, moment, NO_TEXT, [happening]);
  for (const id of ["limit", "context"] as const) {
    const [used, [high, low]] = [usage?.[id], THRESHOLDS[id]];
    if (used === undefined) continue;
    if (used < low && activity.asked.has(id)) note({ kind: "relieved", id });
    if (used < high || activity.asked.has(id) || !activity.mayHaveWork || (event.isPlanMode ?? tail?.isPlanMode))
      continue;
    // The hooks of tools that ran side by side all get this far.
    const about = String(journal.events.findLast((each) => each.kind === "asked" && each.id === id)?.clock);
    if (!takeClaim(store, `${journalKey(journal)}.${id}`, { at: moment.at, about }, (last) => last.about !== about))
      continue;
    note({ kind: "asked", id });
    return usageText(id, used);
  }
  return undefined;
}

function takenOverWork(store: Store, id: string): Happening[] {
  const works = readActivities(store).flatMap(({ key, journal }) => (journalId(journal) === id ? key : []));
  return works.length > 0 ? [{ kind: "continued", works }] : [];
}
