#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| patchlint::fuzzing::application_set(data));
