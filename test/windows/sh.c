/* Git has a shell start the other end of a local remote: sh -c "git-receive-pack 'PATH'". The shell of Git for Windows
   does not run under Wine, so this takes its place, for that one kind of line. */
#include <process.h>
#include <stdio.h>

int main(int argc, char **argv) {
  char service[32], path[1024], quoted[1030];
  if (argc < 3 || sscanf(argv[2], "git-%31s '%1023[^']'", service, path) != 2) {
    fputs("sh: only git's own services can be started here\n", stderr);
    return 127;
  }
  snprintf(quoted, sizeof quoted, "\"%s\"", path);
  return _spawnlp(_P_WAIT, "git.exe", "git", service, quoted, NULL);
}
