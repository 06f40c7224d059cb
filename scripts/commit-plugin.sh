#!/bin/sh
# Usage: commit-plugin.sh TARBALL TAG, in a checkout that may be overwritten. Pushes the packed package as the next commit
# of origin's branch `plugin`. The branch keeps its history, because hosts update a marketplace by pulling.
set -eu

if git ls-remote --exit-code --heads origin plugin >/dev/null; then
  git fetch --quiet origin plugin
  git checkout --quiet -B plugin FETCH_HEAD
  git rm -rq .
else
  git switch --quiet --orphan plugin
fi
tar -xzf "$1" --strip-components=1
# The branch has no source, so an install from it must not try to build.
npm pkg delete scripts devDependencies
git add --all --force
git -c user.name=majordomus -c user.email=majordomus@invalid commit --quiet --allow-empty -m "Release $2"
git push --quiet origin plugin
