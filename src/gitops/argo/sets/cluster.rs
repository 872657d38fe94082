//! The clusters that Argo CD has been told of.

use crate::gitops::deployer::is_kind;
use crate::text::{Markup, decode_base64, markup};
use crate::yaml::{Node, Origin};

use crate::gitops::argo::clusters::ROLE_LABEL;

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
        if !is_kind(secret, "", "Secret") || secret.text_at(&["metadata", "labels", ROLE_LABEL]) != "cluster" {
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
    let (text, origin) = match (secret.at(&["stringData", key]), secret.at(&["data", key])) {
        (Some(plain), _) => (plain.text().to_owned(), plain.origin),
        (None, Some(encoded)) => (String::from_utf8(decode_base64(encoded.text())?).ok()?, encoded.origin),
        (None, None) => (String::new(), Origin::NONE),
    };
    (!is_stand_in(&text)).then(|| Node::string(text, origin))
}
