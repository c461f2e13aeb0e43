#!/usr/bin/env bash
# Builds a Linux binary and a wheel that need no newer glibc than 2.28, by linking with zig, and checks both.
# Usage: scripts/portable.sh [FOLDER]; they go into target/portable by default. It needs cargo, python3 and objdump.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=${CARGO_TARGET_DIR:-$root/target}
out=$(realpath -m "${1:-$build/portable}")
target=$(uname -m)-unknown-linux-gnu
glibc=2.28
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/tools"
export PATH="$work/tools/bin:$PATH"
pip install --quiet 'maturin>=1.9.4,<2' ziglang cargo-zigbuild

cd "$root"
cargo zigbuild --release --locked --target "$target.$glibc"
install -D "$build/$target/release/flavfit" "$out/flavfit"
maturin build --release --locked --zig --target "$target" --compatibility "manylinux_${glibc/./_}" --out "$work/wheel"
cp "$work"/wheel/*.whl "$out"

# Each must run the main job with no checkout in sight.
cd "$work"
pip install --quiet wheel/*.whl
for file in "$out/flavfit" tools/lib/python*/site-packages/flavfit/_native*.so; do
    newest=$(objdump -T "$file" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
    echo "$(basename "$file") needs $newest"
    printf '%s\n' "$newest" "GLIBC_$glibc" | sort -V --check=quiet
done
"$out/flavfit" run belle_glw --quiet --out binary
flavfit run belle_glw --quiet --out wheel
cmp {binary,wheel}/scans/belle_glw/phi3.csv
ls "$out"
