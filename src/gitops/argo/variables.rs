//! Argo CD's build variables, such as `$ARGOCD_APP_NAME`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::yaml::Node;

/// Go's `os.Expand`: a name in braces, an unclosed brace, one of a shell's special names, or a bare name.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{([^}]*)\}|\{|([*#$@!?0-9-]|[A-Za-z0-9_]+))").expect("a constant"));

/// Expands them in the settings where Argo CD does.
pub(super) fn expand_settings(settings: &mut Node, object: &Node, source: &Node) {
    let Some(kustomize) = settings.get_mut("kustomize") else { return };
    let in_annotations = kustomize.get("commonAnnotationsEnvsubst").and_then(Node::as_bool) == Some(true);
    for field in ["images", "commonLabels"].into_iter().chain(in_annotations.then_some("commonAnnotations")) {
        let expanded = kustomize.get(field).and_then(|values| {
            values.with_scalars(&mut |scalar, origin| {
                scalar.text.contains('$').then(|| Node::string(expand(&scalar.text, object, source), origin))
            })
        });
        if let Some(expanded) = expanded {
            kustomize.set(field, expanded);
        }
    }
}

pub(super) fn expand(text: &str, object: &Node, source: &Node) -> String {
    let value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let value = match name {
            "$" => "$",
            "ARGOCD_APP_NAME" => object.text_at(&["metadata", "name"]),
            "ARGOCD_APP_NAMESPACE" => object.text_at(&["spec", "destination", "namespace"]),
            "ARGOCD_APP_PROJECT_NAME" => match object.text_at(&["spec", "project"]) {
                "" => "default",
                project => project,
            },
            "ARGOCD_APP_SOURCE_PATH" => source.text_at(&["path"]),
            "ARGOCD_APP_SOURCE_REPO_URL" => source.text_at(&["repoURL"]),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => source.text_at(&["targetRevision"]),
            // The commit that will be deployed is yet to be made. In braces, no check takes its name for a value.
            "ARGOCD_APP_REVISION" | "ARGOCD_APP_REVISION_SHORT" | "ARGOCD_APP_REVISION_SHORT_8" => {
                return format!("${{{name}}}");
            }
            _ => "",
        };
        value.to_owned()
    };
    VARIABLE.replace_all(text, value).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn names_end_where_go_ends_them() {
        let object = yaml::node("metadata: {name: web}");
        for (text, expected) in [
            ("$ARGOCD_APP_NAME-a ${ARGOCD_APP_NAME}b $ARGOCD_APP_NAMEc", "web-a webb "),
            ("$$ARGOCD_APP_NAME $12 $ $. $", "$ARGOCD_APP_NAME 2 $ $. $"),
            ("a${}b${ARGOCD_APP_NAME:-x}c${d", "abcd"),
            ("$ARGOCD_APP_REVISION_SHORT", "${ARGOCD_APP_REVISION_SHORT}"),
        ] {
            assert_eq!(expand(text, &object, &object), expected);
        }
    }
}
