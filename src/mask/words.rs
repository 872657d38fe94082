//! What a name says of its value, and what a value looks like.
//! `DB_PASSWORD` holds a secret, and `passwordFile` does not.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::{Markup, is_among};

/// Every name that says anything has one of these in it. Few names do, so this is asked first.
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    let keys = KINDS_OF_KEY.join("|");
    Regex::new(&format!("(?i-u)pass|pwd|(root|bind|admin)pw|token|secret|bearer|({keys})[-_.]?key"))
        .expect("a constant")
});

const KINDS_OF_KEY: [&str; 10] =
    ["api", "access", "private", "priv", "secret", "encryption", "signing", "master", "license", "account"];
const PASSWORDS: [&str; 6] = ["password", "passwd", "passphrase", "rootpw", "bindpw", "requirepass"];

/// Before `secret`, these make it a value and no Kubernetes object: `clientSecret`, but `tlsSecret`.
const KINDS_OF_SECRET: &str = "client jwt cookie session api app shared hmac signing encryption consumer key csrf";
/// Before `secret`, these make it a Kubernetes object: `pullSecret`, `tlsSecret`.
const KINDS_OF_OBJECT: &str = "existing pull from external sealed tls cert certificate credentials";
/// Before `pass`, these make it a directive of nginx.
const KINDS_OF_UPSTREAM: &str = "proxy fastcgi uwsgi grpc";
/// After the telling word, these say that the value only describes the secret or leads to it.
const DESCRIBING: &str = "name names namespace namespaces ref refs reference key keys id ids file filename path \
    paths dir directory folder location url urls uri endpoint host server port address issuer audience audiences scope \
    scopes ttl timeout expiry expiration expires lifetime duration interval period age seconds minutes hours days time \
    mtime length size count limit type kind mode method format policy algorithm encoding provider store class source \
    env var variable header field claim prefix suffix label labels annotation annotations selector template version \
    enabled required description title pattern regex command user username email image tag repository checksum mount \
    volume literals files envs role strategy engine backend";
/// After the telling word, these change nothing: `SECRET_KEY_BASE`, `passwordHash`.
const QUALIFYING: &str = "value base b hex hash hashed plain plaintext data pem string content";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Says {
    Nothing,
    /// It names a Secret or a key of one, as `existingSecret` does, unless the value can be no such name.
    Reference,
    /// Such a name is as often that of a reference, as in `secret: web-tls`, so the value decides.
    MaybeSecret,
    Secret,
}

impl Says {
    pub fn hides(self, value: &str) -> bool {
        let value = value.trim();
        let value = variable_default(value).map_or(value, |default| &value[default]);
        match self {
            Self::Nothing => false,
            _ if is_harmless(value) => false,
            Self::Reference => Self::MaybeSecret.hides(value) && (!is_object_name(value) || looks_random(value)),
            Self::MaybeSecret => !value.contains(' ') && (looks_generated(value) || !is_identifier(value)),
            Self::Secret => true,
        }
    }
}

/// In lower case, and without digits: `oauth2ClientSecret` gives `oauth`, `client` and `secret`.
pub fn words_of(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|c: char| !c.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let (letters, mut start) = (run.as_bytes(), 0);
        for at in 1..letters.len() {
            let starts_word =
                letters[at - 1].is_ascii_lowercase() || letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[at].is_ascii_uppercase() && starts_word {
                words.push(run[start..at].to_ascii_lowercase());
                start = at;
            }
        }
        words.push(run[start..].to_ascii_lowercase());
    }
    words
}

/// Whether a name such as `key` or `mountPath` only describes what its map is about.
pub fn describes(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| is_among(word, DESCRIBING))
}

pub fn says(name: &str) -> Says {
    if !KEYWORD.is_match(name) {
        return Says::Nothing;
    }
    let words = words_of(name);
    let is_variable = !name.contains(|c: char| c.is_ascii_lowercase());
    // A program's variables mostly hold the secret itself, where a manifest's fields refer to it.
    let as_reference = if is_variable { Says::MaybeSecret } else { Says::Reference };
    let mut at_most = Says::Secret;
    for (position, word) in words.iter().enumerate().rev() {
        let previous = position.checked_sub(1).map_or("", |previous| &words[previous]);
        let said = match word_says(previous, word, is_variable) {
            // `JWT_TOKEN_KEY` and `VAULT_SECRET_ID` may be secrets themselves.
            Says::Nothing if word == "key" || word == "id" => {
                at_most = at_most.min(if word == "key" { as_reference } else { Says::MaybeSecret });
                continue;
            }
            Says::Nothing if is_among(word, DESCRIBING) => return Says::Nothing,
            Says::Nothing => continue,
            // `passwordSecretKey` and `secretKey` mostly name a key of a Secret, and `SECRET_KEY` never does.
            _ if name.ends_with("ecretKey") => Says::MaybeSecret,
            said => said,
        };
        let is_upstream = word == "pass" && is_among(previous, KINDS_OF_UPSTREAM) && !is_variable;
        if is_upstream || names_object(&words[..=position], is_variable) {
            return as_reference;
        }
        let is_last = words[position + 1..].iter().all(|word| is_among(word, QUALIFYING));
        let is_certain = is_last || is_variable && PASSWORDS.contains(&word.as_str());
        return at_most.min(if is_certain { said } else { Says::MaybeSecret });
    }
    Says::Nothing
}

/// Whether the words end as in `existingAdminSecret`, `imagePullSecrets` or `passwordSecretKey`.
fn names_object(words: &[String], is_variable: bool) -> bool {
    let mut backwards = words.iter().rev().skip_while(|word| *word == "key");
    if !backwards.next().is_some_and(|word| is_among(word, "secret secrets")) {
        return false;
    }
    let Some(kind) = backwards.next() else { return false };
    is_among(kind, KINDS_OF_OBJECT) || kind == "password" && !is_variable || backwards.any(|word| word == "existing")
}

/// Words may be run together, as in `PGPASSWORD`.
fn word_says(previous: &str, word: &str, is_variable: bool) -> Says {
    let is_kind_of_key = |before: &str| KINDS_OF_KEY.iter().any(|kind| before.ends_with(kind));
    if PASSWORDS.iter().any(|it| word.ends_with(it)) || is_among(word, "pass pwd passwords dbpass adminpw") {
        Says::Secret
    } else if let Some(before) = word.strip_suffix("key") {
        if is_kind_of_key(if before.is_empty() { previous } else { before }) { Says::Secret } else { Says::Nothing }
    } else if let Some(before) = word.strip_suffix("secret") {
        let is_value = is_variable || is_among(if before.is_empty() { previous } else { before }, KINDS_OF_SECRET);
        if is_value { Says::Secret } else { Says::MaybeSecret }
    } else if word.ends_with("token") {
        Says::Secret
    } else if word == "tokens" || word == "secrets" || word == "keys" && is_kind_of_key(previous) {
        Says::MaybeSecret
    } else {
        Says::Nothing
    }
}

/// A switch, a placeholder, or the place where the secret is kept.
fn is_harmless(value: &str) -> bool {
    const SWITCHES: [&str; 10] = ["", "true", "false", "yes", "no", "on", "off", "null", "0", "1"];
    const PLACES: [&str; 6] = ["/", "./", "../", "~/", "os.environ/", "vault:"];
    let is_between = |open: &str, close: &str| value.starts_with(open) && value.ends_with(close);
    let is_variable = value.strip_prefix('$').is_some_and(is_variable_name)
        || is_between("%", "%") && is_variable_name(value.trim_matches('%'));
    // As in `!secret db_password`.
    let is_tagged = value.strip_prefix('!').is_some_and(|rest| rest.contains(' ') && is_plain(rest));
    let is_path = PLACES.iter().any(|start| value.starts_with(start)) && is_plain(value) && !looks_generated(value);
    let is_url = value.split_once("://").is_some_and(|(scheme, rest)| is_plain(scheme) && !looks_generated(rest));
    SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch))
        || Markup::spanning(value).is_some()
        || is_between("<", ">")
        || is_between("__", "__")
        || is_between("$__", "}")
        || is_variable
        || is_tagged
        || is_path
        || is_url
}

/// `DB_PASSWORD`, `dex.clientSecret` and `password` are written as variables are, and `Summer` is not.
fn is_variable_name(name: &str) -> bool {
    let is_telling = !name.contains(char::is_uppercase) && says(name) != Says::Nothing;
    let has_form = !name.contains(char::is_lowercase) || name.contains(['_', '.', ':']) || is_telling;
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    starts_well && has_form && is_identifier(name) && !looks_generated(name)
}

/// Where the `x` is in a text that starts with the shell's `${A:-x}` or `${A:=x}`, or with Spring's `${db.login:x}`.
pub fn variable_default(text: &str) -> Option<Range<usize>> {
    let inside = text.strip_prefix("${")?.split_inclusive(['}', '\n']).next()?.strip_suffix('}')?;
    let rest = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let name = &inside[..inside.len() - rest.len()];
    let default = match [":-", ":=", "="].iter().find_map(|sign| rest.strip_prefix(sign)) {
        Some(default) => default,
        // `${env:PASSWORD}` looks a value up, and `${A:?why}` has no default.
        None if name.contains(['_', '.']) || says(name) == Says::Secret => {
            rest.strip_prefix(':').filter(|default| !default.starts_with(['?', '+']))?
        }
        None => return None,
    };
    let end = "${".len() + inside.len();
    if default.contains('{') { None } else { Some(end - default.len()..end) }
}

/// Whether a Kubernetes object could be called so.
pub fn is_object_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c))
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:~#+ ".contains(c))
}

fn is_identifier(text: &str) -> bool {
    // `${APP}-tls` is a name too.
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:,${}()[]*".contains(c))
}

/// Whether any manifest might have the text for another reason: `postgres`, `kube-system`, `IfNotPresent`.
pub fn is_ordinary(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphabetic() || "-_./ ".contains(c)) && !looks_generated(text)
}

/// Whether letters and digits are mixed as in a password or key, and not as in `oauth2-proxy`, `v1beta1` or `512Mi`.
pub fn looks_generated(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let count = |test: fn(&u8) -> bool| run.bytes().filter(test).count();
        let (lower, upper) = (count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
        let numbers = run.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).count();
        let is_quantity = run.trim_start_matches(|c: char| c.is_ascii_digit()).len() <= 2;
        let is_version = run.starts_with('v') && (run.contains("alpha") || run.contains("beta"));
        if numbers == 0 {
            run.len() >= 16 && upper.min(lower) * 3 >= run.len()
        } else if is_quantity || is_version {
            run.len() >= 16
        } else if lower > 0 && upper > 0 {
            run.len() >= 5
        } else {
            // `hunter2` alone is a password, and `sqlite3` in a path is a word.
            let is_alone = run == text && run.starts_with(char::is_alphabetic);
            run.len() >= 7 && (is_alone || numbers > 1) || run.len() >= 16
        }
    })
}

/// Whether the look alone gives a password away. It asks much more than `looks_generated`, which has a telling name
/// to go on, since settings mix letters and digits too: `-Xmx512m`, `IPv6DualStack`, `subnet-0a1b2c3d`.
pub fn looks_random(text: &str) -> bool {
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let is_long_key = text.len() >= 32 && text.chars().all(|c| c.is_ascii_alphanumeric()) && has_digit(text);
    // As password managers make them: `Maple-Otter4-Canyon`.
    let is_capitalised = |word: &str| {
        let rest = word.trim_end_matches(|c: char| c.is_ascii_digit()).strip_prefix(char::is_uppercase);
        rest.is_some_and(|rest| rest.len() >= 2 && rest.chars().all(char::is_lowercase))
    };
    let is_passphrase = text.split('-').count() >= 3 && text.split('-').all(is_capitalised) && has_digit(text);
    let is_jumble = |run: &str| {
        let numbers = run.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).count();
        let is_mixed = run.contains(char::is_lowercase) && run.contains(char::is_uppercase);
        let has_short_words = run.len() < 3 * (words_of(run).len() + numbers);
        is_mixed && (run.len() >= 16 || run.len() >= 6 && numbers >= 2) && has_short_words
    };
    is_long_key && !has_words(text) || is_passphrase || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_jumble)
}

/// As `AmazonEC2ContainerRegistryReadOnly` has.
fn has_words(text: &str) -> bool {
    text.contains(char::is_uppercase) && text.contains(char::is_lowercase) && text.len() >= 4 * words_of(text).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hides(pair: &str) -> bool {
        let (name, value) = pair.split_once('=').unwrap();
        says(name).hides(value)
    }

    #[test]
    fn any_spelling_of_a_telling_name_hides_its_value() {
        let names = "DB_PASSWORD PGPASSWORD adminPassword passwd db.pwd SMTP_PASS apiToken GITHUB_TOKEN authtoken \
                     client-secret oauth2ClientSecret JWT_SECRET SECRET_KEY SECRET_KEY_BASE privateKey private_key \
                     SSHPrivateKey AWS_SECRET_ACCESS_KEY apiKey passphrase passwordHash DB_PASSWORD_PROD --password";
        for name in names.split_whitespace() {
            assert!(hides(&format!("{name}=otter")), "{name}");
        }
        for pair in
            ["secret=Plum7-Heron", "secretKey=s3admin123", "password=$2y$12$4K/Vk", "token=/x9Kq2Lm0", "pass=1234"]
        {
            assert!(hides(pair), "{pair}");
        }
    }

    #[test]
    fn a_password_does_not_pass_for_a_reference_or_a_placeholder() {
        let pairs = "JWT_TOKEN_KEY=x9Kq2Lm0 MYSQL_PASSWORD_KEY=hunter2 VAULT_SECRET_ID=4c1b11ee-9a0f secretId=4c1b11ee \
                     VAULT_DEV_ROOT_TOKEN_ID=x9Kq2Lm0 EXTERNAL_DB_PASS=otter PROXY_PASS=otter EXTERNAL_JWT_SECRET=otter \
                     password=!Otter password=$Otter password=%x9% password=${A:-otter} existingSecret=Xk29fLq7";
        for pair in pairs.split_whitespace() {
            assert!(hides(pair), "{pair}");
        }
        let pairs = "existingSecret=s3creds01,passwordSecret=pg16creds,passwordKey=pg16pass,TLS_SECRET=web-tls,\
                     MYSQL_PASSWORD_KEY=password,SECRET_ID=prod/db,password=!secret db,password=%DB_PASSWORD%,\
                     password=$password,password=${env:PASSWORD},password=${A:-},password=${A:-${B}}";
        for pair in pairs.split(',') {
            assert!(!hides(pair), "{pair}");
        }
    }

    #[test]
    fn settings_do_not_look_random() {
        let settings = "-Xmx512m IPv6DualStack=true 1h30m0s Standard_D4ads_v5 subnet-0a1b2c3d4e5f67890 d4sv5pool \
                        ghcr.io/a/b:sha-1a2b3c4 role/S3ReadOnly ELBSecurityPolicy-TLS13-1-2-2021-06 X-Forwarded-For \
                        RELEASE.2024-01-16T16-07-38Z AmazonEC2ContainerRegistryReadOnly -XX:G1HeapRegionSize";
        for setting in settings.split_whitespace() {
            assert!(!looks_random(setting), "{setting}");
        }
        for password in ["Xk29fLq7", "wJalrXUtnFEMIKqMDeNG", "0123456789abcdef0123456789abcdef", "Maple-Otter4-Canyon"]
        {
            assert!(looks_random(password), "{password}");
        }
    }

    #[test]
    fn references_and_settings_show() {
        let pairs = "secretName=db1234567 existingSecret=db passwordKey=password tokenFile=token imagePullSecrets=hub \
                     automountServiceAccountToken=true tokenTTL=1h token_url=https://a.example/token secret=web-tls \
                     tlsSecret=oauth2-proxy secretKey=KOPIA_PASSWORD maxTokens=4096 bypass=all tokenizer=bert \
                     AWS_ACCESS_KEY_ID=a EXISTING_SECRET=db password=${PASSWORD} \
                     password=$(PASSWORD) password=$PASSWORD \
                     password=<password> token=/var/run/token proxy_pass=http://web secretStore=vault key=a \
                     existingSecretPasswordKey=a privateKeySecretRef=a clientSecret=$dex.clientSecret password=";
        for pair in pairs.split_whitespace() {
            assert!(!hides(pair), "{pair}");
        }
    }
}
