//! What patches write into resources that were not read, such as those of a remote base. A fragment goes through the
//! rest of the build and loses whatever a later step may overwrite, so the finished resource is sure to hold the rest.

mod trees;

use super::renderer::{Extent, Object};
use super::selector::Selector;
use super::transform::Transformer;
use crate::patch::JsonPatch;
use crate::schema::kustomize::PatchSchema;
use crate::schema::{self, group_of};
use crate::yaml::{Entry, Node, Origin, Text, parse_pointer};
use trees::Certainty;

/// Well-known projects have kinds of these names too, as Knative has a Service.
const KINDS_WITH_NAMESAKES: [&str; 9] =
    ["Service", "Ingress", "NetworkPolicy", "Role", "Secret", "ServiceAccount", "Job", "StatefulSet", "DaemonSet"];

#[derive(Clone, Default)]
pub struct Fragments(Vec<Fragment>);

#[derive(Clone)]
struct Fragment {
    subject: Subject,
    /// Without the resource's identity.
    tree: Node,
}

/// The resource that a patch is for.
#[derive(Clone)]
struct Subject {
    /// Empty if it is not known.
    api_version: Text,
    is_group_guessed: bool,
    kind: Text,
    /// Empty for a pattern, and once a patch may have renamed it.
    name: Text,
    /// The patch may select nothing, or a step that was not read may undo it.
    is_unsure: bool,
}

impl Subject {
    /// `body` is that of a merge patch. `None` unless the selector names one kind, since a `target` ignores the body's.
    fn of(selector: &Selector, body: Option<&Node>) -> Option<Self> {
        let kind = &selector.kind;
        if !kind.is_name() || kind.word.contains('.') {
            return None;
        }
        let (group, version) = (&selector.group, &selector.version);
        let fits = |api_version: &&str| {
            group.matches(group_of(api_version)) && version.matches(api_version.rsplit('/').next().unwrap_or_default())
        };
        let body = body.filter(|body| body.text_at(&["kind"]) == &*kind.word);
        let stated = body.map(|body| body.text_at(&["apiVersion"])).filter(|it| !it.is_empty()).filter(fits);
        let built_in = Vec::from_iter(schema::stable_versions(&kind.word).filter(fits));
        let api_version = match (stated, &built_in[..]) {
            (Some(stated), _) if !selector.is_target => stated.into(),
            _ if group.is_name() && version.is_name() => format!("{}/{}", group.word.text, version.word.text).into(),
            (Some(stated), _) if built_in.iter().all(|own| group_of(own) != group_of(stated)) => stated.into(),
            (_, [only]) => (*only).into(),
            _ => Text::default(),
        };
        let is_named = selector.name.is_name();
        Some(Self {
            api_version,
            is_group_guessed: stated.is_none() && group.word.is_empty() && KINDS_WITH_NAMESAKES.contains(&&*kind.word),
            kind: kind.word.text.clone(),
            name: if is_named { selector.name.word.text.clone() } else { Text::default() },
            is_unsure: !is_named || selector.has_label_tests(),
        })
    }

    /// A resource answers to its names from before and after a `namePrefix` or `nameSuffix`.
    fn may_have_name(&self, name: &str) -> bool {
        self.name.contains(name) || name.contains(&*self.name)
    }

    fn may_be_selected(&self, selector: &Selector) -> bool {
        selector.kind.matches(&self.kind) && (!selector.name.is_name() || self.may_have_name(&selector.name.word))
    }

    fn identity(&self, at: Origin) -> Node {
        let field = |key: &str, text: &Text| Entry::new(key, Node::string(text.clone(), at));
        Node::map(vec![field("apiVersion", &self.api_version), field("kind", &self.kind)], at)
    }
}

impl Fragments {
    pub fn extend(&mut self, others: &Self) {
        self.0.extend(others.0.iter().cloned());
    }

    fn selected<'a>(&'a mut self, selector: &'a Selector) -> impl Iterator<Item = &'a mut Fragment> {
        self.0.iter_mut().filter(|fragment| fragment.subject.may_be_selected(selector))
    }

    /// For a patch that may change the name or the kind of what it selects.
    pub(super) fn forget_identities(&mut self, selector: &Selector, changes_kind: bool) {
        if changes_kind {
            self.0.retain(|fragment| !fragment.subject.may_be_selected(selector));
        }
        for fragment in self.selected(selector) {
            fragment.subject.name = Text::default();
        }
    }

    /// `is_for_unread` if the patch selects no resource that was read, where it would be judged in full.
    pub(super) fn merge(&mut self, selector: &Selector, patch: &Node, is_for_unread: bool, schema: &PatchSchema) {
        let writes = trees::without_identity(patch);
        let is_local = patch.at(&["metadata", "annotations", "config.kubernetes.io/local-config"]).is_some();
        if is_local || patch.text_at(&["$patch"]) == "delete" {
            self.0.retain(|fragment| !fragment.subject.may_be_selected(selector));
            return;
        }
        for fragment in self.selected(selector) {
            let shape = schema.shape_of(&fragment.subject.identity(Origin::NONE));
            trees::remove_merged(&mut fragment.tree, &writes, shape);
        }
        // With `$patch: replace` at its top, kustomize ignores a patch.
        if !is_for_unread || patch.text_at(&["$patch"]) == "replace" {
            return;
        }
        let Some(subject) = Subject::of(selector, Some(patch)) else { return };
        let shape = schema.shape_of(&subject.identity(Origin::NONE));
        let [sure, likely] = [Certainty::Sure, Certainty::Likely].map(|it| trees::left_by_merge(&writes, shape, it));
        if sure != likely {
            let subject = Subject { is_unsure: true, ..subject.clone() };
            self.0.extend(likely.map(|tree| Fragment { subject, tree }));
        }
        self.0.extend(sure.map(|tree| Fragment { subject, tree }));
    }

    pub(super) fn apply_json(&mut self, selector: &Selector, patch: &JsonPatch, is_for_unread: bool) {
        let mut subject = if is_for_unread { Subject::of(selector, None) } else { None };
        for operation in patch.operations() {
            let (op, Some(pointer)) = (operation.text_at(&["op"]), operation.get("path")) else { continue };
            if op == "test" {
                continue;
            }
            let tokens = parse_pointer(pointer.text());
            let changes_kind = matches!(pointer.text(), "" | "/kind" | "/apiVersion");
            if changes_kind || matches!(pointer.text(), "/metadata" | "/metadata/name") {
                self.forget_identities(selector, changes_kind);
            }
            if changes_kind {
                subject = None;
            }
            for fragment in self.selected(selector) {
                trees::remove_pointed(&mut fragment.tree, &tokens, !matches!(op, "remove" | "replace"));
                if op == "move" {
                    trees::remove_pointed(&mut fragment.tree, &parse_pointer(operation.text_at(&["from"])), false);
                }
            }
            if let ("add" | "replace", Some(subject), Some(value)) = (op, &subject, operation.get("value")) {
                let tree = trees::without_identity(&trees::around(value, &tokens, pointer.origin));
                self.0.push(Fragment { subject: subject.clone(), tree });
            }
        }
    }

    /// A transformer sets values and removes no field, so an unknown field outlasts it and a wrong type may not.
    pub(super) fn transform(&mut self, transformer: &Transformer<'_>) {
        let may_set = |key: &str| match transformer {
            Transformer::Replacements(_) | Transformer::ValueAdd(_) => true,
            Transformer::Stamp(stamp) => stamp.pairs.iter().any(|(own, _)| own == key),
            Transformer::Replicas(..) => key == "replicas",
            Transformer::Images(..) => key == "image",
            Transformer::Namespace(_) => key == "namespace",
            Transformer::Prefix(..) | Transformer::Suffix(..) | Transformer::Hash => false,
            Transformer::LegacyMergePatches(_)
            | Transformer::Patch(_)
            | Transformer::LegacyJsonPatch(_)
            | Transformer::Nothing => false,
        };
        for fragment in &mut self.0 {
            trees::forget_values(&mut fragment.tree, "", &may_set);
        }
    }

    /// For a generator with a `behavior`, which builds its resource anew.
    pub(super) fn regenerate(&mut self, kind: &str, name: &str) {
        self.0.retain(|Fragment { subject, .. }| subject.kind != kind || !subject.may_have_name(name));
    }

    /// Says that a step which was not carried out may have changed any of them.
    pub(super) fn doubt_all(&mut self) {
        for fragment in &mut self.0 {
            fragment.subject.is_unsure = true;
        }
    }

    pub fn objects(&self) -> Vec<Object> {
        self.0.iter().map(Fragment::object).collect()
    }
}

impl Fragment {
    fn object(&self) -> Object {
        let Self { subject, tree } = self;
        let mut node = subject.identity(tree.origin);
        node.set("metadata", Node::map(Vec::new(), tree.origin));
        for entry in tree.entries() {
            node.set(&entry.key, entry.value.clone());
        }
        if let Some(metadata) = node.get_mut("metadata") {
            let name = if subject.name.is_empty() { "*" } else { &subject.name };
            metadata.set("name", Node::string(name, tree.origin));
            // At its end, a build makes a string of each annotation.
            metadata.remove("annotations");
        }
        let extent = Extent::Fragment { is_group_guessed: subject.is_group_guessed };
        Object { node, history: Vec::new(), is_unsure: subject.is_unsure, is_from_chart: false, extent }
    }
}
