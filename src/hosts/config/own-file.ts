import { UnfitFile, type ConfigEntry } from "./adapter";

interface OwnFile extends Pick<ConfigEntry, "path" | "purpose" | "isIn" | "programIn"> {
  content: string;
  /** What such a file is called. */
  noun: string;
}

/** A file that is ours from its first line to its last. */
export function ownFileEntry({ content, noun, ...entry }: OwnFile): ConfigEntry {
  return {
    ...entry,
    add: (text) => {
      if (text !== undefined && !entry.isIn(text))
        throw new UnfitFile(`it is a ${noun} that \`majordomus setup\` did not write`);
      // Git may have changed its line ends.
      return text?.replaceAll("\r\n", "\n") === content ? text : content;
    },
    remove: (text) => (entry.isIn(text) ? undefined : text),
  };
}
