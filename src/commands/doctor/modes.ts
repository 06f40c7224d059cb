import { chmodSync, existsSync, lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { counted } from "../../base/text";
import { isWithin, shownPath, type Store } from "../../store/layout";
import type { Workspace } from "../../store/workspace";
import { FILE_MODE, FOLDER_MODE, giveToOwner } from "../../store/write-files";
import { listFolder } from "../../system/files";
import { HAS_FILE_MODES } from "../../system/process";
import { fault, mendableFault, remark, type Finding } from "./finding";

const MAX_NAMED = 10;

interface StoreEntry {
  path: string;
  stats: Stats;
}

/** Our files are private, and belong to whoever the worktree does. */
export function checkModes({ store }: Workspace): Finding[] {
  if (!HAS_FILE_MODES) return [];
  const entries = ourEntries(store);
  const wrong = entries.filter(hasWrongMode);
  const byUmask = wrong.filter((entry) => mayBeShellToolMode(store, entry));
  const faulty = wrong.filter((entry) => !mayBeShellToolMode(store, entry));
  return [...modeFaults(store, faulty), ...umaskRemarks(store, byUmask), ...ownerFaults(store, entries)];
}

/** The shell tool makes its records private, and leaves its folders, tasks and ledger to the umask. */
function mayBeShellToolMode(store: Store, { path, stats }: StoreEntry): boolean {
  const shared = [store.local, store.state, store.handovers, store.task, store.ledger];
  const usual = stats.isFile() ? [0o640, 0o644, 0o660, 0o664] : [0o750, 0o755, 0o770, 0o775];
  return (shared.includes(path) || isWithin(path, store.archive)) && usual.includes(stats.mode & 0o777);
}

function umaskRemarks(store: Store, entries: StoreEntry[]): Finding[] {
  const [first] = entries;
  if (!first) return [];
  const more = entries.length > 1 ? ` and ${counted(entries.length - 1, "more path")}` : "";
  const message = `other users may read ${shownPath(store, first.path)}${more}, as the shell tool leaves them`;
  const mend = (): void => entries.forEach((entry) => chmodSync(entry.path, wantedMode(entry)));
  return [{ ...remark("wrong_mode", message, "none is needed; `majordomus doctor --fix` makes them private"), mend }];
}

function ourEntries(store: Store): StoreEntry[] {
  // Of the store only what is ours: the shell tool keeps other files beside them.
  const ours = [store.handovers, store.closings, store.archive, store.task, store.ledger, store.vault];
  return [...[store.local, store.state].flatMap(entryAt), ...ours.flatMap(entriesFrom)];
}

function entryAt(path: string): StoreEntry[] {
  const stats = existsSync(path) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  return stats && (stats.isFile() || stats.isDirectory()) ? [{ path, stats }] : [];
}

function entriesFrom(path: string): StoreEntry[] {
  return entryAt(path).flatMap((entry) => {
    const names = entry.stats.isDirectory() ? readableNames(path) : [];
    // In a repository of git's the modes are git's, and its private folder shields them.
    if (names.includes("HEAD") && names.includes("objects")) return entry;
    return [entry, ...names.filter((name) => !name.startsWith(".")).flatMap((name) => entriesFrom(join(path, name)))];
  });
}

/** The folder's own mode or owner is reported instead. */
function readableNames(folder: string): string[] {
  try {
    return listFolder(folder);
  } catch {
    return [];
  }
}

function wantedMode({ stats }: StoreEntry): number {
  return stats.isFile() ? FILE_MODE : FOLDER_MODE;
}

function hasWrongMode(entry: StoreEntry): boolean {
  return (entry.stats.mode & 0o777) !== wantedMode(entry);
}

function modeFaults(store: Store, wrong: StoreEntry[]): Finding[] {
  const octal = (bits: number): string => (bits & 0o777).toString(8).padStart(4, "0");
  const setMode = (entry: StoreEntry): void => {
    chmodSync(entry.path, wantedMode(entry));
    // A closed folder hid what is in it.
    if (!entry.stats.isDirectory() || (entry.stats.mode & FOLDER_MODE) === FOLDER_MODE) return;
    const inside = ourEntries(store).filter(({ path }) => path.startsWith(`${entry.path}/`));
    inside.filter(hasWrongMode).forEach(setMode);
  };
  const findings = wrong.slice(0, MAX_NAMED).map((entry) => {
    const message = `${shownPath(store, entry.path)} has mode ${octal(entry.stats.mode)}, not ${octal(wantedMode(entry))}`;
    return mendableFault("wrong_mode", message, "sets it", () => setMode(entry));
  });
  const others = wrong.slice(MAX_NAMED);
  if (others.length === 0) return findings;
  const message = `the mode is wrong on ${counted(others.length, "more path")}`;
  return [...findings, mendableFault("wrong_mode", message, "sets them", () => others.forEach(setMode))];
}

/** What root leaves when it is killed between making a file and giving it away, and the shell tool always. */
function ownerFaults(store: Store, entries: StoreEntry[]): Finding[] {
  const isUsers = store.owner !== undefined || process.geteuid?.() !== 0;
  const [first, ...others] = isUsers ? entries.filter(({ stats }) => stats.uid === 0) : [];
  // Some mounts show every file as root's, and let anyone in.
  if (!first || lstatSync(store.root).uid === 0) return [];
  const more =
    others.length > 0 ? `, as ${others.length > 1 ? "do" : "does"} ${counted(others.length, "more path")}` : "";
  const message = `${shownPath(store, first.path)} belongs to root${more}, and not to the worktree's owner`;
  const giveBack = (): void => [first, ...others].forEach(({ path }) => giveToOwner(store, path));
  return [
    fault("wrong_owner", message, "`majordomus doctor --fix`, run as root, gives it back", store.owner && giveBack),
  ];
}
