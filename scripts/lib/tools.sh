# shellcheck shell=bash
# Installs the tools of the checks under the user's cache folder, and puts them on PATH. Source it from the repository's
# root. It needs Python 3.11 or later, micromamba and, for Prometheus, Debian's apt.

cache="${XDG_CACHE_HOME:-$HOME/.cache}/precedent-ci"

# Takes a folder's name and packages of conda-forge.
use_conda() {
    local prefix="$cache/$1"
    shift
    if [[ "$(cat "$prefix/installed" 2> /dev/null)" != "$*" ]]; then
        rm -rf "$prefix"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
        echo "$*" > "$prefix/installed"
    fi
    export PATH="$prefix/bin:$PATH"
}

use_linters() {
    use_conda tools 'buf=1' 'cargo-deny=0.19' 'shellcheck=0.11'
}

use_helm() {
    use_conda helm 'kubernetes-helm=4'
}

# The plugins go into a configuration folder of their own, which leaves the user's as it is.
use_docker_plugins() {
    # conda-forge's buildx reports no version, for which later versions of Compose refuse to build.
    use_conda docker docker-buildx 'docker-compose=2.26'
    export DOCKER_CONFIG="$cache/docker/config"
    mkdir -p "$DOCKER_CONFIG/cli-plugins"
    ln --symbolic --force "$cache"/docker/bin/docker-{buildx,compose} "$DOCKER_CONFIG/cli-plugins"
}

# Takes a folder's name and a file of requirements.
use_venv() {
    local prefix="$cache/$1"
    if ! cmp --silent "$2" "$prefix/installed"; then
        python3 -m venv --clear "$prefix"
        "$prefix/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
        cp "$2" "$prefix/installed"
    fi
    export PATH="$prefix/bin:$PATH"
}

use_python() {
    use_venv python scripts/requirements.txt
}

use_model_servers() {
    # Ollama crashes if it finds llama.cpp's libraries beside its own.
    use_conda ollama 'ollama=0.24=cpu*'
    use_conda llama-cpp 'llama.cpp=9222=cpu*'
    use_venv python-servers tests/e2e/long/requirements.txt
}

# conda-forge's build has no promtool. Debian's is unpacked and not installed, which needs no root and starts no service.
use_prometheus() {
    local prefix="$cache/prometheus"
    if ! [[ -x "$prefix/usr/bin/promtool" ]]; then
        mkdir -p "$prefix/lists/partial"
        local apt=(apt-get -qq -o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix" -o "APT::Sandbox::User=$(id -un)")
        (cd "$prefix" && "${apt[@]}" update && "${apt[@]}" download prometheus && dpkg --extract prometheus_*.deb .)
    fi
    export PATH="$prefix/usr/bin:$PATH"
}
