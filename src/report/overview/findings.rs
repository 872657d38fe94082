//! Tells as one finding all the fields that one patch loses to another, and one fault that several resources or clusters have.

use std::borrow::Cow;

use crate::report::grouping::{distinct, gather};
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
    let by_patch: Vec<Cow<'_, Finding>> = gather(keyed).into_iter().map(join).collect();
    let likeness =
        |it: &Finding| (it.rule.clone(), it.severity, it.existing, problem_of(it).to_owned(), it.help.clone());
    let mut all = Vec::new();
    for (_, mut copies) in gather(by_patch.into_iter().map(|it| (likeness(&it), it))) {
        let places =
            Vec::from_iter(copies.iter().flat_map(|it| it.targets.iter().map(|target| (target, &it.resources))));
        // In one resource of one target, they are several faults that read alike.
        if copies.len() == 1 || places.is_empty() || distinct(places.iter()).len() < places.len() {
            all.append(&mut copies);
        } else {
            all.push(Cow::Owned(join_copies(&copies)));
        }
    }
    all
}

/// Its message without its resources.
fn problem_of(finding: &Finding) -> &str {
    finding.message.strip_prefix(&Finding::message_of(&finding.resources, "")).unwrap_or(&finding.message)
}

fn join_copies(copies: &[Cow<'_, Finding>]) -> Finding {
    let resources = distinct(copies.iter().flat_map(|it| it.resources.iter().cloned()));
    let places = copies.iter().flat_map(|it| &it.locations).map(|place| ((&place.file, place.line), place));
    let mut fixes = Vec::new();
    for (number, copy) in copies.iter().enumerate() {
        // Each copy needs its own edit, so its fixes are no alternatives to the others'.
        fixes.extend(copy.fixes.iter().map(|fix| Fix { field: Some(number.to_string()), ..fix.clone() }));
    }
    Finding {
        message: Finding::message_of(&resources, problem_of(&copies[0])),
        resources,
        targets: distinct(copies.iter().flat_map(|it| it.targets.iter().cloned())),
        locations: gather(places).into_iter().map(|(_, alike)| alike[0].clone()).collect(),
        fixes,
        ..Finding::clone(&copies[0])
    }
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
