//! Entry points for the fuzz targets in `fuzz/`. An input is several files, parted by lines of `===`.
#![allow(clippy::unwrap_used)]

use std::io::Write;
use std::sync::Arc;

use crate::analysis::renders::Silent;
use crate::analysis::{self, BaseOptions, CompareOptions, LiveOptions, MergeBase, Selection, Workspace};
use crate::baseline::{Baseline, KUBECTL_ANNOTATION, Kubectl, Sealer};
use crate::commands::fixing;
use crate::discover::{Output, Target};
use crate::fix::Editor;
use crate::gitops::{self, Cluster, SetSurroundings, ValueUses, expand_set};
use crate::helm::{self, Chart, FileReads, Listing, Place, Range, Subject};
use crate::mask::{Excerpts, Mask, SecretCollector};
use crate::patch::{self, Base, Journal, JsonPatch};
use crate::plan::{Catalog, DiffConfig, Holding, Planner};
use crate::render::{self, Options, Recipe, Renderer, Setting, Word};
use crate::report::{Report, annotations, concise, door, fixes, gitlab, human, json, junit, markdown, sarif};
use crate::review::{self, ChartRelease};
use crate::rules::{self, Extent, Linter, Operation};
use crate::schema::kustomize::PatchSchema;
use crate::source::{Files, Source, paths};
use crate::yaml::{self, FileId};

fn parts(data: &[u8]) -> Vec<&str> {
    std::str::from_utf8(data).unwrap_or_default().split("\n===\n").collect()
}

/// A repository in which the parts of `data` have these names.
fn with_repository(names: &[&str], data: &[u8], test: impl FnOnce(Renderer)) {
    thread_local! {
        static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap();
    }
    let root = FOLDER.with(|folder| folder.path().canonicalize().unwrap());
    for (name, text) in names.iter().zip(parts(data).into_iter().chain(std::iter::repeat(""))) {
        std::fs::write(root.join(name), text).unwrap();
    }
    test(Renderer::new(Arc::new(Source::on_disk(root, "", Arc::default())), Options::default()));
}

/// What is printed reads back as the same data, and any line of any file can be quoted.
pub fn tree(data: &[u8]) {
    let file = Files::default().add("a.yaml".to_owned(), data.to_vec());
    let offset = file.documents().map_or_else(|error| error.at.start, |_| file.text().len() as u32 / 2);
    Excerpts::new(&Mask::default()).around(&file, file.position(offset).line);
    assert!(yaml::shortcut_agrees(file.text()));
    for document in file.documents().unwrap_or_default().iter().filter(|it| !it.irregular && it.size < 1 << 20) {
        let printed = yaml::emit(&document.root);
        // kustomize prints a key of `<<` bare, and so do we. A lone scalar is no manifest.
        if !printed.contains("<<") && !document.root.is_scalar() {
            assert!(yaml::parse(&printed, file.id).unwrap()[0].root == document.root, "{printed}");
        }
        document.root.walk(&mut |node| drop(node.as_str().map(|_| yaml::parse_embedded(node, file.text()))));
    }
}

/// A resource and its patches.
pub fn patches(data: &[u8]) {
    let parse = |(number, text)| {
        Some((yaml::parse(text, FileId(number)).ok()?.into_iter().next().filter(|it| it.size < 1 << 16)?.root, text))
    };
    let mut documents = (0..).zip(parts(data)).filter_map(parse);
    let Some((mut resource, _)) = documents.next().filter(|(resource, _)| resource.is_map()) else { return };
    let (shape, mut journal) = (PatchSchema::builtin().shape_of(&resource), Journal::default());
    let mut combined = resource.clone();
    for (patch, text) in documents {
        if patch.is_map() {
            let _ = patch::merge(&mut resource, &patch, shape, Base::AsWritten, &mut journal);
            combined = patch::combine(&combined, &patch, shape).unwrap_or(combined);
        } else if let Ok(operations) = JsonPatch::new(&patch, text) {
            operations.sketch(&mut combined, shape, &mut journal);
            let _ = operations.apply(&mut resource, shape, &mut journal);
        }
    }
    journal.writes.iter().for_each(|write| drop(write.path.to_string()));
    yaml::emit(&resource);
}

/// A kustomization, with its selectors and field paths, through the renderer and the rules.
pub fn kustomization(data: &[u8]) {
    with_repository(&["kustomization.yaml", "a.yaml", "b.yaml", "c.yaml"], data, |renderer| {
        let (target, mask) = (Target::plain(".".to_owned(), Recipe::Kustomization(String::new())), Mask::default());
        let rendered = renderer.render(&target.recipe);
        SecretCollector::new(&mask).conceal(&rendered);
        for label in Linter::new(&mask, renderer.files(), true)
            .check(&target, &rendered)
            .diagnostics
            .iter()
            .flat_map(|it| &it.labels)
        {
            let (file, position) = renderer.files().locate(label.origin).unwrap();
            Excerpts::new(&mask).around(&file, position.line);
        }
        rendered.resources.iter().for_each(|resource| drop(resource.lineage(&[])));
    });
}

/// A baseline, and the manifests that are compared with it.
pub fn baseline(data: &[u8]) {
    with_repository(&["baseline.yaml", "desired.yaml"], data, |renderer| {
        let Ok(baseline) = Baseline::load(renderer.source(), "baseline.yaml", KUBECTL_ANNOTATION) else { return };
        let recipe = Recipe::Manifests { files: vec!["desired.yaml".to_owned()], searched: false };
        let objects = renderer.render(&recipe).objects();
        let output = Output { target: ".".to_owned(), placement: None, delivery: Default::default(), objects };
        let pool: Vec<_> = baseline.objects().map(|(_, stored)| stored.clone()).collect();
        let catalog = Catalog::new(
            &[Holding::unplaced(".", output.objects.iter().map(|it| &it.node).collect())],
            &[Holding::unplaced(".", pool.iter().map(|it| &it.node).collect())],
            Default::default(),
            Default::default(),
        );
        let settings = if data.len() % 2 == 0 { "{}" } else { "apply: [{serverSide: true}]" };
        let config: DiffConfig = serde_yaml::from_str(settings).unwrap();
        let plan = Planner { config: &config, catalog: &catalog, sealer: &Sealer::new(b"") }.against_pool(
            std::slice::from_ref(&output),
            &pool,
            Some(&output.target),
        );
        for planned in &plan.resources {
            rules::check_change(planned);
            let (before, after) = (planned.before(), planned.after());
            review::concerns(review::Sides { id: &planned.id, before, after });
            if let (Some(before), Some(after)) = (before, after) {
                review::Redefinition::between(before, after).change(&[after]);
            }
        }
    });
}

/// An ApplicationSet, a cluster Secret, and a file for a git generator.
pub fn application_set(data: &[u8]) {
    with_repository(&["set.yaml", "cluster.yaml", "a.yaml"], data, |renderer| {
        let first = |path| Some(renderer.source().read(path).ok()?.documents().ok()?.first()?.root.clone());
        let Some(set) = first("set.yaml") else { return };
        let clusters = first("cluster.yaml").and_then(|secret| Cluster::of_secret(&secret)).map(|it| [it]);
        let repository = |_: &str, _: &str| Some(renderer.source().clone());
        let surroundings = SetSurroundings { clusters: clusters.as_ref().map(|it| &it[..]), repository: &repository };
        let expansion = expand_set(&set, &surroundings);
        assert!(expansion.guesses.is_empty() || !expansion.gaps.is_empty() || expansion.failure.is_some());
        for application in &expansion.applications {
            application.walk(&mut |node| assert!(node.origin.is_known()));
        }
    });
}

/// A Go template, as both a string of an ApplicationSet and its `templatePatch`.
pub fn template(data: &[u8]) {
    let Ok(text) = std::str::from_utf8(data) else { return };
    let element =
        serde_json::json!({"s": "Hello", "e": "", "num": 3, "z": null, "l": ["a", 2], "m": {"b": {"c": "w"}}});
    let set = serde_json::json!({"spec": {
        "goTemplate": true,
        "generators": [{"list": {"elements": [element]}}, {"plugin": {}}],
        "template": {"metadata": {"name": text}},
        "templatePatch": text,
    }});
    expand_set(
        &yaml::from_json(&set, yaml::Origin::NONE),
        &SetSurroundings { clusters: None, repository: &|_, _| None },
    );
}

/// Text with Flux's variables, and their values.
pub fn substitution(data: &[u8]) {
    let parts = parts(data);
    let mut lookup =
        |name: &str| (!name.starts_with('u')).then(|| parts.get(1 + name.len() % 3).copied().unwrap_or(""));
    match gitops::expand(parts[0], &mut lookup, &|name| name.starts_with('r')) {
        Ok(text) => assert!(parts[0].contains('$') || text == parts[0]),
        Err(fault) => assert!(parts[0].is_char_boundary(fault.offset)),
    }
}

/// A path to a value, as a user, a `--set` or one of helm's errors writes it, and the values.
pub fn value_paths(data: &[u8]) {
    let parts = parts(data);
    let _ = (yaml::parse_path(parts[0]), yaml::parse_pointer(parts[0]));
    let setting =
        Setting { flag: "--set", name: parts[0].to_owned(), value: Word::new("1", yaml::Origin::NONE) }.tree();
    let written = parts.get(1).and_then(|text| yaml::parse(text, FileId(0)).ok()?.into_iter().next());
    let values = written.filter(|it| it.size < 1 << 16).map_or(setting, |document| document.root);
    render::named_in(parts[0], &values);
    if let Ok(config) = serde_json::from_value(serde_json::json!([{"field": parts[0]}])) {
        Mask::new(&config).shown("Widget", &yaml::Path::default(), &values);
    }
}

/// A file, and each kind of edit at some of its places, which its length chooses.
pub fn fix_edits(data: &[u8]) {
    let (files, mask) = (Files::default(), Mask::default());
    let (file, mut places) = (files.add("a.yaml".to_owned(), data.to_vec()), Vec::new());
    for document in file.documents().unwrap_or_default().iter().filter(|it| it.size < 1 << 16) {
        document.root.walk(&mut |node| {
            places.push(node.clone());
            let inline = node.as_str().and_then(|_| yaml::parse_embedded(node, file.text()).ok()).unwrap_or_default();
            inline
                .iter()
                .filter(|it| it.size < 1 << 16)
                .for_each(|it| it.root.walk(&mut |node| places.push(node.clone())));
        });
    }
    let (editor, excerpts) = (Editor::new(&files), Excerpts::new(&mask));
    for node in places.iter().skip(data.len() % 3).step_by(1 + places.len() / 4) {
        let (at, entry, word) = (node.origin, places[data.len() % places.len()].origin, yaml::Text::from("name"));
        let remove = |extent| Operation::Remove { at, extent, entry };
        let operations = [
            remove(Extent::Field),
            remove(Extent::Element),
            remove(Extent::Patch),
            Operation::RemoveKey(at),
            Operation::respell(at, node.text(), "new"),
            Operation::Rename { at, old: word.clone(), new: "key".into() },
            Operation::Quote(at),
            Operation::Unquote(at),
            Operation::DeleteBeside { at, key: word.clone() },
            Operation::Reindex { at, depth: data.len() % 5, by: 1, test: Some(("/name", word)) },
            Operation::List { kustomization: at, field: "patches", path: "b.yaml".to_owned() },
        ];
        let comment = file.text().find("patchlint:").map(|start| yaml::Origin::new(file.id, start..start));
        let disallow = comment.map(|comment| Operation::Disallow { comment, rule: "no-effect".to_owned() });
        for some in operations.chunks(1).chain(operations.chunks(2)).chain([disallow.as_slice()]) {
            for edit in editor.edits(some).iter().flat_map(|edits| &edits.files) {
                fixes::unified(&file, edit.text().as_deref(), 1, &excerpts);
            }
        }
    }
    assert!(file.documents().is_err() || file.encode(file.text()) == data);
}

/// A saved report, which `publish` takes from anyone.
pub fn report(data: &[u8]) {
    if let Ok((report, _)) = json::read(data) {
        print_in_every_format(&report);
    }
}

fn print_in_every_format(report: &Report) {
    human::render(report, human::Options::default());
    concise::render(report);
    sarif::render(report).unwrap();
    gitlab::render(report).unwrap();
    junit::render(report).unwrap();
    assert!(annotations::render(report, None).lines().all(|line| line.starts_with("::")));
    markdown::render(report, &markdown::Options { limit: Some(3000), ..Default::default() });
}

/// Two versions, a template, a README, the rest of a Chart.yaml, a complaint of helm's, and an index.yaml.
pub fn chart(data: &[u8]) {
    let parts = parts(data);
    let [old, new, template, readme, about, complaint, index] =
        std::array::from_fn(|number| parts.get(number).copied().unwrap_or_default());
    review::leap(old, new);
    if let Ok(range) = Range::parse(old) {
        assert!(!range.contains(new) || range.best(&[new]) == Some(new));
    }
    let [earlier, chart] = [old, new].map(|version| {
        let about = format!("version: {version:?}\n{about}");
        Chart::of_texts(&[("Chart.yaml", &about), ("README.md", readme), ("templates/a.yaml", template)])
    });
    if let (Some(earlier), Some(later)) = (ChartRelease::of(&earlier), ChartRelease::of(&chart)) {
        review::notes_between(&earlier, &later);
    }
    let _ = (ValueUses::of(template), helm::calls(template, "lookup"), chart.computes_with("a"));
    let _ = (chart.asked_apis(), chart.asked_versions().count(), chart.asked_values().count());
    FileReads::of_texts(chart.texts(), [readme]).includes(old);
    let place = Place { template: "templates/a.yaml".to_owned(), line: Some(data.len() % 4) };
    chart.deciding_values(&[place], &[readme], data.len() % 2 == 0);
    Subject::of(complaint, "web");
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(index.as_bytes()).unwrap();
    if let Some(listing) = Listing::read(file).unwrap() {
        listing.entries("web").unwrap();
    }
}

/// A whole `check`, with its configuration, deployers and rules across objects. Each file starts at `=== path`.
pub fn repository(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let working_folder = folder.path().canonicalize().unwrap();
    for file in std::str::from_utf8(data).unwrap_or_default().split("\n=== ").skip(1) {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        let Some(path) = paths::join("", name) else { continue };
        // Not every name can be a file's.
        let _ = std::fs::create_dir_all(working_folder.join(paths::parent(&path)));
        let _ = std::fs::write(working_folder.join(path), format!("{text}\n"));
    }
    let Ok(mut workspace) = Workspace::open(Selection { working_folder, ..Selection::default() }) else { return };
    let kubectl = Kubectl { program: "false".into(), context: None, kubeconfig: None, timeout: Default::default() };
    let compare = &CompareOptions {
        baseline: None,
        kubernetes_version: None,
        apply: Default::default(),
        prune_selector: None,
        prune_kinds: None,
        validate: false,
        live: LiveOptions { enabled: false, kubectl, namespace: None, last_applied_annotation: None },
        sealer: Sealer::new(b""),
    };
    let base = &BaseOptions { reference: None, merge_base: MergeBase::IfAny, absence: None };
    let options = analysis::Options { base, changed_only: false, lint: true, compare, progress: &Silent };
    if let Ok(analysis) = analysis::analyse(&mut workspace, options) {
        print_in_every_format(&door::report(&analysis, &fixing::offer(&analysis)).unwrap());
    }
}
