// Each identity has a ref for its records and one for its code. The first release looks only at the first, unbranched.
import { BRANCH_PREFIX } from "../git/checkout";

export type RefKind = "handovers" | "code";

export interface RefName {
  kind: RefKind;
  /** An identity's sixteen hex digits. */
  who: string;
  isBranch: boolean;
}

export const REF_FOLDERS = ["refs/majordomus/", `${BRANCH_PREFIX}majordomus/`] as const;

export function formatRef({ kind, who, isBranch }: RefName): string {
  return `${REF_FOLDERS[isBranch ? 1 : 0]}${kind}/${who}`;
}

export function parseRef(ref: string): RefName | undefined {
  const [, heads, kind, who] = /^refs\/(heads\/)?majordomus\/(handovers|code)\/([0-9a-f]{16})$/.exec(ref) ?? [];
  return who === undefined ? undefined : { kind: kind as RefKind, who, isBranch: heads !== undefined };
}

/** The identities that have records among these refs. */
export function identitiesIn(refs: Iterable<string>): string[] {
  const names = [...refs].flatMap((ref) => parseRef(ref) ?? []);
  return [...new Set(names.filter(({ kind }) => kind === "handovers").map(({ who }) => who))];
}
