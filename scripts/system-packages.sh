# shellcheck shell=bash
# Sourced. Installs programs with apt on Debian and Ubuntu, and with Homebrew on macOS.

say() { printf 'setup: %s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        fail "This step needs root, and sudo is missing. Run it as root, then try again: $*"
    fi
}

uses_apt() { [ "$(uname)" = Linux ] && have apt-get; }

refresh_apt() {
    [ -z "${apt_refreshed:-}" ] || return 0
    # One broken third-party source fails the update, yet the packages needed here may still install.
    as_root apt-get update -qq || say "apt-get update failed; using the package lists as they are."
    apt_refreshed=yes
}

apt_offers() {
    refresh_apt
    [[ "$(LC_ALL=C apt-cache policy "$1")" =~ Candidate:\ [0-9] ]]
}

install_packages() {
    if uses_apt; then
        say "Installing $* with apt."
        refresh_apt
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "$@"
    elif have brew; then
        say "Installing $* with Homebrew."
        brew install "$@"
    else
        fail "Found neither apt nor Homebrew (https://brew.sh). Install $* yourself, then try again."
    fi
}
