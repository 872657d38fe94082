//! Measures how the cost of `check` grows, and what a pull request costs: `cargo bench`.
//!
//! `cargo bench -- WORD` prints only the tables of `releases`, `growth`, `shapes` or `fleet`. `PATCHLINT` names another
//! binary to measure. `BENCH_DIR` keeps the generated repositories there.
#![allow(clippy::unwrap_used)]

#[path = "../../tests/reference/counting_helm.rs"]
mod counting_helm;
mod fleet;
mod releases;
mod repositories;
#[allow(dead_code)]
#[path = "../../tests/reference/server.rs"]
mod server;
mod shapes;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

const RUNS: usize = 5;
const KUSTOMIZE_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
struct Cost {
    cpu: f64,
    wall: f64,
    mebibytes: f64,
}

fn measure(program: &str, arguments: &[&str], folder: &Path) -> Option<Cost> {
    let started = Instant::now();
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).env_remove("GITHUB_ACTIONS").stdout(Stdio::null());
    let used = command.spawn().ok()?.wait4().unwrap();
    let usage = used.rusage;
    let cost = Cost {
        cpu: (usage.utime + usage.stime).as_secs_f64(),
        wall: started.elapsed().as_secs_f64(),
        mebibytes: usage.maxrss as f64 / 1048576.0,
    };
    used.status.success().then_some(cost)
}

fn patchlint(arguments: &[&str], folder: &Path) -> Cost {
    median(&std::env::var("PATCHLINT").unwrap_or(env!("CARGO_BIN_EXE_patchlint").to_owned()), arguments, folder)
}

/// The run with the median CPU time.
fn median(program: &str, arguments: &[&str], folder: &Path) -> Cost {
    let mut costs: Vec<Cost> = (0..RUNS).map(|_| measure(program, arguments, folder).expect("it failed")).collect();
    costs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    costs[RUNS / 2]
}

/// CPU seconds for every overlay in turn; `None` if kustomize is absent or runs out of patience.
fn kustomize(folder: &Path) -> Option<f64> {
    let deadline = Instant::now() + KUSTOMIZE_PATIENCE;
    let overlays = std::fs::read_dir(folder.join("overlays")).unwrap().map(|entry| entry.unwrap().path());
    let build = |overlay: PathBuf| {
        let seconds = deadline.checked_duration_since(Instant::now())?.as_secs() + 1;
        Some(measure("timeout", &[&seconds.to_string(), "kustomize", "build", overlay.to_str()?], folder)?.cpu)
    };
    overlays.map(build).sum()
}

fn git(folder: &Path, arguments: &[&str]) {
    let settings = [
        "-c",
        "user.name=bench",
        "-c",
        "user.email=bench@example.com",
        "-c",
        "commit.gpgsign=false",
        "-c",
        "gc.auto=0",
    ];
    assert!(Command::new("git").args(settings).args(arguments).current_dir(folder).status().unwrap().success());
}

/// The earlier state as a commit, and the later one in the work tree.
fn pull_request(folder: &Path, generate: impl Fn(bool)) {
    if !folder.exists() {
        generate(false);
        git(folder, &["init", "--quiet"]);
        git(folder, &["add", "--all"]);
        git(folder, &["commit", "--quiet", "--message=base"]);
        generate(true);
        git(folder, &["add", "--all"]);
    }
}

fn print_shapes(root: &Path) {
    println!("\n| Shape | Sizes | CPU s | Peak MiB |\n|---|---|---|---|");
    for (number, shape) in shapes::ALL.iter().enumerate() {
        let [small, large] = shape.sizes.map(|size| {
            let folder = root.join(format!("shape-{number}-{size}"));
            if !shape.has_pull_request {
                (shape.generate)(&folder, size, false);
                return patchlint(&["check", "--fail-on", "never"], &folder);
            }
            pull_request(&folder, |is_new| (shape.generate)(&folder, size, is_new));
            patchlint(&["check", "--fail-on", "never", "--base-ref", "HEAD"], &folder)
        });
        let (name, [few, many]) = (shape.name, shape.sizes);
        let memory = format!("{:.0}, {:.0}", small.mebibytes, large.mebibytes);
        println!("| {name} | {few}, {many} | {:.2}, {:.2} | {memory} |", small.cpu, large.cpu);
    }
}

fn print_fleets(root: &Path) {
    println!(
        "\n| Fleet | CPU s, 10 and 100 clusters | Growth | Peak MiB | One app, `--changed-only` | Against `check` |"
    );
    println!("|---|---|---|---|---|---|");
    let fleets: [(&str, shapes::Generator); 2] = [("Flux", fleet::flux), ("ApplicationSet", fleet::application_set)];
    for (name, generate) in fleets {
        let folder = |clusters: usize| root.join(format!("{name}-{clusters}"));
        let [small, large] = [10, 100].map(|clusters| {
            pull_request(&folder(clusters), |is_new| generate(&folder(clusters), clusters, is_new));
            patchlint(&["check", "--fail-on", "warning"], &folder(clusters))
        });
        let one = patchlint(&["check", "--base-ref", "HEAD", "--changed-only"], &folder(100)).cpu;
        let (growth, share) = (large.cpu / small.cpu, one / large.cpu);
        let full = format!("{:.2}, {:.2} | {growth:.1}x | {:.0}", small.cpu, large.cpu, large.mebibytes);
        println!("| {name} | {full} | {one:.2} | {share:.2} |");
    }
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let root = std::env::var_os("BENCH_DIR").map_or(scratch.path().to_owned(), PathBuf::from);
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    type Table = (&'static str, fn(&Path));
    let tables: [Table; 4] = [
        ("releases", |_| releases::print()),
        ("growth", print_growth),
        ("shapes", print_shapes),
        ("fleet", print_fleets),
    ];
    for (name, print) in tables {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            print(&root);
        }
    }
}

fn print_growth(root: &Path) {
    let has_kustomize = Command::new("kustomize").arg("version").output().is_ok();
    type Series = (&'static str, fn(&Path, usize), [usize; 3]);
    let series: [Series; 3] = [
        ("Deployments", repositories::many_resources, [200, 2_000, 20_000]),
        ("overlays", repositories::many_overlays, [50, 500, 5_000]),
        ("patches on one resource", repositories::many_patches, [10, 100, 1_000]),
    ];
    println!(
        "| Repository | CPU s | Wall s | Peak MiB | CPU growth | Memory growth | kustomize CPU s |\n|---|---|---|---|---|---|---|"
    );
    for (what, generate, sizes) in series {
        let (mut smaller, mut kustomize_keeps_up): (Option<Cost>, _) = (None, has_kustomize);
        for size in sizes {
            let folder = root.join(format!("{}-{size}", what.split(' ').next().unwrap()));
            if !folder.exists() {
                generate(&folder, size);
            }
            let cost = patchlint(&["check", "--fail-on", "warning"], &folder);
            let peer = kustomize_keeps_up.then(|| kustomize(&folder)).flatten();
            kustomize_keeps_up = peer.is_some();
            let peer = peer
                .map_or(if has_kustomize { "not done in 60 s" } else { "not installed" }.to_owned(), |cpu| {
                    format!("{cpu:.2}")
                });
            let growth = smaller.map_or(" | ".to_owned(), |it| {
                format!("{:.1}x | {:.1}x", cost.cpu / it.cpu, cost.mebibytes / it.mebibytes)
            });
            println!(
                "| {size} {what} | {:.3} | {:.3} | {:.0} | {growth} | {peer} |",
                cost.cpu, cost.wall, cost.mebibytes
            );
            smaller = Some(cost);
        }
    }

    let folder = root.join("overlays-5000");
    if !folder.join(".git").exists() {
        git(&folder, &["init", "--quiet"]);
        git(&folder, &["add", "--all"]);
        git(&folder, &["commit", "--quiet", "--message=base"]);
        let patch = std::fs::read_to_string(folder.join("overlays/7/patch-0.yaml")).unwrap();
        repositories::write(&folder, "overlays/7/patch-0.yaml", &patch.replace("TEAM", "SQUAD"));
        git(&folder, &["commit", "--quiet", "--all", "--message=change"]);
    }
    println!(
        "\n| A pull request that touches one of 5000 overlays | CPU s, with git's | Against `check` |\n|---|---|---|"
    );
    let mut plain = None;
    for arguments in
        [&["check"][..], &["check", "--base-ref", "HEAD~"], &["check", "--base-ref", "HEAD~", "--changed-only"]]
    {
        let cpu = patchlint(arguments, &folder).cpu;
        println!("| `{}` | {cpu:.3} | {:.2} |", arguments.join(" "), cpu / *plain.get_or_insert(cpu));
    }
}
