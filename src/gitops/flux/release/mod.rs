//! Reads a Flux `HelmRelease`.

mod chart;
mod filter;
mod installing;
mod target_path;
mod values;

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::gitops::deployer::{Deployer, own_file, place_of, settings};
use crate::gitops::source_tree::Sources;
use crate::gitops::{Controller, Delivery, DeployerKind, Deploys, Existing};
use crate::render::{
    ChartSource, Customized, Fields, HookPass, Image, Kustomization, PatchEntry, Reach, Release, Result, Strictness,
    UnreadValues, Word,
};
use crate::yaml::Node;

pub use installing::{Installing, Operation};

/// A file that defines a release or the source of a chart mentions one of these.
pub const RELEASE_GROUPS: [&str; 2] = ["helm.toolkit.fluxcd.io/", "source.toolkit.fluxcd.io/"];

const MAX_NAME_BYTES: usize = 53;

pub fn is_release(object: &Node) -> bool {
    DeployerKind::of(object) == Some(DeployerKind::HelmRelease)
}

/// The names of the ConfigMaps and Secrets that hold its values.
pub fn values_sources(release: &Node) -> impl Iterator<Item = &str> {
    release.items_at(&["spec", "valuesFrom"]).iter().map(|it| it.text_at(&["name"]))
}

/// Where a release finds the objects that it names.
pub struct Surroundings<'a> {
    pub sources: &'a dyn Sources,
    /// The objects of its cluster that have a name.
    pub named: &'a dyn Fn(&str) -> Vec<Node>,
    /// What deploys the HelmRelease.
    pub parent: Option<&'a Deployer>,
    /// Something that was not read may change the HelmRelease.
    pub is_unsure: bool,
}

struct Reader<'a> {
    around: &'a Surroundings<'a>,
    object: &'a Node,
    flux: Controller,
    given: Vec<Node>,
    watched: Vec<String>,
}

pub fn deployer(object: &Node, around: &Surroundings<'_>) -> Deployer {
    // A HelmRelease may lie in a folder that several clusters share, while its parent is nearer to one of them.
    let flux = around.sources.flux_controller(around.parent.map_or(object, Deployer::object));
    let mut reader = Reader { around, object, flux, given: Vec::new(), watched: Vec::new() };
    let spec = object.get("spec").unwrap_or(object);
    let installing = Installing::read(object).installed_by(flux);
    let release = reader.release(spec, &installing);
    let mut inputs = release.as_ref().map_or_else(|_| spec.clone(), Release::inputs);
    if installing.is_server_side()
        && let Some(parts) = inputs.items_mut()
    {
        // The objects are the same, but the server may now refuse them.
        parts.push(Node::string("server-side", spec.origin));
    }
    let file = own_file(object, around.sources);
    let mut recipe = Customized::of_release(place_of(object), file, release);
    recipe.watched = reader.watched;
    let own = settings(spec, &["postRenderers", "commonMetadata"]);
    let delivery = Delivery::HelmRelease(Arc::new(installing));
    let mut deployer = Deployer::new(DeployerKind::HelmRelease, object, recipe, delivery, None, own);
    (deployer.variation, deployer.given, deployer.deploys) = (inputs, reader.given, Deploys::Chart);
    deployer
}

/// Where its objects go that name no namespace.
fn namespace_of(release: &Node) -> &str {
    match release.text_at(&["spec", "targetNamespace"]) {
        "" => release.text_at(&["metadata", "namespace"]),
        target => target,
    }
}

fn release_name(release: &Node) -> String {
    let own = release.text_at(&["metadata", "name"]);
    let name = match ["releaseName", "targetNamespace"].map(|field| release.text_at(&["spec", field])) {
        ["", ""] => own.to_owned(),
        ["", namespace] => format!("{namespace}-{own}"),
        [name, _] => name.to_owned(),
    };
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let hash = hex::encode(&Sha256::digest(&name)[..6]);
    format!("{}-{hash}", &name[..name.floor_char_boundary(MAX_NAME_BYTES - hash.len() - 1)])
}

/// Flux 2.9 made `combined` the default. The first patch releases of 2.8 had it too, and the later ones do not.
fn hook_pass(spec: &Node, flux: Controller) -> HookPass {
    match (spec.text_at(&["postRenderStrategy"]), flux.has_helm_4_defaults_of(9)) {
        ("separate", _) => HookPass::Separate,
        ("combined", _) | ("", Some(true)) => HookPass::Combined,
        ("nohooks", _) | ("", Some(false)) => HookPass::Spared,
        _ => HookPass::Unknown,
    }
}

impl Reader<'_> {
    fn release(&mut self, spec: &Node, installing: &Installing) -> Result<Release> {
        let fields = Fields::of(spec, "spec", Strictness::Lenient)?;
        let mut release = self.chart(spec)?;
        (release.helm.name, release.helm.namespace) = (release_name(self.object), namespace_of(self.object).to_owned());
        let own_namespace = Word::new(self.object.text_at(&["metadata", "namespace"]), place_of(self.object));
        release.storage_namespace = Some(fields.word("storageNamespace")?.given().unwrap_or(own_namespace));
        release.installation = installing.identity.clone();
        if Delivery::Flux(Arc::default()).controller().skips(self.object, Existing::Something).is_some() {
            let reason = "Flux does not update its HelmRelease".to_owned();
            release.chart = ChartSource::Unknown { reason, remedy: "look at the one in the cluster" };
        }
        release.helm.switches.push("--skip-tests");
        let is_on = |field: &str| ["install", "upgrade"].map(|action| spec.text_at(&[action, field]) == "true");
        for (switch, is_wanted) in [
            ("--include-crds", installing.applies_crds()),
            ("--no-hooks", is_on("disableHooks") == [true, true]),
            ("--skip-schema-validation", is_on("disableSchemaValidation").contains(&true)),
        ] {
            if is_wanted {
                release.helm.switches.push(switch);
            }
        }
        self.add_values(fields, &mut release)?;
        if self.around.is_unsure {
            let reason = "something that was not read may change its HelmRelease".to_owned();
            release.unread_values.push(UnreadValues { reason, reach: Reach::Everything });
        }
        release.kustomize_pass = Some(hook_pass(spec, self.flux));
        release.post_renderers = fields.each("postRenderers", |renderer| {
            let kustomize = renderer.section_or_empty("kustomize")?;
            Ok(Kustomization {
                origin: renderer.origin,
                patches: kustomize.each("patches", PatchEntry::read)?,
                images: kustomize.each("images", Image::read)?,
                ..Kustomization::default()
            })
        })?;
        if let Some(metadata) = fields.section("commonMetadata")? {
            for stamp in super::build::common_metadata(metadata)? {
                release.last_steps.push(Arc::new(stamp));
            }
        }
        Ok(release)
    }

    /// The object of its cluster that `reference` names, which `user` holds.
    fn find(&mut self, user: &Node, reference: &Node) -> Option<Node> {
        let namespace = reference.get("namespace").or(user.at(&["metadata", "namespace"])).map_or("", Node::text);
        let is_it = |object: &Node| {
            let own = object.text_at(&["metadata", "namespace"]);
            object.text_at(&["kind"]) == reference.text_at(&["kind"])
                && (own == namespace || own.is_empty() || namespace.is_empty())
        };
        let found = (self.around.named)(reference.text_at(&["name"])).into_iter().find(is_it)?;
        self.given.push(found.clone());
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use crate::yaml::node;

    #[test]
    fn a_long_name_ends_in_its_hash() {
        let release = node(&format!("{{metadata: {{name: {}}}, spec: {{targetNamespace: shop}}}}", "a".repeat(50)));
        assert_eq!(super::release_name(&release), format!("shop-{}-56fb873c44fe", "a".repeat(35)));
    }
}
