import type { Git } from "../git/run";
import type { Catalog } from "../store/catalog";
import type { PrivateRepository } from "./private-repository";
import type { RefContents } from "./ref-layout";

/** Says what is going on, and how far it is, from 0 to 100, when that is known. */
export type Progress = (activity: string, percent?: number) => void;

/** One look at both sides. A sync that loses a race takes another. */
export interface Round {
  /** Runs in `repository`. */
  git: Git;
  repository: PrivateRepository;
  /** The remote's side, at `repository.tip`. */
  contents: RefContents;
  /** Our side, with every worktree's store. */
  catalog: Catalog;
  dryRun: boolean;
  progress: Progress;
}
