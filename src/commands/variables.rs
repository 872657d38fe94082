//! Hides the Flux variables of a target that does not render, since nothing tells which of them go into a Secret.

use rustc_hash::FxHashSet;

use crate::analysis::evaluate::Side;
use crate::mask::Mask;
use crate::yaml::Node;

impl Side {
    /// Conceals the variables of those `objects` that deploy a failed target.
    pub fn conceal_open_variables<'a>(&self, objects: impl Iterator<Item = &'a Node>, mask: &Mask) {
        let deployers =
            self.rows().filter(|(_, evaluated, _)| evaluated.fails()).filter_map(|(.., row)| row.deployer());
        let names: FxHashSet<&str> = deployers.map(|deployer| deployer.id.name.as_str()).collect();
        for object in objects.filter(|object| names.contains(object.text_at(&["metadata", "name"]))) {
            let variables = object.at(&["spec", "postBuild", "substitute"]);
            variables.into_iter().flat_map(Node::children).for_each(|value| mask.conceal(value.origin));
        }
    }
}
