//! Hides the credentials that an error repeats from the command line. A job's log may mask them, but no comment does.

use std::sync::LazyLock;

use regex::Regex;

use crate::baseline::Sealer;
use crate::helm::LOGINS_VARIABLE;
use crate::mask::HIDDEN;

const TOKEN_VARIABLES: [&str; 5] = ["GITHUB_TOKEN", "GH_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN", Sealer::KEY_VARIABLE];
/// To hide a shorter value would garble ordinary words.
const MIN_SECRET_BYTES: usize = 6;

/// Each matches a credential, between two groups that stay. A URL that was taken for a path has lost a slash, as in
/// `https:/me:secret@host`.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let login = r"(\w:[/\\]+)(?:[^\s/:]*:\S*|[^\s/]*)(@)";
    let login_without_scheme = r"()[^\s/:@=]+:[^\s/:@][^\s/@]*(@)";
    let query = r"(\w:[/\\][^\s?]*\?)\S*?([:;,]?(?:\s|$))";
    [login, login_without_scheme, query].map(|pattern| Regex::new(pattern).expect("a constant"))
});

pub fn hide(message: &str) -> String {
    let mut secrets = Vec::from_iter(TOKEN_VARIABLES.iter().flat_map(std::env::var));
    for login in std::env::var(LOGINS_VARIABLE).unwrap_or_default().lines() {
        // `HOST=USER:PASSWORD`, where the host may have a port.
        if let Some((_, password)) = login.split_once('=').and_then(|(_, login)| login.split_once(':')) {
            secrets.push(password.to_owned());
        }
    }
    let mut message = message.to_owned();
    for secret in secrets.iter().map(|secret| secret.trim()).filter(|secret| secret.len() >= MIN_SECRET_BYTES) {
        message = message.replace(secret, HIDDEN);
    }
    for pattern in PATTERNS.iter() {
        message = pattern.replace_all(&message, format!("${{1}}{HIDDEN}${{2}}")).into_owned();
    }
    message
}

#[cfg(test)]
mod tests {
    use super::hide;

    #[test]
    fn logins_and_queries_are_hidden_and_the_rest_stays() {
        for (message, expected) in [
            ("--repo https://me:p@s/s@host/x.git: gone", "--repo https://***@host/x.git: gone"),
            ("apps/https:/token@host/x does not exist", "apps/https:/***@host/x does not exist"),
            ("me:secret@host:x.git is gone", "***@host:x.git is gone"),
            ("https:/host/x?a=b&c=d: gone", "https:/host/x?***: gone"),
            ("a.yaml:3: is git@host:x or apps/? meant?", "a.yaml:3: is git@host:x or apps/? meant?"),
        ] {
            assert_eq!(hide(message), expected);
        }
    }
}
