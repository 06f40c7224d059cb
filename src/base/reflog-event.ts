export type RefChange =
  /** `reset`: made anew over a branch of this name, as by `switch -C`. `source` is as the user typed it. */
  | { kind: "created" | "reset"; source: string }
  /** Branch names. In a switch, a detached HEAD goes by its commit. */
  | { kind: "renamed" | "copied" | "switched"; from: string; to: string }
  /** A commit was made here. `picked` is a cherry-pick, a revert or a mailed patch. */
  | { kind: "committed"; how: "plainly" | "merged" | "picked" | "rebased" }
  /** `git reset`. */
  | { kind: "rewound" }
  /** It moved and no commit was made: a fast-forward, or the start or end of a rebase. */
  | { kind: "followed" }
  | { kind: "other" };

/** One entry of a reflog. */
export type ReflogEvent = RefChange & {
  /** Where the ref pointed afterwards. */
  commit: string;
  /** Milliseconds, cut to whole seconds. */
  time: number;
};
