// The address holds all that is shown, so a reload, a bookmark and Back bring it again: `#ID&filter=TEXT&written`.

export interface View {
  /** Empty for the first lane's note. */
  id: string;
  filter: string;
  /** The note's text as it was written, and not formatted. */
  isWritten: boolean;
  /** On a narrow screen, where only one of them fits: the timeline, and not the note. */
  isTimeline: boolean;
}

export function viewOfAddress(hash: string): View {
  const [id = "", ...rest] = hash.slice(1).split("&");
  const keys = new URLSearchParams(rest.join("&"));
  return {
    // Unlike decodeURIComponent, this takes a stray "%".
    id: new URLSearchParams(`id=${id}`).get("id") ?? "",
    filter: keys.get("filter") ?? "",
    isWritten: keys.has("written"),
    isTimeline: id === "" || keys.has("timeline"),
  };
}

export function addressOf({ id, filter, isWritten, isTimeline }: View): string {
  const keys = [
    filter !== "" && new URLSearchParams({ filter }).toString(),
    isWritten && "written",
    isTimeline && id !== "" && "timeline",
  ];
  return `#${[encodeURIComponent(id), ...keys.filter(Boolean)].join("&")}`;
}
