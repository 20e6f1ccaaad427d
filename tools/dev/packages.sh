#!/bin/sh
# Finds what is missing for some kinds of work, and names or installs its Debian packages.
#
#   packages.sh check|install GROUP...        groups: build demo test live fuzz coverage format lint ci debian
#
# It looks for the programs and headers themselves, so those from any other source count too.
set -eu

CC=${CC:-cc}
mode=$1
shift
groups=" $* "

# Group, header or program, package.
needs() {
    while read -r group thing package; do
        case $groups in *" $group "*) echo "$thing $package" ;; esac
    done <<EOF
build  ar                binutils
build  pkg-config        pkgconf
build  stdio.h           libc6-dev
build  sqlite3.h         libsqlite3-dev
build  gsl/gsl_rng.h     libgsl-dev
build  csv.h             libcsv-dev
build  yaml.h            libyaml-dev
build  jansson.h         libjansson-dev
build  glib-2.0/glib.h   libglib2.0-dev
build  zlib.h            zlib1g-dev
build  zstd.h            libzstd-dev
demo   gnuplot           gnuplot-nox
test   gnuplot           gnuplot-nox
test   cmocka.h          libcmocka-dev
test   python3           python3
live   python3           python3
live   ip                iproute2
live   ps                procps
live   unshare           util-linux
live   hostname          hostname
fuzz   clang             clang
coverage gcovr           gcovr
ci     make              make
ci     clang             clang
debian chromium          chromium
format clang-format      clang-format
lint   clang-format      clang-format
lint   clang-tidy        clang-tidy
lint   mypy              mypy
lint   shellcheck        shellcheck
EOF
}

have() {
    command -v "$1" >/dev/null 2>&1
}

missing_programs() {
    have "${CC%% *}" || case $CC in *clang*) echo clang ;; *) echo gcc ;; esac
    needs | while read -r thing package; do
        case $thing in *.h) ;; *) have "$thing" || echo "$package" ;; esac
    done
}

# One run of the preprocessor answers for them all. Without a compiler, all count as missing.
missing_headers() {
    if have "${CC%% *}"; then
        # shellcheck disable=SC2086 # both may hold several words
        needs | sed -n 's/^\(.*\.h\) \(.*\)/#if !__has_include(<\1>)\n\2\n#endif/p' |
            $CC ${CPPFLAGS:-} -E -P -x c -
    else
        needs | sed -n 's/^.*\.h //p'
    fi
}

missing() {
    { missing_programs && missing_headers; } | sort -u | xargs
}

refuse() {
    printf '%s\n' "$1" "On Debian or Ubuntu:" \
        "  sudo apt-get update && sudo apt-get install $packages" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

packages=$(missing)
[ -n "$packages" ] || exit 0
[ "$mode" = install ] || refuse "Missing packages: $packages"
have apt-get || refuse "Missing packages, and no apt-get to install them: $packages"
[ "$(id -u)" -eq 0 ] || have sudo || refuse "Missing packages, and no sudo to install them: $packages"

echo "Installing missing packages with apt-get: $packages"
# One unreachable source fails the update, though the others may serve.
apt_get update || echo "apt-get update failed; trying with the lists at hand." >&2
# shellcheck disable=SC2086 # one word a package
apt_get install -y --no-install-recommends $packages >/dev/null || refuse "The installation failed."
packages=$(missing)
[ -z "$packages" ] || refuse "Still missing after the installation: $packages"
