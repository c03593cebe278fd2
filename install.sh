#!/bin/sh
# Installs Fairform on macOS or Linux, with a Python of its own, and puts its extension into Blender.
#   sh install.sh [WHEEL]
set -eu

fail() {
    echo "$1" >&2
    exit "$2"
}

has_uv() {
    uv tool install --help 2>/dev/null | grep -q -e --torch-backend
}

package=${1:-$(dirname "$0")}
[ -f "$package" ] || [ -f "$package/pyproject.toml" ] ||
    fail "Fairform is not at $package: unpack the whole download, or give the path of its wheel." 2
# A bare name would be looked up on PyPI.
case $package in /*) ;; *) package=$PWD/$package ;; esac

own_path=$PATH
has_uv || PATH=$HOME/.local/bin:$PATH
if ! has_uv; then
    { curl -LsSf https://astral.sh/uv/install.sh || wget -qO- https://astral.sh/uv/install.sh; } |
        UV_INSTALL_DIR="$HOME/.local/bin" sh || true
    hash -r
    has_uv || fail "uv could not be downloaded: check the network, or install uv yourself, and try again." 1
fi
uv=$(command -v uv)
PATH=$own_path

# Left to itself, uv would also fetch gigabytes for an Intel or AMD GPU.
backend=cpu
if command -v nvidia-smi >/dev/null; then backend=auto; fi

"$uv" tool install --reinstall --compile-bytecode \
    --python "${UV_PYTHON:-3.13}" --torch-backend "${UV_TORCH_BACKEND:-$backend}" "$package" ||
    fail "Fairform was not installed: see uv's message above, and docs/install.md." 1
"$uv" tool update-shell 2>/dev/null || true # it fails if it has been done, and this terminal is older
"$("$uv" tool dir --bin)/fairform" setup
echo "To check the installation, run \`fairform doctor\` in a new terminal."
