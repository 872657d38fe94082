//! Text that some tool fills in or decrypts before a cluster sees it.

/// The surest kinds come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    /// `{{ name }}`, `{% if %}` or `<%= name %>`.
    Template,
    /// `${NAME}`.
    Variable,
    /// SOPS's `ENC[…]`, or the `<path:…>` of Argo CD's Vault plugin.
    Encrypted,
    /// `$(NAME)`, which Kubernetes expands in some fields and kustomize in others.
    Reference,
    /// `$NAME`, `%NAME%`, `<name>` or `{name}`. Ordinary text has these signs too.
    Possible,
}

/// Each with the signs that open and close it.
const SIGNS: [(Markup, &str, &str); 7] = [
    (Markup::Template, "{{", "}}"),
    (Markup::Template, "{%", "%}"),
    (Markup::Template, "<%", "%>"),
    (Markup::Variable, "${", "}"),
    (Markup::Encrypted, "ENC[", "]"),
    (Markup::Encrypted, "<path:", ">"),
    (Markup::Reference, "$(", ")"),
];

/// The surest kind of markup anywhere in `text`.
pub fn markup(text: &str) -> Option<Markup> {
    if !text.contains(['$', '%', '<', '{', '[']) {
        return None;
    }
    for (kind, open, _) in SIGNS {
        if text.contains(open) {
            return Some(kind);
        }
    }
    if text.contains(['$', '%', '<', '{']) { Some(Markup::Possible) } else { None }
}

impl Markup {
    /// The markup that is the whole of `text`. A script or a configuration file merely holds some.
    pub fn spanning(text: &str) -> Option<Self> {
        let spans = |(_, open, close): &(Self, &str, &str)| text.starts_with(open) && text.ends_with(close);
        let (kind, ..) = SIGNS.into_iter().find(spans)?;
        if text.contains('\n') { None } else { Some(kind) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_surest_kind_is_told() {
        for (text, anywhere, whole) in [
            ("{{ .x }}", Some(Markup::Template), Some(Markup::Template)),
            ("$(A)-${B}", Some(Markup::Variable), None),
            ("ENC[AES256_GCM,data:x]", Some(Markup::Encrypted), Some(Markup::Encrypted)),
            ("${A}\n${B}", Some(Markup::Variable), None),
            ("apps/$ENV", Some(Markup::Possible), None),
            ("a[0]", None, None),
        ] {
            assert_eq!((markup(text), Markup::spanning(text)), (anywhere, whole), "{text}");
        }
    }
}
