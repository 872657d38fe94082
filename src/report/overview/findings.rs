//! Tells all the fields that one patch loses to another as one finding.

use std::borrow::Cow;

use crate::report::grouping::gather;
use crate::report::{Finding, Fix, Overwritten};
use crate::text::list_with;

const LISTED_FIELDS: usize = 8;

pub fn joined(findings: &[Finding]) -> Vec<Cow<'_, Finding>> {
    let keyed = findings.iter().enumerate().map(|(number, it)| match (&it.cause, &it.overwritten) {
        (Some(cause), Some(_)) => (Ok((cause, &it.rule, it.severity, it.existing, &it.targets, &it.resources)), it),
        _ => (Err(number), it),
    });
    let join = |(_, members): (_, Vec<_>)| match members[..] {
        [only] => Cow::Borrowed(only),
        _ => Cow::Owned(join(&members)),
    };
    gather(keyed).into_iter().map(join).collect()
}

fn join(members: &[&Finding]) -> Finding {
    let (mut problems, mut fixes) = (Vec::new(), Vec::new());
    for member in members {
        let Some(Overwritten { field, problem }) = &member.overwritten else { continue };
        problems.push(problem);
        for fix in &member.fixes {
            fixes.push(Fix { title: format!("{field}: {}", fix.title), field: Some(field.clone()), ..fix.clone() });
        }
    }
    let problems = list_with(problems, LISTED_FIELDS, "; ", "; and");
    let problem = format!("one patch overwrites {} fields of another: {problems}", members.len());
    Finding {
        message: Finding::message_of(&members[0].resources, &problem),
        locations: members.iter().flat_map(|it| &it.locations).cloned().collect(),
        fixes,
        ..members[0].clone()
    }
}
