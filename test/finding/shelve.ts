import { VAULT, type Repo } from "../support/sandbox";

/** Turns a record that was written here into one taken from a teammate. */
export function giveToTeammate(repo: Repo, { id, path }: { id: string; path: string }, teammate: string) {
  repo.write({
    [`${VAULT}/records/teammates/${teammate}/${id}.md`]: repo.read(path),
    [`${VAULT}/records/written/${id}.md`]: null,
    [path]: null,
  });
}

/** Changes both copies of a record. */
export function rewrite(
  repo: Repo,
  { id, path }: { id: string; path: string },
  change: (text: string) => string | Buffer,
) {
  const content = change(repo.read(path));
  repo.write({ [path]: content, [`${VAULT}/records/written/${id}.md`]: content });
}
