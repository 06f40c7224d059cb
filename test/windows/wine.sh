#!/usr/bin/env bash
# Runs Windows Node under Wine with these arguments; by default, the suite in this folder. On Debian 12 with micromamba
# it installs the rest, once, into $MAJORDOMUS_WINE_CACHE: Node from conda-forge, and git built from Debian's source.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${MAJORDOMUS_WINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/majordomus/wine}
target=x86_64-w64-mingw32
mkdir -p "$cache/bin"

install_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

install_node() {
  micromamba create -q -y -p "$work/node" -c conda-forge --platform win-64 --no-deps nodejs=22 >/dev/null
  cp "$work/node/node.exe" "$cache/bin/"
}

# With package lists of its own, so that the machine's apt needs no source entry.
fetch_git_source() {
  mkdir -p lists/partial
  apt-get indextargets --format 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
    'Identifier: Packages' 'Origin: Debian' | sort -u >sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source --download-only git
  tar -xf git_*.orig.tar.xz --strip-components=1
}

build_git() (
  mkdir "$work/git" && cd "$work/git"
  fetch_git_source
  # Windows ignores the case of a header's name, and the cross compiler does not.
  mkdir spellings
  for header in NTSecAPI Psapi tlHelp32; do echo "#include <${header,,}.h>" >"spellings/$header.h"; done
  cat >config.mak <<MAKE
CC = $target-gcc
AR = $target-ar
RC = $target-windres -O coff
CFLAGS = -O0 -w -pipe -Ispellings
LDFLAGS = -static -s
undefine NEEDS_LIBICONV
undefine HAVE_LIBCHARSET_H
undefine USE_LIBPCRE
undefine USE_NED_ALLOCATOR
$(printf 'NO_%s = 1\n' CURL EXPAT GETTEXT ICONV OPENSSL)
%.o: CFLAGS += \$(if \$(filter compat/% sha1dc/%,\$@),,-include git-compat-util.h)
%.h.gch: %.h ; \$(CC) \$(ALL_CFLAGS) -o \$@ \$<
MAKE
  local make=(make -s "-j$(nproc)" uname_S=MINGW uname_R=3 MSYSTEM=MINGW64)
  # Most of the time would go into reading windows.h again for each file.
  "${make[@]}" git-compat-util.h.gch
  "${make[@]}" git.exe
  cp git.exe "$cache/bin/"
)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
command -v wine >/dev/null || install_packages wine wine64
[[ -f $cache/bin/node.exe ]] || install_node
if [[ ! -f $cache/bin/git.exe || ! -f $cache/bin/sh.exe ]]; then
  [[ -f /usr/$target/include/zlib.h ]] && command -v $target-gcc make xz >/dev/null ||
    install_packages gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make xz-utils
  $target-gcc -o "$cache/bin/sh.exe" "$here/sh.c"
  [[ -f $cache/bin/git.exe ]] || build_git
fi

export WINEPREFIX=$cache/prefix WINEPATH=Z:$cache/bin WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
if [[ ! -f $WINEPREFIX/ready ]]; then
  # Node refuses the Windows 7 that Wine claims to be.
  wine winecfg -v win10 >/dev/null 2>&1
  touch "$WINEPREFIX/ready"
fi

(($# > 0)) || set -- --test-reporter=spec "Z:$here/commands.test.mjs"
# Windows Node cannot take a Unix pipe or terminal for its standard streams.
status=0
wine "$cache/bin/node.exe" "$@" </dev/null >"$work/output" 2>&1 || status=$?
cat "$work/output"
exit $status
