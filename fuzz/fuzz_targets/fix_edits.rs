#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| patchlint::fuzzing::fix_edits(data));
