//! Generated kustomizations, built by both programs.
//!
//! `REFERENCE_CASES` and `REFERENCE_SEED` give the count and the first seed. `REFERENCE_CACHE` names a
//! folder that keeps kustomize's answers between runs.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::answer::Answer;
use crate::generate;
use crate::support::Repo;

/// The one documented difference that generated cases reach. It is counted apart.
const KNOWN_SKIP: &str = "only kustomize can compute the name hash";

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn kustomize(repo: &Repo, files: &str) -> Answer {
    let name: String = Sha256::digest(files).iter().map(|byte| format!("{byte:02x}")).collect();
    let Some(entry) = std::env::var_os("REFERENCE_CACHE").map(|cache| PathBuf::from(cache).join(name)) else {
        return Answer::of_kustomize(repo, generate::TARGET);
    };
    let (built, refused) = (entry.with_extension("built"), entry.with_extension("refused"));
    let kept = std::fs::read_to_string(&built).map(Answer::Built);
    kept.or_else(|_| std::fs::read_to_string(&refused).map(Answer::Refused)).unwrap_or_else(|_| {
        let answer = Answer::of_kustomize(repo, generate::TARGET);
        match &answer {
            Answer::Built(text) => std::fs::write(built, text).unwrap(),
            Answer::Refused(message) => std::fs::write(refused, message).unwrap(),
        }
        answer
    })
}

#[test]
#[ignore = "needs kustomize"]
fn generated_kustomizations_agree_with_kustomize() {
    let (first, count) = (setting("REFERENCE_SEED", 1), setting("REFERENCE_CASES", 250));
    let (mut built, mut skipped, mut disagreeing) = (0, Vec::new(), Vec::new());
    for seed in first..first + count {
        let files = generate::case(seed);
        let repo = Repo::new(&files);
        let theirs = kustomize(&repo, &files);
        built += u64::from(matches!(theirs, Answer::Built(_)));
        let ours = Answer::of_patchlint(&repo, generate::TARGET);
        let Some(difference) = theirs.difference(&ours) else { continue };
        if matches!(&ours, Answer::Refused(message) if message.contains(KNOWN_SKIP)) {
            skipped.push(seed);
        } else {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed-{seed}.txt"));
            std::fs::write(&kept, files).unwrap();
            println!("seed {seed}, kept in {}: {difference}", kept.display());
            disagreeing.push(seed);
        }
    }
    println!(
        "{count} cases: kustomize builds {built}; patchlint skips {skipped:?}, and {} disagree",
        disagreeing.len()
    );
    assert!(skipped.len() as u64 <= 1 + count / 100, "the known skip should be rare");
    assert!(disagreeing.is_empty(), "seeds {disagreeing:?}");
    assert!(count < 50 || built * 2 > count, "most cases should build, or little output is compared");
}

#[test]
fn a_seed_decides_its_case() {
    assert_eq!(generate::case(7), generate::case(7));
    assert_ne!(generate::case(7), generate::case(8));
}
