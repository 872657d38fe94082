use super::linter::RuleContext;
use super::support::embedded::{json_fault, yaml_fault};
use super::{Check, Diagnostic, Rule, Severity};
use crate::render::Resource;
use crate::yaml::{Entry, Origin, Path};

pub const RULE: Rule = Rule {
    name: "malformed-data",
    default: Some(Severity::Warning),
    documentation: include_str!("malformed_data.md"),
    checks: &[Check::Object(check)],
};

fn check(resource: &Resource, context: &mut RuleContext<'_>) {
    if resource.id.kind != "ConfigMap" || resource.id.api_version != "v1" {
        return;
    }
    for Entry { key, value, .. } in resource.node.entries_at(&["data"]) {
        let Some(text) = value.as_str() else { continue };
        let (format, fault) = match key.rsplit_once('.') {
            Some((stem, "json")) => ("JSON", json_fault(stem, text)),
            Some((_, "yaml" | "yml")) => ("YAML", yaml_fault(text)),
            _ => continue,
        };
        let Some(fault) = fault else { continue };
        let path = Path::of_keys(&["data", key]);
        // Only its start is marked, so that no excerpt runs through the text.
        let start = Origin { end: value.origin.end.min(value.origin.start + 1), ..value.origin };
        let message = format!("{path} is not valid {format}: {}, in line {} of the value", fault.problem, fault.line);
        let diagnostic = Diagnostic::new(&RULE, resource.id.to_string(), message)
            .identified_by(path.to_string())
            .with_values([value])
            .at(start, "this does not parse")
            .help("correct it: Kubernetes takes any text, so only the program that reads it will fail");
        context.add(diagnostic);
    }
}
