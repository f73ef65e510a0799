#!/usr/bin/env bash
# Cargo runs this in place of rustc for the workspace's own crates, so the dependencies are compiled as usual.
case ${CARGO_CRATE_NAME:-} in
  # Build scripts have no libFuzzer to link with, and the root's uses the index crate.
  '' | build_script_build) exec "$@" ;;
  hardpan_index) exec "$@" -C opt-level=2 -C overflow-checks=on -C debug-assertions=on ;;
esac
exec "$@" -C opt-level=2 -C overflow-checks=on -C debug-assertions=on -C lto=off \
  -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=3 \
  -C llvm-args=-sanitizer-coverage-inline-8bit-counters -C llvm-args=-sanitizer-coverage-pc-table
