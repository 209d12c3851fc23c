# shellcheck shell=bash
# Building for macOS and Windows on Linux.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# conda-forge has no standard library of 1.95 for macOS.
rust=1.96.0
need_conda rust "rust=$rust" "rust-std-aarch64-apple-darwin=$rust" "rust-std-x86_64-pc-windows-msvc=$rust"
PATH=$tools/rust/bin:$PATH
rust_tools=$tools/rust/lib/rustlib/$(rustc --print host-tuple)/bin
# In `target` itself, the two compilers would overwrite each other's programs.
export CARGO_TARGET_DIR=$top/target/cross

need_debian x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
export CC_x86_64_pc_windows_msvc=x86_64-w64-mingw32-gcc
export AR_x86_64_pc_windows_msvc=$rust_tools/llvm-ar
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=$top/.ci/wine-support/link
export RUST_LLD=$rust_tools/rust-lld
