//! The state of one set's expansion, and the controller's verdict on it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expansion, Surroundings};
use crate::gitops::template::budget::{Budget, Limit, MAX_ROWS};
use crate::gitops::template::value::{Data, Mark, Value};
use crate::gitops::template::{MissingKey, Template};
use crate::render::{Cause, Explanation, Fields, GapKind, RenderError, Strictness};
use crate::yaml::{Node, Origin, Text};

pub const NAME_THE_FOLDERS: &str = "add the folders that it deploys to `deployments` in .patchlint.yaml, and compare the set itself with `argocd appset generate`";

pub struct Fault {
    pub error: RenderError,
    /// It would come up whatever the parameters are, so it counts even where they are guessed.
    pub is_certain: bool,
}

impl Fault {
    pub fn certain(at: Origin, problem: impl Into<String>) -> Self {
        Self { error: RenderError::invalid(at, problem), is_certain: true }
    }
}

impl From<RenderError> for Fault {
    fn from(error: RenderError) -> Self {
        Self { is_certain: matches!(*error.cause, Cause::Limit { .. }), error }
    }
}

impl From<Limit> for Fault {
    fn from(limit: Limit) -> Self {
        limit.at(Origin::NONE).into()
    }
}

pub type Result<T> = std::result::Result<T, Fault>;

/// The parameters of one Application.
#[derive(Clone)]
pub struct Row {
    pub parameters: Value,
    pub is_sure: bool,
    /// The element, file or pattern that it comes from.
    pub origin: Origin,
}

pub struct Expander<'a> {
    pub set: &'a Node,
    pub surroundings: &'a Surroundings<'a>,
    /// `None` for `{{name}}` templates.
    pub go: Option<MissingKey>,
    pub budget: Budget,
    pub parsed: FxHashMap<Text, Rc<Template>>,
    /// Filled-in strings with markup in place of something unknown, which a nested generator may read again.
    pub unknown_texts: FxHashSet<Text>,
    secrets: FxHashSet<Origin>,
    gap_places: FxHashSet<Origin>,
    /// Something may be generated that is not among the sure Applications.
    has_doubt: bool,
    pub expansion: Expansion,
}

pub fn fields<'n>(node: &'n Node, what: &str) -> std::result::Result<Fields<'n>, RenderError> {
    Fields::of(node, what, Strictness::Strict)
}

fn missing_key(spec: Fields<'_>) -> std::result::Result<MissingKey, RenderError> {
    let mut chosen = MissingKey::Invalid;
    for option in spec.words("goTemplateOptions")? {
        chosen = match &*option {
            "missingkey=default" | "missingkey=invalid" => MissingKey::Invalid,
            "missingkey=zero" => MissingKey::Zero,
            "missingkey=error" => MissingKey::Error,
            _ => {
                let problem = "the only option is missingkey=default, invalid, zero or error";
                return Err(RenderError::invalid(option.origin, problem));
            }
        };
    }
    Ok(chosen)
}

impl<'a> Expander<'a> {
    pub fn new(set: &'a Node, surroundings: &'a Surroundings<'a>) -> std::result::Result<Self, RenderError> {
        let settings = set.as_yaml_1_1();
        let spec = fields(&settings, "an ApplicationSet")?.section_or_empty("spec")?;
        let data = surroundings.clusters.into_iter().flatten().flat_map(|it| [&it.name, &it.server, &it.project]);
        Ok(Self {
            set,
            surroundings,
            go: if spec.flag("goTemplate")? { Some(missing_key(spec)?) } else { None },
            budget: Budget::default(),
            parsed: FxHashMap::default(),
            unknown_texts: FxHashSet::default(),
            secrets: data.flatten().map(|node| node.origin).filter(|origin| origin.is_known()).collect(),
            gap_places: FxHashSet::default(),
            has_doubt: false,
            expansion: Expansion::default(),
        })
    }

    pub fn mark(&self, origin: Origin) -> Mark {
        Mark { origin, is_secret: self.secrets.contains(&origin) }
    }

    pub fn string(&self, text: &str, origin: Origin) -> Value {
        let data = if self.unknown_texts.contains(text) { Data::Unknown } else { Data::String };
        Value { data: data(text.into()), mark: self.mark(origin) }
    }

    pub fn value(&mut self, node: &Node) -> Result<Value> {
        self.budget.bytes(crate::patch::weigh(node).0)?;
        Ok(Value::of(node, &|text, origin| self.string(text, origin)))
    }

    pub fn gap(&mut self, at: Origin, reason: impl Into<String>, remedy: &'static str) {
        if self.gap_places.insert(at) {
            self.expansion.gaps.push(GapKind::Generator(Explanation::new(reason, remedy)).at(at));
        }
    }

    /// A fault in what may never be generated is no failure.
    pub fn attempt<T>(&mut self, is_sure: bool, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match work(self) {
            Ok(done) => Ok(Some(done)),
            Err(fault) if is_sure || fault.is_certain => Err(fault),
            Err(_) => {
                self.has_doubt = true;
                Ok(None)
            }
        }
    }

    pub fn add(&mut self, rows: &mut Vec<Row>, row: Row) -> Result<()> {
        self.budget.steps(1 + row.parameters.entries().len())?;
        rows.push(row);
        if rows.len() > MAX_ROWS { Err(Limit::Rows.into()) } else { Ok(()) }
    }

    /// Keeps the first failure. True if it is a limit, which ends the expansion.
    fn fail(&mut self, error: RenderError) -> bool {
        let is_limit = matches!(*error.cause, Cause::Limit { .. });
        self.expansion.failure.get_or_insert(error);
        is_limit
    }

    /// The sure Applications, each with the place of its parameters.
    fn applications(&mut self) -> Vec<(Node, Origin)> {
        let (set, mut sure) = (self.set.as_yaml_1_1(), Vec::new());
        let generators = set.at(&["spec", "generators"]).filter(|node| node.is_list());
        let template = set.at(&["spec", "template"]).filter(|node| node.is_map());
        let (Some(generators), Some(template)) = (generators, template) else {
            let at = set.get("spec").unwrap_or(&set).origin;
            self.fail(RenderError::invalid(at, "an ApplicationSet needs a list of `generators` and a `template`"));
            return sure;
        };
        for generator in generators.items() {
            let generated = self.generate(generator, None, 0).unwrap_or_else(|fault| {
                self.fail(fault.error.or_at(generator.origin));
                Vec::new()
            });
            for (own_template, rows) in generated {
                if rows.is_empty() {
                    continue;
                }
                let template = super::application::template(template, own_template.as_ref());
                for row in rows {
                    match self.attempt(row.is_sure, |expander| expander.application(&set, &template, &row.parameters)) {
                        Ok(Some((application, true))) if row.is_sure => sure.push((application, row.origin)),
                        Ok(guess) => self.expansion.guesses.extend(guess.map(|(application, _)| application)),
                        Err(fault) => {
                            if self.fail(fault.error.or_at(template.origin).see(row.origin, "with these parameters")) {
                                return sure;
                            }
                        }
                    }
                }
                if sure.len() + self.expansion.guesses.len() > MAX_ROWS {
                    self.fail(Limit::Rows.at(generator.origin));
                }
            }
            if self.budget.is_spent() || sure.len() + self.expansion.guesses.len() > MAX_ROWS {
                break;
            }
        }
        sure
    }

    /// The names that the controller creates nothing for.
    fn refused_names(&mut self, sure: &[(Node, Origin)]) -> FxHashSet<String> {
        let (mut seen, mut refused) = (FxHashMap::default(), FxHashSet::default());
        for (application, origin) in sure {
            let name = application.at(&["metadata", "name"]).unwrap_or(application);
            let Some(first) = seen.insert(name.text(), *origin) else { continue };
            refused.insert(name.text().to_owned());
            let is_secret = self.mark(name.origin).is_secret;
            let problem = if is_secret { "have one name".to_owned() } else { format!("are named {}", name.text()) };
            let at = self.set.at(&["spec", "template", "metadata", "name"]).map_or(*origin, |written| written.origin);
            let error = RenderError::invalid(at, format!("two generated Applications {problem}"));
            self.fail(error.see(origin.or(first), "the second comes from here"));
        }
        refused
    }

    pub fn finish(mut self) -> Expansion {
        let sure = self.applications();
        if self.expansion.gaps.is_empty() && (self.has_doubt || !self.expansion.guesses.is_empty()) {
            let at = self.set.at(&["spec", "generators"]).unwrap_or(self.set).origin;
            let reason = "the Applications depend on a cluster's name, server, project or label that is not known";
            self.gap(at, reason, "give it under `clusters` in .patchlint.yaml");
        }
        // After a fault in any generator or template, the controller changes no Application at all.
        let has_stopped = self.expansion.failure.is_some();
        let refused = self.refused_names(&sure);
        let mut expansion = self.expansion;
        for (application, _) in sure {
            if has_stopped || refused.contains(application.text_at(&["metadata", "name"])) {
                expansion.guesses.push(application);
            } else {
                expansion.applications.push(application);
            }
        }
        if let Some(failure) = &mut expansion.failure {
            failure.related.take_if(|(origin, _)| !origin.is_known());
            if matches!(*failure.cause, Cause::Limit { .. }) {
                expansion.guesses.clear();
            }
        }
        expansion.files.sort();
        expansion.files.dedup();
        expansion
    }
}
