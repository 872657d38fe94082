//! What a name says of its value, and what a value looks like.
//! `DB_PASSWORD` holds a secret, and `passwordFile` does not.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::Markup;

/// Every name that says anything has one of these in it. Few names do, so this is asked first.
pub static KEYWORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let keys = KINDS_OF_KEY.join("|");
    Regex::new(&format!("(?i-u)pass|pwd|(root|bind|admin)pw|token|secret|bearer|({keys})[-_.]?key")).ok()
});

const KINDS_OF_KEY: [&str; 10] =
    ["api", "access", "private", "priv", "secret", "encryption", "signing", "master", "license", "account"];
const PASSWORDS: [&str; 6] = ["password", "passwd", "passphrase", "rootpw", "bindpw", "requirepass"];

/// Before `secret`, these make it a value and no Kubernetes object: `clientSecret`, but `tlsSecret`.
const KINDS_OF_SECRET: &str = "client jwt cookie session api app shared hmac signing encryption consumer key csrf";
/// A name with one of these before its telling word names a Secret, or is about something else.
const LEADING_OTHERS: &str = "existing pull from external sealed proxy fastcgi uwsgi grpc";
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
    /// Such a name is as often that of a reference, as in `secret: web-tls`, so the value decides.
    MaybeSecret,
    Secret,
}

impl Says {
    pub fn hides(self, value: &str) -> bool {
        let value = value.trim();
        match self {
            Self::Nothing => false,
            _ if is_harmless(value) => false,
            Self::MaybeSecret => !value.contains(' ') && (looks_generated(value) || !is_identifier(value)),
            Self::Secret => true,
        }
    }
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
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
    if !KEYWORD.as_ref().is_some_and(|keyword| keyword.is_match(name)) {
        return Says::Nothing;
    }
    let words = words_of(name);
    let is_variable = !name.contains(|c: char| c.is_ascii_lowercase());
    for (position, word) in words.iter().enumerate().rev() {
        let previous = position.checked_sub(1).map_or("", |previous| &words[previous]);
        let said = match word_says(previous, word, is_variable) {
            Says::Nothing if is_among(word, DESCRIBING) => return Says::Nothing,
            Says::Nothing => continue,
            // `passwordSecretKey` and `secretKey` mostly name a key of a Secret, and `SECRET_KEY` never does.
            _ if name.ends_with("ecretKey") => Says::MaybeSecret,
            said => said,
        };
        let is_reference = word.ends_with("secret") || previous == "secret" || word == "pass";
        if is_reference && words[..position].iter().rev().take(2).any(|word| is_among(word, LEADING_OTHERS)) {
            return said.min(Says::MaybeSecret);
        }
        let is_last = words[position + 1..].iter().all(|word| is_among(word, QUALIFYING));
        let is_certain = is_last || is_variable && PASSWORDS.contains(&word.as_str());
        return if is_certain { said } else { Says::MaybeSecret };
    }
    Says::Nothing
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
    let is_variable = value.strip_prefix(['$', '!']).is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && is_plain(name) && !looks_generated(name)
    });
    let is_path = PLACES.iter().any(|start| value.starts_with(start)) && is_plain(value) && !looks_generated(value);
    let is_url = value.split_once("://").is_some_and(|(scheme, rest)| is_plain(scheme) && !looks_generated(rest));
    SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch))
        || Markup::spanning(value).is_some()
        || is_between("<", ">")
        || is_between("__", "__")
        || is_between("%", "%")
        || is_between("$__", "}")
        || is_variable
        || is_path
        || is_url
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
