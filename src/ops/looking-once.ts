import type { Workspace } from "./workspace";

/** The journal, the snapshot and the drift all read the working tree. */
export function lookingOnce({ checkout, ...workspace }: Workspace): Workspace {
  return { ...workspace, checkout: { ...checkout, git: { ...checkout.git, memory: { blobs: new Map() } } } };
}
