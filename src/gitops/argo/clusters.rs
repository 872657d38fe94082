//! How Argo CD names clusters.

use crate::gitops::Remote;
use crate::gitops::deployer::is_kind;
use crate::text::{decode_base64, without_credentials};
use crate::yaml::Node;

const OWN_NAME: &str = "in-cluster";
const OWN_SERVER: &str = "https://kubernetes.default.svc";

/// A cluster Secret's word that a name and a server are one cluster. Both are secret values, and so are never shown.
#[derive(Clone)]
pub struct Registration {
    pub name: String,
    /// `None` for the cluster that Argo CD runs in.
    pub server: Option<Remote>,
}

fn server(url: &str) -> Option<Remote> {
    let url = without_credentials(url.trim());
    let url = url.trim_end_matches('/').trim_end_matches(":443");
    (url != OWN_SERVER).then(|| Remote::new(url.to_owned(), Remote::Server))
}

/// `None` for the cluster that the Application is in.
pub fn destination(application: &Node) -> Option<Remote> {
    let field = |name| application.text_at(&["spec", "destination", name]);
    match (field("server"), field("name")) {
        ("", "" | OWN_NAME) => None,
        ("", name) => Some(Remote::new(name.to_owned(), Remote::Name)),
        (url, _) => server(url),
    }
}

pub fn registration(object: &Node) -> Option<Registration> {
    let role = object.text_at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]);
    if !is_kind(object, "", "Secret") || role != "cluster" {
        return None;
    }
    let value = |key| match object.at(&["stringData", key]) {
        Some(plain) => Some(plain.text().to_owned()),
        None => String::from_utf8(decode_base64(object.at(&["data", key])?.text())?).ok(),
    };
    Some(Registration { name: value("name")?, server: server(&value("server")?) })
}
