//! Tells all the fields that one patch loses to another as one finding.

use std::borrow::Cow;

use crate::report::grouping::gather;
use crate::report::{Finding, Fix};
use crate::text::list_with;

const LISTED_FIELDS: usize = 8;

/// The resources that a message starts with, and the rest.
fn split(finding: &Finding) -> (&str, &str) {
    finding.message.split_once(": ").unwrap_or(("", &finding.message))
}

pub fn joined(findings: &[Finding]) -> Vec<Cow<'_, Finding>> {
    let keyed = findings.iter().enumerate().map(|(number, it)| {
        let likeness =
            it.cause.as_ref().map(|cause| (cause, &it.rule, it.severity, it.existing, &it.targets, split(it).0));
        (likeness.ok_or(number), it)
    });
    let join = |(_, members): (_, Vec<_>)| match members[..] {
        [only] => Cow::Borrowed(only),
        _ => Cow::Owned(join(&members)),
    };
    gather(keyed).into_iter().map(join).collect()
}

fn for_field(finding: &Finding, fix: &Fix) -> Fix {
    let field = split(finding).1.split(" is set to ").next().unwrap_or_default();
    Fix { title: format!("{field}: {}", fix.title), ..fix.clone() }
}

fn join(members: &[&Finding]) -> Finding {
    let fields = list_with(members.iter().map(|it| split(it).1), LISTED_FIELDS, "; ", "; and");
    Finding {
        message: format!("{}: one patch overwrites {} fields of another: {fields}", split(members[0]).0, members.len()),
        locations: members.iter().flat_map(|it| &it.locations).cloned().collect(),
        fixes: members.iter().flat_map(|it| it.fixes.iter().map(|fix| for_field(it, fix))).collect(),
        ..members[0].clone()
    }
}
