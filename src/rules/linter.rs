//! Runs the rules on a target. A base is judged once, however many targets share it.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::support::clashes::{self, Clash};
use super::usage::{self, LayerUsage, Usage};
use super::{
    Check, Condition, Diagnostic, checks, ignored_directive, index_shift, load_restriction, missing_merge_key,
    null_as_string, unscoped_delete,
};
use crate::discover::Target;
use crate::mask::Mask;
use crate::render::{Act, Layer, Rendered, Selection, Touch};
use crate::source::{Files, OnceMap};
use crate::yaml::{Node, Origin, Path, to_json};

const LONGEST_VALUE: usize = 60;

/// What the rules made of a layer or a target.
#[derive(Clone, Default)]
pub struct LintResult {
    pub diagnostics: Vec<Diagnostic>,
    /// The reusable patches and deletes that did some work here, and the values that a patch changed.
    pub useful: Vec<Origin>,
    /// The values that messages show, since nothing had said yet that they are secret.
    pub quoted: Vec<Node>,
    pub(super) usage: Usage,
    /// The patches whose misfortune a diagnostic explains.
    explained: Vec<Origin>,
}

/// A layer's log, with the analyses that several rules share.
pub struct LayerView<'a> {
    pub layer: &'a Layer,
    pub clashes: Vec<Clash<'a>>,
    pub shifts: Vec<index_shift::Shift<'a>>,
}

/// Where rules put what they find.
pub struct RuleContext<'a> {
    mask: &'a Mask,
    files: &'a Files,
    result: LintResult,
    quoted: RefCell<Vec<Node>>,
}

pub struct Linter<'a> {
    mask: &'a Mask,
    files: &'a Files,
    restricts_loading: bool,
    /// By the layer's address, which the entry keeps from being reused.
    bases: OnceMap<usize, Arc<(Arc<Layer>, LintResult)>>,
    /// One copy of each list, since targets with the same components have the same.
    surviving: OnceMap<Vec<Origin>, Arc<[Origin]>>,
}

impl<'a> LayerView<'a> {
    pub fn patches(&self) -> impl Iterator<Item = (&'a Act, &'a Selection)> + use<'a> {
        self.layer.acts.iter().filter_map(|act| Some((act, act.selection.as_ref()?)))
    }

    /// Each resource that each patch was applied to. In a partial layer some are stand-ins.
    pub fn touches(&self) -> impl Iterator<Item = (&'a Act, &'a Touch)> + use<'a> {
        self.patches().flat_map(|(act, _)| act.touches.iter().map(move |touch| (act, touch)))
    }
}

/// The places where a patch did something else than it says, for a cause that a rule names.
/// What follows from that is no finding of its own.
pub(super) fn explained_paths(act: &Act, touch: &Touch) -> Vec<Path> {
    let mut places = missing_merge_key::lists(touch).cloned().collect::<Vec<_>>();
    places.extend(ignored_directive::leaks(touch).into_iter().map(|leak| leak.write.path.clone()));
    places.extend(null_as_string::stringified(act, touch).into_iter().map(|(path, _)| path));
    places.extend(unscoped_delete::is_unscoped(act).then(Path::default));
    places
}

impl LintResult {
    /// Takes over all but the usage.
    fn absorb(&mut self, other: &Self) {
        self.diagnostics.extend(other.diagnostics.iter().cloned());
        self.useful.extend(&other.useful);
        self.quoted.extend(other.quoted.iter().cloned());
        self.explained.extend(&other.explained);
    }
}

impl RuleContext<'_> {
    fn finish(mut self) -> LintResult {
        self.result.quoted.append(self.quoted.get_mut());
        self.result
    }

    pub fn add(&mut self, diagnostic: Diagnostic) {
        self.result.diagnostics.push(diagnostic);
    }

    /// Says that a finding accounts for whatever else is wrong with this patch.
    pub fn explain(&mut self, act: &Act) {
        self.result.explained.push(act.author.body);
    }

    pub fn mark_useful(&mut self, origin: Origin) {
        self.result.useful.push(origin);
    }

    fn spell(&self, kind: &str, path: &Path, value: &Node) -> String {
        let shown = self.mask.shown(kind, path, value);
        shown.walk(&mut |node| {
            if node.is_scalar() && node.text() != crate::mask::HIDDEN {
                self.quoted.borrow_mut().push(node.clone());
            }
        });
        if shown.text() == crate::mask::HIDDEN { "a secret value".to_owned() } else { to_json(&shown).to_string() }
    }

    pub fn is_secret(&self, kind: &str, path: &Path, value: &Node) -> bool {
        self.mask.shown(kind, path, value) != *value
    }

    /// A value for a message: short, and masked if it is secret.
    pub fn show(&self, kind: &str, path: &Path, value: &Node) -> String {
        clipped(&self.spell(kind, path, value), 0)
    }

    /// The values of both parties. Long ones are shown from near where they begin to differ.
    pub fn show_both(&self, clash: &Clash<'_>) -> [String; 2] {
        let texts = [&clash.first, &clash.second].map(|party| {
            party.value.as_ref().map(|value| self.spell(&clash.resource.kind, &party.path, value)).unwrap_or_default()
        });
        let common = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
        texts.map(|text| clipped(&text, if common + 10 > LONGEST_VALUE { common - 20 } else { 0 }))
    }

    /// The file's name, for help that says which patch to edit.
    pub fn file_of(&self, origin: Origin) -> String {
        crate::source::paths::file_name(&self.files.path_of(origin)).to_owned()
    }

    pub fn files(&self) -> &Files {
        self.files
    }

    pub fn place_of(&self, origin: Origin) -> Option<String> {
        self.files.describe(origin)
    }
}

fn clipped(text: &str, from: usize) -> String {
    let part: String = text.chars().skip(from).take(LONGEST_VALUE).collect();
    [if from > 0 { "…" } else { "" }, &part, if text.chars().count() > from + LONGEST_VALUE { "…" } else { "" }]
        .concat()
}

impl<'a> Linter<'a> {
    pub fn new(mask: &'a Mask, files: &'a Files, restricts_loading: bool) -> Self {
        Self { mask, files, restricts_loading, bases: OnceMap::default(), surviving: OnceMap::default() }
    }

    fn context(&self) -> RuleContext<'a> {
        RuleContext { mask: self.mask, files: self.files, result: LintResult::default(), quoted: RefCell::default() }
    }

    fn check_layer(&self, layer: &Layer) -> LintResult {
        let shifts = index_shift::find(layer);
        let view = LayerView { layer, clashes: clashes::find(layer, &shifts), shifts };
        let mut context = self.context();
        for check in checks() {
            if let Check::Layer(check) = check {
                check(&view, &mut context);
            }
        }
        context.result.usage.layers = vec![Arc::new(LayerUsage::of(&view))];
        context.finish()
    }

    pub fn check(&self, target: &Target, rendered: &Rendered) -> LintResult {
        self.check_beside(target, rendered, &[])
    }

    /// What only a target's two sides together show.
    pub fn check_sides(&self, before: &LintResult, after: &LintResult) -> Vec<Diagnostic> {
        let mut context = self.context();
        for check in checks() {
            if let Check::Sides(check) = check {
                check(before, after, &mut context);
            }
        }
        context.finish().diagnostics
    }

    /// `others` are the logs of patches that the target's objects hand to another program.
    pub fn check_beside(&self, target: &Target, rendered: &Rendered, others: &[Arc<Layer>]) -> LintResult {
        let mut context = self.context();
        context.result = self.check_layer(&rendered.layer);
        for layer in others.iter().flat_map(Layer::all) {
            context.result.absorb(&self.check_layer(layer));
        }
        let layers = rendered.layer.all();
        let surviving = usage::surviving(rendered, &layers);
        context.result.usage.surviving = self.surviving.get_or_init(&surviving[..], || surviving[..].into());
        context.result.usage.layers.reserve_exact(layers.len() - 1);
        for base in layers.into_iter().filter(|layer| !Arc::ptr_eq(layer, &rendered.layer)) {
            let judged =
                self.bases.get_or_init(&Arc::as_ptr(base).addr(), || Arc::new((base.clone(), self.check_layer(base))));
            context.result.usage.layers.extend(judged.1.usage.layers.iter().cloned());
            context.result.absorb(&judged.1);
        }
        let patched = rendered
            .resources
            .iter()
            .filter(|resource| resource.history.iter().any(|edit| edit.author.role.is_patch()));
        if rendered.is_complete() {
            for resource in patched {
                for check in checks() {
                    if let Check::Resource(check) = check {
                        check(resource, &mut context);
                    }
                }
            }
        }
        if rendered.is_finished {
            for check in checks() {
                let Check::Object(check) = check else { continue };
                for resource in rendered.resources.iter().filter(|resource| !resource.is_unsure) {
                    check(resource, &mut context);
                }
            }
        }
        let mut result = context.finish();
        let explained: FxHashSet<Origin> = result.explained.drain(..).collect();
        let restricts_loading = self.restricts_loading && !target.delivery().allows_foreign_files();
        result.diagnostics.retain(|diagnostic| {
            !diagnostic
                .conditions
                .iter()
                .any(|it| matches!(it, Condition::Unexplained(patch) if explained.contains(patch)))
                && (diagnostic.rule.name != load_restriction::RULE.name || restricts_loading)
        });
        result
    }
}
