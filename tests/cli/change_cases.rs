//! The pull requests of `testdata/change` that need no helm.

use crate::change_case::run_group;

#[test]
fn flux() {
    run_group("flux");
}

#[test]
fn mistakes() {
    run_group("mistakes");
}

#[test]
fn argo_cd() {
    run_group("argo");
}

#[test]
fn defaults() {
    run_group("defaults");
}
