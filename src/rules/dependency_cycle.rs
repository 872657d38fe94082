//! Flux's `dependsOn` forms a ring.

use std::collections::BTreeMap;

use super::cluster::{ClusterView, Reference};
use super::{Check, Diagnostic, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "dependency-cycle",
    default: Some(Severity::Error),
    documentation: include_str!("dependency_cycle.md"),
    checks: &[Check::Cluster(check)],
};

/// A kind, a namespace and a name.
type Vertex<'a> = [&'a str; 3];

struct Edge<'a> {
    to: Vertex<'a>,
    reference: &'a Reference,
    member: usize,
    is_changed: bool,
}

fn check<'a>(view: &ClusterView<'a>) -> Vec<(usize, Diagnostic)> {
    let mut edges: BTreeMap<Vertex<'a>, Vec<Edge<'a>>> = BTreeMap::new();
    for (number, member) in view.members.iter().enumerate() {
        for reference in member.inventory.references.iter().filter(|reference| reference.is_dependency()) {
            let from = [&*reference.kind, member.namespace_of(&reference.from.namespace), &reference.from.name];
            let to = [&*reference.kind, member.namespace_of(&reference.namespace), &reference.name];
            edges.entry(from).or_default().push(Edge { to, reference, member: number, is_changed: member.is_changed });
        }
    }
    // Each edge is followed once. `path` has the vertices that lead here, each with the edge by which it was left.
    let mut found = Vec::new();
    while let Some(start) = edges.keys().next().copied() {
        let (mut here, mut path): (_, Vec<(Vertex<'a>, Edge<'a>)>) = (start, Vec::new());
        loop {
            let Some(edge) = edges.get_mut(&here).and_then(Vec::pop) else {
                edges.remove(&here);
                let Some((back, _)) = path.pop() else { break };
                here = back;
                continue;
            };
            let to = edge.to;
            path.push((here, edge));
            match path.iter().position(|(vertex, _)| *vertex == to) {
                Some(first) => {
                    found.push(ring(path[first..].iter().map(|(_, edge)| edge).collect()));
                    path.pop();
                }
                None => here = to,
            }
        }
    }
    found
}

fn ring(mut edges: Vec<&Edge<'_>>) -> (usize, Diagnostic) {
    // Its wording must not depend on where the search came in.
    let first = (0..edges.len()).min_by_key(|position| &edges[*position].reference.from).unwrap_or_default();
    edges.rotate_left(first);
    let subject = &edges[0].reference.from;
    let names = Vec::from_iter(edges.iter().map(|edge| edge.to[2])).join(" -> ");
    let mut diagnostic =
        Diagnostic::new(&RULE, subject.to_string(), format!("it waits for itself: {} -> {names}", subject.name))
            .identified_by(&names)
            .help("Remove one of these dependencies. Until then, Flux applies none of them.");
    edges.sort_by_key(|edge| !edge.is_changed);
    for Edge { reference, .. } in &edges {
        diagnostic = diagnostic.at(reference.origin, format!("{} waits for this", reference.from.name));
    }
    (edges[0].member, diagnostic)
}
