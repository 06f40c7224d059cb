import { Failure } from "../base/failure";
import { counted, safeLine, shorten } from "../base/text";
import type { Environment, World } from "../base/world";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import type { SyncedCode } from "../sync/code";
import type { Leaving } from "../sync/code-send";
import { prepareSync } from "../sync/open-remote";
import type { Synced, SyncReport } from "../sync/report";
import { syncOwn, syncTeam, syncTeammate, turnAutoOn, type SyncOptions, type TeamSynced } from "../sync/sync";
import { setAutoSync } from "../sync/triggers";
import { asLines, isTerminal, remark, STDERR, writeAll } from "../system/process";
import { withFailures, type Flags, type Invocation, type Outcome } from "./command";
import { confirm } from "./input";

export async function run({ world, cwd, flags, operands: [remote] }: Invocation): Promise<Outcome> {
  if (flags.has("chat") && !flags.has("code"))
    throw new Failure("usage", "--chat needs --code", { hint: "run `majordomus sync --code --chat`" });
  const progress = progressLine(world.env);
  const warn = (message: string): void => {
    progress.clear();
    world.warn(message);
  };
  const options: SyncOptions = {
    remote,
    cwd,
    dryRun: flags.has("dry-run"),
    asBranch: flags.has("as-branch"),
    allowSecrets: flags.has("allow-secrets"),
    code: flags.has("code"),
    chat: flags.has("chat"),
    isBackground: false,
    progress: progress.show,
    confirm: (notice) => {
      progress.clear();
      remark(notice);
      return flags.has("yes") || confirm([], "Push them?");
    },
  };
  const { result, lines, remarks, failures } = await perform({ ...world, warn }, flags, options).finally(
    progress.clear,
  );
  const text = asLines(lines.map(safeLine));
  return withFailures("sync", { json: result, text, remarks, isCommitted: !options.dryRun }, failures);
}

async function perform(
  world: World,
  flags: Flags,
  options: SyncOptions,
): Promise<SyncReport<object> & { lines: string[] }> {
  const [auto, from] = [flags.text("auto"), flags.text("from")];
  if (auto === "off") {
    if (options.remote !== undefined || options.asBranch) {
      throw new Failure("usage", "--auto off takes no remote and no --as-branch", { hint: "leave that out" });
    }
    setAutoSync(openWorkspace(world).store, undefined);
    return { result: { auto: false }, lines: ["Automatic sync: off"], remarks: [], failures: [] };
  }
  if (auto === "on") {
    const { report, ...place } = await turnAutoOn(world, options);
    const lines = [...(report ? linesOf(report.result) : [remoteLine(place)]), "Automatic sync: on"];
    return { remarks: [], failures: [], ...report, result: { ...place, ...report?.result, auto: true }, lines };
  }
  if (flags.has("team")) {
    const report = await syncTeam(world, options);
    return { ...report, lines: teamLines(report.result) };
  }
  const report = await (from === undefined
    ? syncOwn(prepareSync(world, options, true), options)
    : syncTeammate(world, options, from));
  return { ...report, lines: linesOf(report.result) };
}

function remoteLine({ remote, url }: { remote: string; url: string }): string {
  return `Remote: ${remote}${remote === url ? "" : ` (${url})`}`;
}

function linesOf(result: Synced): string[] {
  const { teammate, other_identities: others } = result;
  const advice = others > 0 && !teammate ? " (if one is yours, see `majordomus sync --help`)" : "";
  return [remoteLine(result), identityLine(result), `Other identities: ${others}${advice}`, ...countLines(result)];
}

function teamLines(result: TeamSynced): string[] {
  const each = result.teammates.flatMap((teammate) => [identityLine(teammate), ...countLines(teammate)]);
  return [remoteLine(result), `Teammates: ${result.teammates.length}`, ...each];
}

function identityLine({ teammate, identity, ref }: Synced): string {
  return `${teammate ? "Teammate" : "Identity"}: ${identity} (${ref})`;
}

function countLines(result: Synced): string[] {
  const line = (isShown: boolean, done: string, planned: string, { length }: readonly unknown[]): string[] =>
    isShown || length > 0 ? [`${result.dry_run ? planned : done}: ${counted(length, "record")}`] : [];
  return [
    ...line(true, "Received", "Would receive", result.received),
    ...line(!result.teammate, "Sent", "Would send", result.sent),
    ...line(false, "Forgotten here", "Would forget here", result.forgotten_received),
    ...line(false, "Forgotten there", "Would forget there", result.forgotten_sent),
    ...line(false, "Held back", "Held back", result.held_back),
    ...(result.code ? codeLines(result.code, result.dry_run) : []),
  ];
}

function codeLines({ sent, received, forgotten_sent: forgotten, leaving }: SyncedCode, isDryRun: boolean): string[] {
  const counts = `${counted(received.length, "snapshot")} received, ${sent.length} sent`;
  const sending = ({ id, branch, commits, files, untracked, turns, chat }: Leaving): string[] => [
    `${sent.includes(id) && !isDryRun ? "Sent" : "Would send"} ${suffixOfId(id)} of ${branch}: ` +
      [counted(commits, "unpushed commit"), counted(files.length, "file"), counted(turns, "turn")].join(", "),
    ...untracked.map((path) => `  untracked: ${path}`),
    ...(chat ? chat.split("\n").map((line) => `  > ${line}`) : []),
  ];
  return [
    `Code${isDryRun ? " (dry run)" : ""}: ${counts}${forgotten.length > 0 ? `, ${forgotten.length} forgotten there` : ""}`,
    ...leaving.flatMap(sending),
  ];
}

interface ProgressLine {
  show: (activity: string, percent?: number) => void;
  /** Call it before anything else is printed. */
  clear: () => void;
}

/** Work that is over sooner shows nothing. */
const QUIET_START = 400;
const REDRAW_PAUSE = 100;
const ERASE_LINE = "\r\x1b[K";

/** One line on a terminal's stderr that is written over as the work goes on. */
function progressLine(env: Environment): ProgressLine {
  const isShown = env.TERM !== "dumb" && isTerminal(STDERR);
  let nextDraw = performance.now() + QUIET_START;
  let isDrawn = false;
  return {
    show: (activity, percent) => {
      if (!isShown || performance.now() < nextDraw) return;
      nextDraw = performance.now() + REDRAW_PAUSE;
      isDrawn = true;
      const share = percent === undefined ? "" : ` ${Math.floor(percent)}%`;
      writeAll(STDERR, `${ERASE_LINE}majordomus: ${shorten(safeLine(activity), 50)}...${share}`);
    },
    clear: () => {
      if (isDrawn) writeAll(STDERR, ERASE_LINE);
      isDrawn = false;
    },
  };
}
