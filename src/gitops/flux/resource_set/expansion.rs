//! Fills a ResourceSet's inputs into its resources. The operator is not run to compare with, so a template that cannot be
//! filled in is a gap, and never an error.

use rustc_hash::FxHashSet;

use super::setting;
use crate::gitops::template::budget::{Budget, Limit};
use crate::gitops::template::output::{Output, attribute};
use crate::gitops::template::value::{Holds, Mark, OVERHEAD, Value};
use crate::gitops::template::{self, Dialect, MissingKey, TemplateError};
use crate::patch::weigh;
use crate::render::{Explanation, Gap, GapKind, is_manifest};
use crate::yaml::{self, Entry, FileId, Node, Origin};

const REMEDY: &str = "render it with `flux-operator build resourceset` before and after, and run \
    `patchlint check new.yaml --baseline old.yaml`";

type Result<T> = std::result::Result<T, Gap>;

fn gap(at: Origin, reason: impl Into<String>) -> Gap {
    GapKind::Generator(Explanation::new(reason.into(), REMEDY)).at(at)
}

fn past_limit(at: Origin) -> impl Fn(Limit) -> Gap {
    move |limit| gap(at, format!("the ResourceSet is past a limit: {limit}"))
}

/// The objects that are sure to be made, and what could not be worked out.
pub(super) fn expand(set: &Node) -> (Vec<Node>, Vec<Gap>) {
    let field = |name: &str| set.at(&["spec", name]).filter(|value| !value.is_blank());
    if let Some(strategy) = field("inputStrategy").filter(|it| !matches!(it.text_at(&["name"]), "" | "Flatten")) {
        return (Vec::new(), vec![gap(strategy.origin, "the ResourceSet permutes its inputs")]);
    }
    let mut gaps = Vec::new();
    gaps.extend(field("inputsFrom").map(|from| gap(from.origin, "the ResourceSet takes inputs from a provider")));
    gaps.extend(field("steps").map(|steps| gap(steps.origin, "the ResourceSet has steps")));
    let string = |text: &str, origin| Value::string(text).marked(Mark::at(origin));
    let inputs = match (field("inputs"), field("inputsFrom")) {
        (Some(inputs), _) => inputs.items().iter().map(|input| Value::of(input, &string)).collect(),
        (None, Some(_)) => Vec::new(),
        (None, None) => vec![Value::map(Default::default(), Holds::Anything)],
    };
    let (mut budget, mut made) = (Budget::default(), Vec::new());
    for resource in field("resources").map_or(&[][..], Node::items) {
        for input in &inputs {
            made.push(Filler { input, budget: &mut budget }.tree(resource).map(|object| vec![object]));
        }
    }
    if let Some(text) = field("resourcesTemplate") {
        for input in &inputs {
            made.push(Filler { input, budget: &mut budget }.documents(text));
        }
    }
    let (mut objects, mut ids) = (Vec::new(), FxHashSet::default());
    for made in made {
        match made {
            Ok(made) => objects.extend(made),
            Err(gap) if gaps.iter().all(|known| known.kind != gap.kind) => gaps.push(gap),
            Err(_) => {}
        }
    }
    if let Some(other) = objects.iter().find(|object| !is_manifest(object)) {
        gaps.push(gap(other.origin, "the ResourceSet makes something that has no `apiVersion`, `kind` or name"));
    }
    objects
        .retain(|object| is_manifest(object) && setting(object, "reconcile") != "disabled" && ids.insert(id(object)));
    for object in &mut objects {
        add_metadata(object, field("commonMetadata"));
    }
    (objects, gaps)
}

/// Of several objects that share this, the first counts.
fn id(object: &Node) -> [String; 4] {
    let fields = [&["apiVersion"][..], &["kind"], &["metadata", "namespace"], &["metadata", "name"]];
    fields.map(|keys| object.text_at(keys).to_owned())
}

fn add_metadata(object: &mut Node, common: Option<&Node>) {
    let (Some(common), Some(metadata)) = (common, object.get_mut("metadata")) else { return };
    for section in common.entries().iter().filter(|it| matches!(&*it.key, "labels" | "annotations")) {
        let own = metadata.get(&section.key).filter(|own| own.is_map());
        let mut own = own.cloned().unwrap_or_else(|| Node::map(Vec::new(), section.value.origin));
        for entry in section.value.entries() {
            own.set(&entry.key, entry.value.clone());
        }
        metadata.set(&section.key, own);
    }
}

/// A resource is filled in as YAML text, where a string has quotes only if it needs them. So `<< inputs.size >>` may
/// become a number or a map, and `a: << inputs.size >>` stays a string.
fn is_printed_plain(text: &str) -> bool {
    !text.contains('\n')
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.starts_with(|c| "!&*{}[]|>'\"%@`#, ".contains(c))
}

struct Filler<'a> {
    input: &'a Value,
    budget: &'a mut Budget,
}

impl Filler<'_> {
    fn tree(&mut self, node: &Node) -> Result<Node> {
        self.budget.bytes(OVERHEAD + node.text().len()).map_err(past_limit(node.origin))?;
        if node.is_list() {
            let items = node.items().iter().map(|item| self.tree(item));
            return Ok(Node::list(items.collect::<Result<_>>()?, node.origin));
        }
        if node.is_map() {
            let mut entries = Vec::new();
            for Entry { key, value, .. } in node.entries() {
                let key = if key.contains("<<") { self.text(key, value.origin)?.text.into() } else { key.clone() };
                entries.push(Entry::new(key, self.tree(value)?));
            }
            return Ok(Node::map(entries, node.origin));
        }
        match node.as_str() {
            Some(text) if text.contains("<<") && is_printed_plain(text) => {
                Ok(self.documents(node)?.pop().unwrap_or_else(|| Node::null(node.origin)))
            }
            Some(text) if text.contains("<<") => {
                let output = self.text(text, node.origin)?;
                Ok(Node::string(&output.text, output.mark().origin.or(node.origin)))
            }
            _ => Ok(node.clone()),
        }
    }

    /// The YAML that a string gives. A value that an input has filled in points at that input.
    fn documents(&mut self, template: &Node) -> Result<Vec<Node>> {
        let (at, output) = (template.origin, self.text(template.text(), template.origin)?);
        let parsed = yaml::parse(&output.text, FileId(0));
        let mut documents = Vec::new();
        for document in parsed.map_err(|_| gap(at, "a template of the ResourceSet gives no valid YAML"))? {
            self.budget.bytes(weigh(&document.root).0).map_err(past_limit(at))?;
            let mut root = document.root.as_yaml_1_1();
            attribute(&mut root, &output, at);
            if !root.is_null() {
                documents.push(root);
            }
        }
        Ok(documents)
    }

    fn text(&mut self, text: &str, at: Origin) -> Result<Output> {
        self.budget.bytes(text.len().saturating_mul(OVERHEAD)).map_err(past_limit(at))?;
        let filled = template::parse(text, Dialect::ResourceSet)
            .and_then(|parsed| template::execute(&parsed, self.input, MissingKey::Error, self.budget));
        let problem = match filled {
            Ok((output, None)) if !output.is_unknown => return Ok(output),
            Ok((_, name)) => format!("the result of `{}` is not known here", name.unwrap_or_default()),
            Err(TemplateError::Limit(limit)) => return Err(past_limit(at)(limit)),
            Err(TemplateError::MissingKey(key)) => format!("an input has no `{key}`"),
            Err(TemplateError::NoFunction(name)) => format!("the function `{name}` is not known here"),
            Err(TemplateError::Syntax(_)) => "it does not parse".to_owned(),
            Err(error @ (TemplateError::NoVariable(_) | TemplateError::NoField(..) | TemplateError::Call(..))) => {
                error.to_string()
            }
        };
        Err(gap(at, format!("a template of the ResourceSet cannot be filled in: {problem}")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::yaml::{from_json, to_json};

    fn expanded(spec: Json) -> (Vec<Json>, usize) {
        let (objects, gaps) = expand(&from_json(&json!({"spec": spec}), Origin::NONE));
        (objects.iter().map(to_json).collect(), gaps.len())
    }

    fn shop(name: &str, spec: Json) -> Json {
        json!({"apiVersion": "acme.io/v1", "kind": "Shop", "metadata": {"name": name}, "spec": spec})
    }

    #[test]
    fn a_filled_value_has_the_type_that_its_text_has_in_yaml() {
        let inputs = json!([{"size": "3", "open": "false", "hours": {"from": 9}}]);
        let spec = json!({
            "size": "<< inputs.size | int >>",
            "label": "<< inputs.size | quote >>",
            "sign": "size: << inputs.size >>",
            "door": "<< if inputs.open | bool >>open<< else >>shut<< end >>",
            "hours": "<< inputs.hours | toYaml | nindent 4 >>",
        });
        let filled = json!({"size": 3, "label": "3", "sign": "size: 3", "door": "shut", "hours": {"from": 9}});
        assert_eq!(expanded(json!({"inputs": inputs, "resources": [shop("a", spec)]})), (vec![shop("a", filled)], 0));
    }

    #[test]
    fn the_first_of_one_name_counts_and_a_disabled_one_is_left_out() {
        let template = "{apiVersion: acme.io/v1, kind: Shop, metadata: {name: shared}, spec: late}\n\
            <<- range $till := inputs.tills >>\n---\n\
            {apiVersion: acme.io/v1, kind: Shop, metadata: {name: << $till >>}, spec: << inputs.town >>}\n<<- end >>\n";
        let mut disabled = shop("off", json!(1));
        disabled["metadata"]["annotations"] = json!({"fluxcd.controlplane.io/reconcile": "disabled"});
        let (objects, gaps) = expanded(json!({
            "inputs": [{"town": "north", "tills": ["a"]}, {"town": "south", "tills": ["b"]}],
            "resources": [shop("shared", json!("<< inputs.town >>")), disabled],
            "resourcesTemplate": template,
        }));
        let wanted = [("shared", "north"), ("a", "north"), ("b", "south")].map(|(name, town)| shop(name, json!(town)));
        assert_eq!((objects, gaps), (wanted.to_vec(), 0));
    }

    #[test]
    fn what_cannot_be_worked_out_is_one_gap_and_the_rest_is_made() {
        for text in ["<< inputs.absent >>", "<< inputs.a | slugify >>", "<< if >>", "<< now >>"] {
            let resources = [shop("known", json!(1)), shop("other", json!(text))];
            let outcome = expanded(json!({"inputs": [{"a": "x"}, {"a": "y"}], "resources": resources}));
            assert_eq!(outcome, (vec![shop("known", json!(1))], 1), "{text}");
        }
        assert_eq!(
            expanded(json!({"inputsFrom": [{"name": "pulls"}], "resources": [shop("a", json!(1))]})),
            (vec![], 1)
        );
    }
}
