//! The trees that a Flux `ArtifactGenerator` copies together from this repository.

use std::sync::Arc;

use globset::GlobBuilder;

use super::SourceResolver;
use crate::gitops::Tree;
use crate::render::Repository;
use crate::source::{Source, paths};
use crate::yaml::Node;

impl SourceResolver<'_> {
    pub(super) fn artifact(&self, user: &Node, name: &str) -> Option<Tree> {
        fn listed<'n>(generator: &'n Node, name: &str) -> Option<&'n Node> {
            generator.at(&["spec", "artifacts"])?.items().iter().find(|artifact| artifact.text_at(&["name"]) == name)
        }
        let generators = self.sources().iter().filter(|(_, object)| listed(object, name).is_some());
        let (file, generator) = self.nearest(user, generators.collect())?;
        let artifact = listed(generator, name)?;
        self.artifacts.get_or_init(&artifact.origin, || {
            let source = self.renderer.source();
            let (mut files, mut watched) = (Vec::new(), vec![file.clone()]);
            for copy in artifact.get("copy")?.items() {
                let (alias, from) = copy.text_at(&["from"]).strip_prefix('@')?.split_once('/')?;
                let reference = generator
                    .at(&["spec", "sources"])?
                    .items()
                    .iter()
                    .find(|other| other.text_at(&["alias"]) == alias)?;
                let (Some(home), false) = (self.home(generator, reference), copy.text_at(&["strategy"]) == "Merge")
                else {
                    self.guesses().passed_over.insert(format!("the artifact {name}"));
                    return None;
                };
                let (folder, copied) = copied(source, &paths::child(&home.folder, from), copy)?;
                files.extend(copied);
                watched.push(folder);
            }
            let repository = Repository::new(Arc::new(Source::assembled(source, files)), None);
            Some(Tree { watched, artifact: self.content_with(None, false), ..Tree::whole(repository) })
        })
    }
}

/// Where one `copy` entry reads from, and each file's new and old path. It works as `cp` does.
fn copied(source: &Source, from: &str, copy: &Node) -> Option<(String, Vec<(String, String)>)> {
    let to = copy.text_at(&["to"]).strip_prefix("@artifact")?;
    let glob = |pattern: &str| Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher());
    let is_pattern = |path: &str| path.contains(['*', '?', '[', '{']);
    let fixed = paths::join("", paths::ancestors(from).find(|above| !is_pattern(above))?)?;
    if source.is_file(&fixed) {
        let name = if to.ends_with('/') || to.is_empty() { paths::file_name(&fixed) } else { "" };
        return Some((fixed.clone(), vec![(paths::join("", &format!("{to}/{name}"))?, fixed)]));
    }
    let (wanted, base) =
        if is_pattern(from) { (Some(glob(from)?), fixed.as_str()) } else { (None, paths::parent(&fixed)) };
    let excluded: Vec<_> = copy.items_at(&["exclude"]).iter().filter_map(|pattern| glob(pattern.text())).collect();
    let listed = source.list(&source.resolve(&fixed).ok()?.path, true).ok()?;
    let files =
        listed.into_iter().filter(|path| wanted.as_ref().is_none_or(|glob| glob.is_match(path))).filter_map(|path| {
            let inner = paths::relative(&path, base);
            let is_excluded = excluded
                .iter()
                .any(|glob| [&*path, &inner, paths::file_name(&path)].iter().any(|form| glob.is_match(form)));
            if is_excluded { None } else { Some((paths::join("", &format!("{to}/{inner}"))?, path)) }
        });
    let files = files.collect();
    Some((fixed, files))
}
