//! The clusters that Argo CD has been told of.

use crate::gitops::argo::clusters::{is_secret_for, secret_value};
use crate::text::{Markup, markup};
use crate::yaml::{Node, Origin};

/// The nodes keep their origins. `None` is a value that is not known, such as an encrypted one.
#[derive(Clone, PartialEq)]
pub struct Cluster {
    pub name: Option<Node>,
    pub server: Option<Node>,
    pub project: Option<Node>,
    pub labels: Node,
    pub annotations: Node,
}

impl Cluster {
    /// `None` unless it is a cluster Secret.
    pub fn of_secret(secret: &Node) -> Option<Self> {
        if !is_secret_for(secret, "cluster") {
            return None;
        }
        let map = |key| secret.at(&["metadata", key]).cloned().unwrap_or_else(|| Node::map(Vec::new(), secret.origin));
        Some(Self {
            name: datum(secret, "name"),
            server: datum(secret, "server"),
            project: datum(secret, "project"),
            labels: map("labels"),
            annotations: map("annotations"),
        })
    }
}

/// Whether something decrypts or fills in `text` before Argo CD reads it.
fn is_stand_in(text: &str) -> bool {
    matches!(markup(text), Some(Markup::Template | Markup::Variable | Markup::Encrypted))
}

fn datum(secret: &Node, key: &str) -> Option<Node> {
    let Some(written) = secret.at(&["stringData", key]).or(secret.at(&["data", key])) else {
        return Some(Node::string("", Origin::NONE));
    };
    let text = secret_value(secret, key)?;
    if is_stand_in(&text) { None } else { Some(Node::string(text, written.origin)) }
}
