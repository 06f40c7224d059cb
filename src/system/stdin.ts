interface PipeBinding {
  Pipe: new (type: number) => { open: (descriptor: number) => number };
}

/** Node would close the pipe if it were collected. */
const opened: object[] = [];

/**
 * Makes a read of an empty pipe fail at once. `process.stdin` does that too, by this same call, but first loads all
 * of Node's streams and sockets, which takes a quarter as long as an empty script.
 */
export function makeStdinNonBlocking(): void {
  try {
    const { Pipe } = (process as unknown as { binding: (name: string) => PipeBinding }).binding("pipe_wrap");
    const pipe = new Pipe(0);
    opened.push(pipe);
    pipe.open(0);
  } catch {
    // The binding is deprecated, and a later Node may drop it.
    opened.push(process.stdin);
  }
}
