# shellcheck shell=bash
# Installing and building, for tools/demo, tools/test and .ci/run. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(gcc libc6-dev meson ninja-build pkg-config
    libxml2-dev libjansson-dev libdeflate-dev libfftw3-dev libopenblas0 librandom123-dev)
if command -v nvcc >/dev/null; then
    build_packages+=(g++)
fi

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing. A failure is not fatal: they may have come
# from elsewhere, such as a cluster's modules, and otherwise the next step names what it lacks.
install_missing() {
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}" >&2
    if command -v apt-get >/dev/null; then
        as_root apt-get update -qq || true
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" && return
    fi
    echo "Could not install them; going on without." >&2
}

# configure FOLDER [MESON OPTION...]. Configuring again finds packages that were installed since.
configure() {
    if [[ -f $1/build.ninja ]]; then meson setup --reconfigure "$@"; else meson setup "$@"; fi
}

# run_tests FOLDER [PYTEST OPTION...]. Debian's python3 is the one that sees Debian's numpy and pytest.
run_tests() {
    local folder=$1
    shift
    ninja -C "$folder"
    meson test -C "$folder" --suite unit --print-errorlogs
    SMEARCTL=$folder/smearctl /usr/bin/python3 -m pytest --quiet \
        --numprocesses auto --maxprocesses 8 --dist loadfile "$@"
}
