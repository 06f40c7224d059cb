// The first release kept a session file where there is now a journal. It is read as the events that it stands for.
import { compareMoments, isJournalEvent, type Journal, type JournalEvent, type Moment } from "../activity/journal";
import { isHost } from "../base/conversation";
import { readActivity } from "./activity-files";
import type { Store } from "./layout";

type Look = Moment & { snapshot: unknown };

interface Session {
  has_prompted?: boolean;
  reminded?: { at: number; times: number };
  /** One for each branch, the current one last. */
  stints: {
    branch: string;
    spells: { from: Look; stop?: Look; open?: Moment }[];
    message?: Moment & { text: string };
  }[];
}

export function readSession(store: Store, name: string): Journal | undefined {
  const content = readActivity(store, "sessions", name);
  const { host, id, worktree } = content ?? {};
  if (!isHost(host) || typeof id !== "string" || typeof worktree !== "string") return undefined;
  try {
    const events: JournalEvent[] = eventsOf(content as unknown as Session).filter(isJournalEvent);
    return { host, id, worktree, events: events.sort(compareMoments) };
  } catch {
    // A damaged file counts as absent.
    return undefined;
  }
}

function eventsOf({ stints, has_prompted: hasPrompted, reminded }: Session): unknown[] {
  const when = ({ at, clock }: Moment): Moment => ({ at, clock });
  const begin = hasPrompted ? { kind: "prompt" } : { kind: "start", source: "startup", isAtWork: true };
  const events = stints.flatMap(({ branch, spells, message }) => [
    ...spells.flatMap(({ from, stop, open }) => {
      const [before, after] = [from, stop].map((look) => ({ branch, tree: look?.snapshot }));
      const turn = [begin, { kind: "earlier", since: when(from), from: before, to: after }, { kind: "code", ...after }];
      return [
        { ...when(from), kind: "code", ...before },
        ...(stop ? [...turn, { kind: "stop", why: "done" }].map((event) => ({ ...when(stop), ...event })) : []),
        open && { ...when(open), ...begin },
      ];
    }),
    message && { ...when(message), kind: "message", text: message.text },
  ]);
  return [...events, reminded && { ...reminded, clock: reminded.at, kind: "reminded" }];
}
