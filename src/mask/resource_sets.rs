//! The inputs of a ResourceSet that its templates put in a Secret. They are secret even if the set cannot be filled in.

use std::collections::BTreeSet;

use super::Mask;
use super::structure::is_secret_kind;
use super::templates::ValuePath;
use crate::yaml::Node;

impl Mask {
    pub(super) fn conceal_inputs(&self, set: &Node) {
        let Some(spec) = set.get("spec") else { return };
        let mut paths = BTreeSet::new();
        spec.walk(&mut |node| {
            if is_secret_kind(node.text_at(&["kind"])) {
                for data in ["data", "stringData"].iter().filter_map(|field| node.get(field)) {
                    data.walk(&mut |value| paths.extend(inputs_in(value.text())));
                }
            }
            for document in node.text().split("\n---").filter(|text| text.contains("kind: Secret")) {
                let start = ["\ndata:", "\nstringData:"].iter().filter_map(|field| document.find(field)).min();
                paths.extend(inputs_in(&document[start.unwrap_or_default()..]));
            }
        });
        for input in spec.items_at(&["inputs"]) {
            self.conceal_values(input, &paths);
        }
    }
}

/// `["db", "login"]` for `<< inputs.db.login | quote >>`.
fn inputs_in(template: &str) -> impl Iterator<Item = ValuePath> {
    template.split("inputs.").skip(1).map(|rest| {
        let path = rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next().unwrap_or_default();
        path.split('.').map(Into::into).collect()
    })
}
