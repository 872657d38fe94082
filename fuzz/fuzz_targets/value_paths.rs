#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| patchlint::fuzzing::value_paths(data));
