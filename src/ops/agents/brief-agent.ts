import { byteLength } from "../../base/text";
import type { TreeState } from "../../base/tree-state";
import { composeBriefing, DEFAULT_BUDGET, MIN_BUDGET } from "../../briefing/compose";
import { sweepActivity } from "../../store/activity-files";
import { takeClaim } from "../../store/claims";
import { hasHookRun, readHookRuns, writeHookRun } from "../../store/hook-runs";
import { loadPolicyOrDefaults } from "../../store/policy-file";
import { clearMessages, sessionKey, writeSession, type Session, type Sighting } from "../../store/sessions";
import { threadFor } from "../../threads/choose";
import { gatherMaterial, lazyTreeState, lookingOnce } from "../briefing";
import { gatherThreads } from "../threads/gather";
import { situationOf } from "../threads/situation";
import { noteDetours } from "./detours";
import { enterBranch, hasStopped, newSession, spellFrom } from "./stints";
import type { Visit } from "./visit";

export interface Delivery {
  /** The text to hand to the host, and the bytes that it comes to in the model's request. */
  encode?: (briefing: string) => { text: string; bytes: number };
}

export interface StartOptions extends Delivery {
  /** Why the conversation begins, in the host's word. */
  source: string;
  /** The host drops what this hook says. */
  isUnheard: boolean;
  /** The host may run several of our hook files for one event. */
  mayRepeat: boolean;
}

/** Two runs this close are two hook files answering one event. */
const REPEAT_WINDOW = 5000;
/** A host may send a turn's prompt before the start of its conversation. */
const PROMPT_LEAD = 30_000;
/** Any other source is some host's word for a new conversation, and one host may use two. */
const LATER_SOURCES = ["resume", "clear", "compact"];

/** Notes that an agent begins or goes on, and returns its briefing, unless it has just had that. */
export async function startAgent(begun: Visit, options: StartOptions): Promise<string | undefined> {
  const visit = { ...begun, workspace: lookingOnce(begun.workspace) };
  const { workspace, moment, identity, attempt } = visit;
  const { world, store } = workspace;
  const snapshot = lazyTreeState(workspace);
  // Before this session is stored: its start marks the end of what an agent that was cut off can have done.
  const briefing = options.isUnheard ? undefined : await brief(visit, snapshot, options);

  // Without an id, a fresh start is all that tells one conversation from the next.
  const source = LATER_SOURCES.includes(options.source) ? options.source : "startup";
  const known = identity.id !== "" || source === "resume" || source === "compact" ? visit.session : undefined;
  const session = known ?? newSession(identity, moment.at);
  session.briefing_owed = options.isUnheard || undefined;
  attempt(() => {
    noteStart(visit, session, source, snapshot);
    writeSession(store, session);
    sweepActivity(store, moment.at);
  });
  if (briefing === undefined) return undefined;

  // A start that follows a turn is a new one, however soon.
  const stopped = session.stints.at(-1)?.spells.findLast(({ stop }) => stop)?.stop?.clock;
  const claim = { at: world.now(), about: [source, workspace.checkout.branch, moment.record, stopped].join(" ") };
  const isFirst = (): boolean =>
    takeClaim(
      store,
      `${sessionKey(identity)}.briefing`,
      claim,
      ({ at, about }) => about !== claim.about || Math.abs(moment.at - at) > REPEAT_WINDOW,
    );
  if (options.mayRepeat && identity.id !== "" && attempt(isFirst) === false) return undefined;
  markFailuresTold(visit);
  return briefing;
}

/** Opens a turn only where no prompt will say that one begins. */
function noteStart(visit: Visit, session: Session, source: string, snapshot: () => TreeState): void {
  const { workspace, moment } = visit;
  const now = (): Sighting => ({ ...moment, snapshot: snapshot() });
  const open = session.stints.at(-1)?.spells.at(-1)?.open;
  if (source === "compact") noteDetours(visit, session);
  const stint = enterBranch(visit, session, now);
  // These come in the middle of a turn too.
  const mayBeInTurn = source === "compact" || (session.has_prompted === true && source !== "resume");
  const last = stint.spells.at(-1);
  if (mayBeInTurn && last && (last.open || session.has_prompted)) return;
  const isAtWork = session.has_prompted
    ? open !== undefined && (mayBeInTurn || moment.at - open.at < PROMPT_LEAD)
    : mayBeInTurn || hasStopped(session) || !hasHookRun(workspace.store, { host: session.host, event: "prompt" });
  spellFrom(stint, now()).open = isAtWork ? moment : undefined;
}

/** The briefing that a start could not deliver. */
export async function briefLate(visit: Visit, delivery: Delivery): Promise<string> {
  const briefing = await brief(visit, lazyTreeState(visit.workspace), delivery);
  markFailuresTold(visit);
  return briefing;
}

async function brief(visit: Visit, snapshot: () => TreeState, { encode }: Delivery): Promise<string> {
  const { workspace, view, identity, attempt } = visit;
  const policy = await loadPolicyOrDefaults(workspace.store);
  if (!policy.keepLastMessage)
    attempt(() => clearMessages(workspace.store, (_, { worktree }) => worktree === identity.worktree));
  const session = identity.id === "" ? undefined : sessionKey(identity);
  const gathered = gatherThreads(workspace);
  const here = situationOf(gathered, { host: identity.host }, policy);
  const material = gatherMaterial(gathered, here, threadFor(here), policy, session);
  for (let budget = DEFAULT_BUDGET; ;) {
    const { briefing } = composeBriefing(material, budget);
    if (!encode) return briefing;
    const { text, bytes } = encode(briefing);
    if (bytes <= DEFAULT_BUDGET || budget === MIN_BUDGET) return text;
    budget = Math.max(MIN_BUDGET, Math.floor((byteLength(briefing) * DEFAULT_BUDGET) / bytes) - 100);
  }
}

function markFailuresTold({ workspace: { store }, attempt }: Visit): void {
  attempt(() => {
    for (const { failure, ...run } of readHookRuns(store)) {
      if (failure?.is_told === false) writeHookRun(store, { ...run, failure: { ...failure, is_told: true } });
    }
  });
}
