# Sourced by the scripts that test on another system. Everything goes into $scratch, until the exit.
command -v micromamba >/dev/null || { echo "Install micromamba: it fetches the other system's Python." >&2; exit 1; }
scripts/install --dev
export PATH="$PWD/.venv/bin:$PATH" LC_ALL=C.UTF-8
scratch=$(mktemp -d)
unset PYTHONDONTWRITEBYTECODE # or every command compiles all its imports again
trap 'rm -rf "$scratch"' EXIT

# install_python FOLDER CONDA_PLATFORM
install_python() {
    micromamba create --quiet --yes --prefix "$scratch/conda" --platform "$2" --channel conda-forge python=3.13
    mv "$scratch/conda" "$1"
}

# install_wheel SITE_PACKAGES UV_PLATFORM PACKAGE...; unlike pip, uv reads markers for that platform.
install_wheel() {
    python -m build --outdir "$scratch" . >"$scratch/log" 2>&1 || { cat "$scratch/log"; exit 1; }
    uv pip install --quiet --python .venv --target "$1" --python-platform "$2" --python-version 3.13 \
        --only-binary :all: --link-mode copy "$scratch"/*.whl hypothesis pytest "${@:3}"
}
