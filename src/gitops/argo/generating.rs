//! How the ApplicationSet controller keeps the Applications that it generates.

use crate::gitops::controller::{Controller, Existing, Removal};
use crate::gitops::ignored::IgnoredFields;
use crate::yaml::Node;

#[derive(Debug)]
pub struct Generating {
    set: Node,
}

impl Generating {
    pub fn read(set: &Node) -> Self {
        Self { set: set.clone() }
    }

    fn policy(&self) -> &str {
        self.set.text_at(&["spec", "syncPolicy", "applicationsSync"])
    }
}

impl Controller for Generating {
    fn skips(&self, _: &Node, existing: Existing<'_>) -> Option<&'static str> {
        let is_frozen = matches!(self.policy(), "create-only" | "create-delete");
        (is_frozen && !matches!(existing, Existing::Nothing))
            .then_some("its ApplicationSet's `applicationsSync` allows no update")
    }

    /// The set owns its Applications, so they go with it unless a finalizer lets the controller step in.
    fn spares(&self, _: &Node, removal: Removal) -> Option<&'static str> {
        let has_finalizer = self.set.at(&["metadata", "finalizers"]).is_some_and(|all| !all.items().is_empty());
        let is_heeded = removal == Removal::Pruning || has_finalizer;
        (is_heeded && matches!(self.policy(), "create-only" | "create-update"))
            .then_some("its ApplicationSet's `applicationsSync` allows no deletion")
    }

    fn ignored_fields(&self, application: &Node) -> Option<IgnoredFields> {
        let mut fields = IgnoredFields::kept("its ApplicationSet's `ignoreApplicationDifferences` covers the field");
        for rule in self.set.at(&["spec", "ignoreApplicationDifferences"])?.items() {
            if ["", application.text_at(&["metadata", "name"])].contains(&rule.text_at(&["name"])) {
                fields.add_rule(rule);
            }
        }
        Some(fields)
    }
}
