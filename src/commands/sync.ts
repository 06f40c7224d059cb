import { Failure } from "../base/failure";
import { counted, safeLine, shorten } from "../base/text";
import type { Environment, World } from "../base/world";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import type { Leaving, Synced, SyncedCode, SyncReport } from "../sync/exchange";
import { prepareSync, type SyncOptions } from "../sync/open-remote";
import { syncOwn, syncTeam, syncTeammate, turnAutoOn } from "../sync/sync";
import { setAutoSync } from "../sync/triggers";
import { asLines, isTerminal, remark, STDERR, writeAll } from "../system/process";
import { withFailures, type Flags, type Invocation, type Outcome } from "./command";
import { confirm } from "./input";

type Performed = Partial<SyncReport<object>> & { result: object; lines: string[] };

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
    progress: progress.show,
    confirm: (notice) => {
      progress.clear();
      remark(notice);
      return flags.has("yes") || confirm([], "Push them?");
    },
  };
  const { lines, ...report } = await perform({ ...world, warn }, flags, options).finally(progress.clear);
  const { result: json, remarks, failures = [] } = report;
  const text = asLines(lines.map(safeLine));
  return withFailures("sync", { json, text, remarks, isCommitted: !options.dryRun }, failures);
}

async function perform(world: World, flags: Flags, options: SyncOptions): Promise<Performed> {
  const [auto, from] = [flags.text("auto"), flags.text("from")];
  if (auto === "off") {
    if (options.remote !== undefined || options.asBranch)
      throw new Failure("usage", "--auto off takes no remote and no --as-branch", { hint: "leave that out" });
    setAutoSync(openWorkspace(world).store, undefined);
    return { result: { auto: false }, lines: ["Automatic sync: off"] };
  }
  const access = prepareSync(world, options, from === undefined && !flags.has("team"));
  const place = { remote: access.remote.name, url: access.remote.location };
  const remoteLine = `Remote: ${place.remote}${place.remote === place.url ? "" : ` (${place.url})`}`;
  if (auto === "on") {
    const report = await turnAutoOn(access);
    const lines = [remoteLine, ...(report ? linesOf(report.result, true) : []), "Automatic sync: on"];
    return { ...report, result: { ...place, ...report?.result, auto: true }, lines };
  }
  if (flags.has("team")) {
    const report = await syncTeam(access);
    const { teammates } = report.result;
    return {
      ...report,
      lines: [remoteLine, `Teammates: ${teammates.length}`, ...teammates.flatMap((each) => linesOf(each, false))],
    };
  }
  const report = await (from === undefined ? syncOwn(access) : syncTeammate(access, from));
  return { ...report, lines: [remoteLine, ...linesOf(report.result, true)] };
}

function linesOf(result: Synced, namesOthers: boolean): string[] {
  const { teammate, identity, ref, other_identities: others } = result;
  const advice = others > 0 && !teammate ? " (if one is yours, see `majordomus sync --help`)" : "";
  const line = (isShown: boolean, done: string, planned: string, { length }: readonly unknown[]): string[] =>
    isShown || length > 0 ? [`${result.dry_run ? planned : done}: ${counted(length, "record")}`] : [];
  return [
    `${teammate ? "Teammate" : "Identity"}: ${identity} (${ref})`,
    ...(namesOthers ? [`Other identities: ${others}${advice}`] : []),
    ...line(true, "Received", "Would receive", result.received),
    ...line(!teammate, "Sent", "Would send", result.sent),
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

/** Work that is over sooner shows nothing. */
const QUIET_START = 400;
const REDRAW_PAUSE = 100;
const ERASE_LINE = "\r\x1b[K";

/** One line on a terminal's stderr that is written over as the work goes on. `clear` it before printing. */
function progressLine(env: Environment): { show: SyncOptions["progress"]; clear: () => void } {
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
