import { sha256 } from "../base/world";
import { isRecordName, nextStamp, recordId, stampOfName, type ParsedRecord } from "../store/record";

/** The id of a record that has lost its name: the same each time, and on each machine. */
export function derivedId({ header, createdAt }: ParsedRecord, bytes: Buffer): string {
  const { branch, head, previous = "" } = header;
  const stamp = nextStamp(createdAt, isRecordName(`${previous}.md`) ? stampOfName(previous) : undefined);
  return recordId(stamp, branch, head, derivedSuffix(bytes));
}

export function derivedSuffix(bytes: Buffer): string {
  return sha256(bytes).slice(0, 16);
}
