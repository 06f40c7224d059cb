import * as fs from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { errorCode } from "../../base/errors";
import { Failure } from "../../base/failure";
import { replaceAtomically } from "../../system/files";
import { UnfitFile } from "./adapter";

const MAX_BYTES = 64 * 1024 * 1024;

/** Undefined when there is no such file. */
export function readConfig(path: string): string | undefined {
  let stats: fs.Stats | undefined;
  try {
    stats = fs.statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) !== "ENOTDIR") throw error;
  }
  if (!stats) return undefined;
  if (!stats.isFile()) throw new UnfitFile("it is not a plain file");
  if (stats.size > MAX_BYTES) throw new UnfitFile("it is larger than 64 MiB");
  const bytes = fs.readFileSync(path);
  const text = bytes.toString();
  if (!Buffer.from(text).equals(bytes)) throw new UnfitFile("it is not UTF-8");
  return text;
}

/** The file to write, so that a link, as into a folder of dotfiles, stays a link. `worktree` is one that holds it. */
export function targetOf(path: string, worktree: string | undefined): string {
  const target = followLinks(path);
  // A repository that was just cloned must not steer a write to the user's own files, or to git's.
  if (worktree !== undefined) {
    const root = fs.realpathSync(worktree);
    if (!target.startsWith(root + sep) || target.startsWith(join(root, ".git") + sep)) {
      throw new Failure("unsafe_path", `${path} is reached through a symbolic link that leads out of the worktree`, {
        hint: "replace the link with a real folder or file, or use `majordomus setup --user`",
      });
    }
  }
  return target;
}

function followLinks(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  const parent = followLinks(dirname(path));
  if (fs.existsSync(parent) && !fs.statSync(parent).isDirectory()) throw new UnfitFile(`${parent} is not a folder`);
  if (fs.lstatSync(path, { throwIfNoEntry: false })) throw new UnfitFile(`${path} is a symbolic link to nothing`);
  return join(parent, basename(path));
}

/** Replaces the file in one step, and keeps its mode and owner. A new one in no worktree is private. */
export function writeConfig(path: string, text: string, worktree: string | undefined): void {
  makeFolder(dirname(path));
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const fill = (descriptor: number): void => {
    fs.writeFileSync(descriptor, text);
    giveTo(old ?? fs.statSync(dirname(path)), descriptor);
    if (old) fs.fchmodSync(descriptor, old.mode & 0o7777);
  };
  replaceAtomically(path, { mode: old || worktree === undefined ? 0o600 : 0o666, fill, flush: true });
}

/** Also the folders that it leaves empty in a worktree, which would count as a trace of the host, and a skill's own. */
export function removeConfig(path: string, worktree: string | undefined): void {
  fs.unlinkSync(path);
  const kept = worktree ?? dirname(basename(path) === "SKILL.md" ? dirname(path) : path);
  for (let folder = dirname(path); folder.startsWith(kept + sep); folder = dirname(folder)) {
    if (fs.readdirSync(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}

function makeFolder(path: string): void {
  if (fs.existsSync(path)) return;
  makeFolder(dirname(path));
  fs.mkdirSync(path);
  giveTo(fs.statSync(dirname(path)), path);
}

/** Run as root, as in a container, we must not leave files that their user cannot change. */
function giveTo({ uid, gid }: fs.Stats, file: string | number): void {
  if (process.geteuid?.() !== 0 || (uid === 0 && gid === 0)) return;
  if (typeof file === "number") fs.fchownSync(file, uid, gid);
  else fs.chownSync(file, uid, gid);
}
