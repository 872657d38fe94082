//! The secrets that a text names: `password=…` in a file, `--token …` on a command line, and private keys.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use super::words::{Says, looks_generated, says, variable_default};
use crate::text::decode_base64;

const QUOTES: [char; 2] = ['"', '\''];
const BLANKS: [char; 2] = [' ', '\t'];

/// A part of every name that says anything. With so few words, in one case, the search takes many bytes at a time.
static KEYWORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("pass|pwd|rootpw|bindpw|adminpw|token|secret|bearer|key").expect("a constant"));

pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = private_keys(text);
    found.extend(basic_logins(text));
    let (lower_case, mut done, mut line_start) = (text.to_ascii_lowercase(), 0, 0);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    while let Some(keyword) = KEYWORD.find_at(&lower_case, done) {
        let start = done + text[done..keyword.start()].trim_end_matches(is_in_name).len();
        let end = text.len() - text[keyword.end()..].trim_start_matches(is_in_name).len();
        line_start = text[done..start].rfind('\n').map_or(line_start, |at| done + at + 1);
        let name = Name { text, span: start..end, line_start };
        done = end;
        for value in name.secret_values() {
            line_start = text[done..value.end].rfind('\n').map_or(line_start, |at| done + at + 1);
            done = value.end;
            found.push(value);
        }
        found.extend(name.secret_value_above());
    }
    found
}

/// A word with a keyword in it.
struct Name<'a> {
    text: &'a str,
    span: Range<usize>,
    line_start: usize,
}

impl<'a> Name<'a> {
    fn word(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    /// What its line has before it.
    fn lead(&self) -> &'a str {
        &self.text[self.line_start..self.span.start]
    }

    fn starts_line(&self) -> bool {
        let lead = self.lead().trim_start_matches([' ', '\t', '-', '#', ';']);
        matches!(lead, "" | "export " | "\"" | "'")
    }

    /// The offset of `rest`, which runs to the end of the text.
    fn offset(&self, rest: &str) -> usize {
        self.text.len() - rest.len()
    }

    /// In order.
    fn secret_values(&self) -> Vec<Range<usize>> {
        let said = if self.word().eq_ignore_ascii_case("bearer") { Says::MaybeSecret } else { says(self.word()) };
        if said == Says::Nothing {
            return Vec::new();
        }
        let (mut values, said) = if self.lead().ends_with("${") {
            (Vec::from_iter(self.variable_default(self.span.start - "${".len())), said)
        } else {
            match self.value(said) {
                Some((value, said)) if !value.is_empty() => (vec![value], said),
                _ => (self.listed_values().unwrap_or_default(), said),
            }
        };
        values.retain(|value| said.hides(&self.text[value.clone()]));
        values
    }

    /// The `x` of the `${A:-x}` at `start`.
    fn variable_default(&self, start: usize) -> Option<Range<usize>> {
        variable_default(&self.text[start..]).map(|default| start + default.start..start + default.end)
    }

    /// The scalars in `passwords: [a, b]`, or on the lines below a key.
    fn listed_values(&self) -> Option<Vec<Range<usize>>> {
        let rest = self.text[self.span.end..].trim_start_matches(QUOTES).trim_start_matches(BLANKS);
        let rest = rest.strip_prefix([':', '='])?.trim_start_matches(BLANKS);
        let mut values = Vec::new();
        if let Some(list) = rest.strip_prefix('[') {
            let end = self.offset(list) + list.split_inclusive([']', '\n']).next()?.strip_suffix(']')?.len();
            let mut item = list.trim_start_matches(BLANKS);
            while self.offset(item) < end {
                let value = self.scalar(item, false)?;
                if self.text[value.clone()].ends_with(':') {
                    break;
                }
                values.push(value.start..value.end.min(end).max(value.start));
                let Some(next) = self.text[value.end..].trim_start_matches(QUOTES).strip_prefix(',') else { break };
                item = next.trim_start_matches(BLANKS);
            }
            return Some(values);
        }
        if !self.lead().trim_start_matches([' ', '-']).is_empty() {
            return None;
        }
        let mut below = rest.trim_start_matches('\r').strip_prefix('\n')?;
        while let Some(line) = below.split_inclusive('\n').next() {
            let indent = line.len() - line.trim_start_matches(' ').len();
            let dash = if line[indent..].starts_with("- ") { "- ".len() } else { 0 };
            let is_map = line.contains(": ") || line.trim_end().ends_with(':');
            if indent + dash <= self.lead().len() || is_map {
                break;
            }
            let Some(value) = self.scalar(&below[indent + dash..], true) else { break };
            below = self.text[value.end..].split_once('\n').map_or("", |(_, below)| below);
            values.push(value);
        }
        Some(values)
    }

    /// With how much the name says in this place.
    fn value(&self, said: Says) -> Option<(Range<usize>, Says)> {
        static VALUE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^[\\"']*,?(?-u:\s)+[\\"']*value[\\"']*[:=] *|^[\\"']+,[\\"']+value[\\"']+: *"#)
                .expect("a constant")
        });
        let after = &self.text[self.span.end..];
        if let Some(field) = VALUE_FIELD.find(after) {
            let rest = &after[field.end()..];
            return Some((self.scalar(rest, field.as_str().contains('\n'))?, said));
        }
        if self.lead().ends_with('<') {
            let content = after.strip_prefix('>')?;
            let length = content.find('<')?;
            let is_closed = content[length..].strip_prefix("</")?.starts_with(self.word());
            return is_closed.then(|| (self.offset(content)..self.offset(content) + length, said));
        }
        let unquoted = after.trim_start_matches(['"', '\'', '\\', ']']);
        let is_quoted = unquoted.len() < after.len();
        let spaced = unquoted.trim_start_matches(BLANKS);
        if let Some(rest) = ["=>", ":=", "="].iter().find_map(|sign| spaced.strip_prefix(sign)) {
            // In `A_TOKEN= run`, the value is empty.
            let rest = if spaced.len() < unquoted.len() || self.starts_line() {
                rest.trim_start_matches(BLANKS)
            } else {
                rest
            };
            return if rest.starts_with(['=', '~']) { None } else { Some((self.assigned(rest)?, said)) };
        }
        if let Some(rest) = spaced.strip_prefix(':') {
            // Without a space it is an image's tag, or part of an address.
            if !is_quoted && !rest.starts_with(BLANKS) {
                return None;
            }
            let is_key = is_quoted || self.starts_line() || self.lead().trim_end().ends_with(['{', ',']);
            let said = if is_key { said } else { Says::MaybeSecret };
            return Some((self.scalar(rest.trim_start_matches(BLANKS), self.starts_line() && !is_quoted)?, said));
        }
        if self.word().starts_with('-') {
            return Some((self.argument(after)?, said));
        }
        // As in `define('DB_PASSWORD', 'otter')`.
        if is_quoted && self.lead().trim_end_matches(QUOTES).trim_end().ends_with('(') {
            let rest = spaced.strip_prefix(',')?.trim_start_matches(BLANKS);
            return if rest.starts_with(QUOTES) { Some((self.scalar(rest, false)?, said)) } else { None };
        }
        // `requirepass otter` is a setting, and `the password is` or `Bearer token` is prose.
        let value = self.scalar(after.strip_prefix(BLANKS)?.trim_start_matches(BLANKS), false)?;
        let ends_line = self.text[value.end..]
            .trim_start_matches(['"', '\'', ';', ' ', '\r'])
            .chars()
            .next()
            .is_none_or(|c| c == '\n');
        let is_setting_name = self.word().starts_with(char::is_lowercase) || self.word().contains('_');
        let is_setting = self.lead().trim_start().is_empty() && ends_line && is_setting_name;
        let is_sql = self.word().eq_ignore_ascii_case("password")
            && spaced.starts_with('\'')
            && self.text[value.end..].starts_with('\'')
            && !self.text[value.clone()].starts_with(BLANKS);
        let is_bearer = self.word() == "Bearer" && looks_generated(&self.text[value.clone()]);
        (is_setting || is_sql || is_bearer).then_some((value, said))
    }

    /// The value in `- value: otter` on the line above `name: PASSWORD`.
    fn secret_value_above(&self) -> Option<Range<usize>> {
        if self.lead().trim_start().trim_end_matches(QUOTES) != "name: " {
            return None;
        }
        let above = self.text[..self.line_start].strip_suffix('\n')?;
        let start = above.rfind('\n').map_or(0, |at| at + 1);
        let value = self.scalar(self.text[start..].trim_start().strip_prefix("- value: ")?, true)?;
        says(self.word()).hides(&self.text[value.clone()]).then_some(value)
    }

    fn assigned(&self, rest: &'a str) -> Option<Range<usize>> {
        let is_flag = self.word().starts_with('-');
        let mut value = self.scalar(rest, self.starts_line())?;
        let written = &self.text[value.clone()];
        if self.starts_line() && !self.text[..value.start].ends_with(QUOTES) {
            // The quote that opens `"A=b"` also ends it, and another flag may follow this one.
            let quote = self.lead().chars().next_back().filter(|c| QUOTES.contains(c));
            let end = quote.and_then(|quote| written.rfind(quote)).unwrap_or(written.len());
            let next_flag = if is_flag { written.find(" -") } else { None };
            value.end = value.start + end.min(next_flag.unwrap_or(end));
        }
        Some(value)
    }

    /// The word after a flag, on its line or as the next item of a list.
    fn argument(&self, after: &'a str) -> Option<Range<usize>> {
        let rest = after.trim_start_matches(QUOTES).trim_start_matches(',').trim_start_matches(BLANKS);
        let rest = match rest.trim_start_matches('\r').strip_prefix('\n') {
            Some(below) if self.lead().trim_start().starts_with("- ") => below.trim_start().strip_prefix("- ")?,
            Some(below) if below.trim_start().starts_with(QUOTES) => below.trim_start(),
            Some(_) => return None,
            None if rest.len() == after.len() => return None,
            None => rest,
        };
        let value = self.scalar(rest, false)?;
        (!self.text[value.clone()].starts_with(['-', '|', '>', '<', '\\'])).then_some(value)
    }

    /// The value that `rest` starts with, without its quotes.
    fn scalar(&self, rest: &'a str, fills_line: bool) -> Option<Range<usize>> {
        let start = self.offset(rest);
        for quote in ["\"\"\"", "'''"] {
            if let Some((content, _)) = rest.strip_prefix(quote).and_then(|it| it.split_once(quote)) {
                let start = start + quote.len() + content.len() - content.trim_start().len();
                return Some(start..start + content.trim().len());
            }
        }
        if let Some(default) = self.variable_default(start) {
            return Some(default);
        }
        if let Some(quote) = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
            let start = start + quote.len();
            return Some(start..start + quoted_length(&self.text[start..], quote));
        }
        if ["{", "[", "$(", "${", "`", "<", "#"].iter().any(|open| rest.starts_with(open)) {
            return None;
        }
        if !fills_line {
            let length = rest.find(|c: char| c.is_whitespace() || "\"'`,;&}\\".contains(c)).unwrap_or(rest.len());
            return (!is_call(&rest[..length])).then_some(start..start + length);
        }
        let line = rest.lines().next()?;
        let value = line.split(" #").next()?.trim_end().trim_end_matches([',', ';', '\\']).trim_end();
        if value.starts_with(['|', '>']) && value.len() <= 3 {
            return self.block(start);
        }
        if let Some((_, anchored)) = value.strip_prefix('&').and_then(|it| it.split_once(' ')) {
            return self.scalar(&rest[value.len() - anchored.len()..], true);
        }
        (!is_call(value)).then_some(start..start + value.len())
    }

    /// The lines that are indented below the one with the `|` at `sign`.
    fn block(&self, sign: usize) -> Option<Range<usize>> {
        let own_line = &self.text[self.text[..sign].rfind('\n').map_or(0, |at| at + 1)..];
        let indent = own_line.len() - own_line.trim_start_matches([' ', '-']).len();
        let below = self.text[sign..].split_once('\n')?.1;
        let is_inside = |line: &&str| line.trim().is_empty() || line.len() - line.trim_start().len() > indent;
        let block = &below[..below.split_inclusive('\n').take_while(is_inside).map(str::len).sum()];
        let start = self.offset(below) + block.len() - block.trim_start().len();
        Some(start..start + block.trim().len())
    }
}

/// Up to the closing quote, or without one to the end of the line.
fn quoted_length(text: &str, quote: &str) -> usize {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        let is_escape = character == '\\' && quote == "\"" || quote == "'" && text[at..].starts_with("''");
        if is_escape {
            characters.next();
        } else if character == '\n' || text[at..].starts_with(quote) {
            return at;
        }
    }
    text.len()
}

/// Code that fetches a value, as in `os.getenv("TOKEN")` or `settings["token"]`.
fn is_call(value: &str) -> bool {
    let Some((function, rest)) = value.split_once(['(', '[']) else { return false };
    let is_function = !function.is_empty() && function.chars().all(|c| c.is_ascii_alphabetic() || "_.".contains(c));
    is_function && (rest.is_empty() || rest.ends_with([')', ']']))
}

/// What stands between the marks of a PEM key, and such a key in base64.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("PRIVATE KEY(?: BLOCK)?-----|LS0tLS1CRUdJTi[A-Za-z0-9+/]{34}").expect("a constant")
    });
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(mark) = KEY.find_at(text, done) {
        let rest = &text[mark.end()..];
        done = mark.end();
        if let Some(start) = decode_base64(mark.as_str()) {
            if String::from_utf8_lossy(&start).contains("PRIVATE KEY") {
                done += wrapped_base64_length(rest);
                found.push(mark.start()..text[..done].trim_end().len());
            }
        } else if text[..mark.start()].rsplit("-----").next().is_some_and(|label| label.starts_with("BEGIN")) {
            let body = rest.split("-----END").next().unwrap_or_default();
            done += body.len();
            if body.split(|c| !is_base64(c)).any(|run| run.len() >= 16) {
                found.push(done - body.trim_start().len()..mark.end() + body.trim_end().len());
            }
        }
    }
    found
}

/// The `user:password` in base64 after the `Basic` of an `Authorization` header.
fn basic_logins(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    static SCHEME: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("Basic "));
    for at in SCHEME.find_iter(text.as_bytes()) {
        let start = at + SCHEME.needle().len();
        let encoded = text[start..].split(|c| !is_base64(c)).next().unwrap_or_default();
        let login = decode_base64(encoded).and_then(|bytes| String::from_utf8(bytes).ok());
        if login.is_some_and(|login| login.contains(':')) {
            found.push(start..start + encoded.len());
        }
    }
    found
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}

/// Of the base64 that `text` starts with, and of the lines below that hold nothing else.
fn wrapped_base64_length(text: &str) -> usize {
    let mut rest = text.trim_start_matches(is_base64);
    while rest.starts_with(['\r', '\n']) {
        let line = rest.trim_start();
        let after = line.trim_start_matches(is_base64);
        if after.len() == line.len() || after.starts_with(|c| c != '\r' && c != '\n') {
            break;
        }
        rest = after;
    }
    text.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        secrets(text).into_iter().map(|at| &text[at]).collect()
    }

    #[test]
    fn the_value_and_nothing_else_is_found_in_each_syntax() {
        for text in [
            "a=b\ndb.password=otter\nc=d",
            "[db]\npassword = otter # why\r\n",
            "export API_TOKEN='otter'",
            "db:\n  password: otter\n  user: me",
            "password: &shared otter",
            "- \"DB_PASSWORD=otter\"",
            r#"{"user":"me","client_secret":"otter","a":1}"#,
            r#"a: "{\"password\": \"otter\"}""#,
            "{user: me, password: otter}",
            "--password=otter",
            "--password=otter --fast",
            "run --db-password otter --fast",
            "args:\n- --token\n- otter\n- --fast",
            r#"["--token", "otter"]"#,
            "Server=db;Password=otter;Port=1",
            "port 1\nrequirepass otter\n",
            "<password>otter</password>",
            r#"<add key="password" value="otter"/>"#,
            "- name: DB_PASSWORD\n  value: otter\n- name: A\n  value: b",
            "- value: otter\n  name: DB_PASSWORD\n",
            r#"[{"op":"add","path":"/spec/password","value":"otter"}]"#,
            "privateKey: |\n  otter\nnext: a",
            "run ${DB_PASSWORD:-otter} ${DB_PASSWORD:?unset}",
            "url: a/${DB_PASSWORD:otter}",
            "password: ${DB_LOGIN:otter}",
            "mail:\n  password:\n    otter\n  user: me",
            "passwords:\n- otter\nusers:\n- me",
            "passwords: [otter]",
            "[OUTPUT]\n    HTTP_Passwd otter\n",
            "CREATE USER app WITH PASSWORD 'otter';",
            "define('DB_PASSWORD', 'otter');",
            "password = \"\"\"\notter\"\"\"",
            "$config['db_password'] = 'otter';",
        ] {
            assert_eq!(found(text), ["otter"], "{text}");
        }
        assert_eq!(found("password: sea otter's é\n"), ["sea otter's é"]);
        assert_eq!(found("passwords = ['a', \"b\", c], d"), ["a", "b", "c"]);
        assert_eq!(found("Basic auth is Authorization: Basic bWU6b3R0ZXI="), ["bWU6b3R0ZXI="]);
        assert_eq!(found("Authorization: Bearer a1b2c3d4"), ["a1b2c3d4"]);
    }

    #[test]
    fn a_private_key_is_found_and_a_certificate_is_not() {
        use base64::Engine;
        let pem = |label: &str| format!("-----BEGIN {label}-----\nb3R0ZXJvdHRlcm90dGVy\nb3R0\n-----END {label}-----\n");
        assert_eq!(found(&(pem("CERTIFICATE") + &pem("RSA PRIVATE KEY"))), ["b3R0ZXJvdHRlcm90dGVy\nb3R0"]);
        let [key, certificate] =
            ["OPENSSH PRIVATE KEY", "CERTIFICATE"].map(|it| base64::prelude::BASE64_STANDARD.encode(pem(it)));
        assert_eq!(found(&format!("a: {certificate}\nb: {key}\nc: d\n")), [key]);
    }

    #[test]
    fn any_three_fragments_give_ranges_that_can_be_cut_out() {
        let fragments = [
            "", "é", "\"", "'", "\\\"", "\n", "\r\n", " ", "=", ": ", "|\n", "&a ", "- ", ">", "</", "value: ", ":",
            "[", "]", ",",
        ];
        for name in ["--token", "<password", "name: PASS", "- value: é\n name: PASS", "-----BEGIN PRIVATE KEY-----"] {
            for number in 0..fragments.len().pow(3) {
                let [a, b, c] = [0, 1, 2].map(|place| fragments[number / fragments.len().pow(place) % fragments.len()]);
                let text = format!("{name}{a}{b}é{c}");
                assert!(secrets(&text).into_iter().all(|at| text.get(at).is_some()), "{text}");
            }
        }
    }

    #[test]
    fn prose_code_and_references_are_left() {
        for text in [
            "Give the bearer token: it is needed, and the password is too.",
            "image: vault-token:1.2\narn: arn:aws:secretsmanager:eu:1:secret:db",
            "password = os.getenv(\"PASSWORD\")\nif token == 'a':",
            "TOKEN=$(cat /run/token)\necho ${PASSWORD:-} --password \"$PASSWORD\"",
            "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
            "password: {{ .Values.password }}\npassword:\n  type: string",
            "1password connect",
            "imagePullSecrets:\n- s3creds01\nsecrets: [{name: a}]\npassword:\nuser\ntoken: ${env:TOKEN}",
            "run --use-token --fast --password-file /run/a",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
