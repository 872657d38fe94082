//! The values that an Application's settings take the place of, so that an edit to one of them has no effect.

use rustc_hash::FxHashSet;

use super::{kustomize, overrides};
use crate::gitops::{Deployer, DeployerKind, Deploys};
use crate::patch::Remark;
use crate::render::{
    ChartSource, Fields, Folder, KustomizeId, Object, Release, Role, Strictness, Values, Word, overlay_values,
};
use crate::schema::kustomize::PatchSchema;
use crate::source::paths;
use crate::yaml::{Node, Origin, Path};

/// A place where a setting wins.
pub struct Overridden {
    pub place: Place,
    /// `None` if nothing else gives the place a value.
    pub lost: Option<Node>,
    pub winner: Node,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// A field of a rendered object.
    Field { object: KustomizeId, path: Path },
    /// A part of the folder's own kustomization, as in `images[name=shop].newTag`.
    Kustomization(String),
    /// A chart's value, as a parameter names it.
    Value(String),
    /// A setting of the source, as in `helm.parameters`, that the override file with this number gives anew.
    Setting { file: usize, path: Path },
}

impl Deployer {
    /// The places of its source's settings, kustomization and values. A fault in those is the render's to report.
    pub fn overridden_inputs(&self) -> Vec<Overridden> {
        let mut found = Vec::new();
        let Some(settings) = self.effective_settings(&mut found) else { return found };
        if let Some(release) = self.recipe.release() {
            add_values(release, &mut found);
        } else if let Some(settings) = settings.get("kustomize") {
            add_kustomization(settings, &self.recipe.folder, &mut found);
        }
        found
    }

    /// The fields that its `images` and `replicas`, and the patches of its override files, set in the `objects` that
    /// it renders.
    pub fn overridden_fields(&self, objects: &[Object]) -> Vec<Overridden> {
        let mut found = Vec::new();
        let Some(settings) = self.effective_settings(&mut Vec::new()) else { return found };
        let mut entries = FxHashSet::default();
        for field in ["images", "replicas", "patches"] {
            let Some(list) = settings.at(&["kustomize", field]) else { continue };
            // An Application's own patches are an overlay, which is there to override its base.
            if field != "patches" || is_in_override_file(list.origin, &self.recipe.folder) {
                list.walk(&mut |node| _ = entries.insert(node.origin));
            }
        }
        if !entries.is_empty() {
            for object in objects {
                add_fields(object, &entries, &mut found);
            }
        }
        found
    }

    /// `None` unless it is a source of an Application.
    fn effective_settings(&self, displaced: &mut Vec<Overridden>) -> Option<Node> {
        if self.kind != DeployerKind::Application {
            return None;
        }
        match self.deploys {
            Deploys::Folder => overrides::apply(&self.settings, self.object(), &self.recipe.folder, displaced).ok(),
            Deploys::Chart | Deploys::Applications(_) | Deploys::Objects => Some(self.settings.clone()),
        }
    }
}

fn is_in_override_file(origin: Origin, folder: &Folder) -> bool {
    overrides::is_override_file(&folder.source().files().path_of(origin))
}

fn add_fields(object: &Object, entries: &FxHashSet<Origin>, found: &mut Vec<Overridden>) {
    let mut add = |path: &Path, lost: Option<&Node>, winner: Node| {
        let place = Place::Field { object: KustomizeId::of(&object.node, PatchSchema::builtin()), path: path.clone() };
        found.push(Overridden { place, lost: lost.cloned(), winner });
    };
    for edit in &object.history {
        let journal = &edit.journal;
        if edit.author.role != Role::Images {
            for write in &journal.writes {
                if let Some(after) = &write.after
                    && entries.contains(&edit.author.entry)
                {
                    add(&write.path, write.before.as_ref(), after.clone());
                }
            }
            continue;
        }
        // The kustomization's entries and the Application's run as one transformer.
        for (number, write) in journal.writes.iter().enumerate() {
            let mut image = write.before.as_ref();
            for remark in &journal.remarks {
                let Remark::ImageEntry { write: own, rewrite } = remark else { continue };
                if *own != number {
                    continue;
                }
                if entries.contains(&rewrite.entry) {
                    let result = write.after.as_ref().unwrap_or(&rewrite.result);
                    add(&write.path, image, Node { origin: rewrite.entry, ..result.clone() });
                    break;
                }
                image = Some(&rewrite.result);
            }
        }
    }
}

/// `kustomize edit` puts each setting in the place of the kustomization's own.
fn add_kustomization(settings: &Node, folder: &Folder, found: &mut Vec<Overridden>) {
    let additions = Fields::of(settings, "kustomize", Strictness::Lenient).and_then(kustomize::overriding);
    let (Ok(additions), Ok(own)) = (additions, folder.kustomization()) else { return };
    let mut add = |place: String, lost: Option<&Word>, winner: &Word| {
        let lost = lost.filter(|word| !word.is_empty()).map(Word::node);
        found.push(Overridden { place: Place::Kustomization(place), lost, winner: winner.node() });
    };
    for new in &additions.images {
        let old = own.images.iter().find(|old| old.name.text == new.name.text);
        for (field, lost, winner) in [
            ("newName", old.map(|old| &old.new_name), &new.new_name),
            ("newTag", old.map(|old| &old.new_tag), &new.new_tag),
            ("digest", old.map(|old| &old.digest), &new.digest),
        ] {
            if winner.text != "*" {
                add(format!("images[name={}].{field}", new.name.text), lost, winner);
            }
        }
    }
    for new in &additions.replicas {
        let old = own.replicas.iter().find(|old| old.name.text == new.name.text);
        add(format!("replicas[name={}].count", new.name.text), old.map(|old| &old.count), &new.count);
    }
    for (field, lost, winner) in [
        ("namespace", &own.namespace, &additions.namespace),
        ("namePrefix", &own.prefix, &additions.prefix),
        ("nameSuffix", &own.suffix, &additions.suffix),
    ] {
        if !winner.is_empty() && is_in_override_file(winner.origin, folder) {
            add(field.to_owned(), Some(lost), winner);
        }
    }
}

/// A local chart's own values, with those of the release on top.
fn values_without_parameters(release: &Release) -> Node {
    let mut merged = Node::map(Vec::new(), Origin::NONE);
    if let ChartSource::Local(folder) = &release.chart
        && let Ok(defaults) = folder.source().read(&paths::child(&folder.path, "values.yaml"))
    {
        overlay_values(&mut merged, &Values::File(defaults).content());
    }
    for values in &release.values {
        overlay_values(&mut merged, &values.content());
    }
    merged
}

/// The origins of the values that a release's chart gets. It needs no helm.
pub fn values_in_effect(release: &Release) -> FxHashSet<Origin> {
    let (values, mut origins) = (values_without_parameters(release), FxHashSet::default());
    values.walk(&mut |node| _ = origins.insert(node.origin));
    for lost in release.settings.iter().filter_map(|setting| value_at(&values, &setting.name)) {
        lost.walk(&mut |node| _ = origins.remove(&node.origin));
    }
    origins
}

/// A parameter wins over all values.
fn add_values(release: &Release, found: &mut Vec<Overridden>) {
    if release.settings.is_empty() {
        return;
    }
    let values = values_without_parameters(release);
    for setting in &release.settings {
        let (place, lost) = (Place::Value(setting.name.clone()), value_at(&values, &setting.name).cloned());
        found.push(Overridden { place, lost, winner: setting.value.node() });
    }
}

/// `name` is as helm's `--set` takes it: `ingress.hosts[0].host`, or `labels.acme\.io/team`.
fn value_at<'a>(values: &'a Node, name: &str) -> Option<&'a Node> {
    let mut node = values;
    for part in name.replace("\\.", "\0").split('.') {
        let mut pieces = part.split('[');
        node = node.get(&pieces.next()?.replace('\0', "."))?;
        for index in pieces {
            node = node.items().get(index.strip_suffix(']')?.parse::<usize>().ok()?)?;
        }
    }
    Some(node)
}
