//! Keeps a repository's text from becoming Markdown, HTML, a link or a mention.
//!
//! GitHub finds mentions and references after it has undone backslash escapes and entities. Only code is left
//! alone, so whatever could mean something is written as code.

use crate::report::text;

const NAME_LIMIT: usize = 300;
const PROSE_LIMIT: usize = 1500;
const LINE_LIMIT: usize = 300;

/// More backticks than any run in `content`.
fn backticks(content: &str, at_least: usize) -> String {
    let longest = content.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// Whether a line of a code block is cut short.
pub fn is_clipped(line: &str) -> bool {
    line.chars().nth(LINE_LIMIT).is_some()
}

/// A code span.
pub fn code(words: &str) -> String {
    let words = text::clip(words, NAME_LIMIT);
    // cmark-gfm reads no span whose delimiter is very long, so long runs are broken up.
    let words = text::line(&words).replace("````", "``` ` ");
    let (ticks, padding) = (backticks(&words, 1), if words.is_empty() || words.contains('`') { " " } else { "" });
    format!("{ticks}{padding}{words}{padding}{ticks}")
}

/// A code span in a table, where a bar would end the cell.
pub fn cell(words: &str) -> String {
    code(&words.replace('|', "¦"))
}

/// Code inside an HTML block, where Markdown is not read.
pub fn html_code(words: &str) -> String {
    let words = text::clip(words, NAME_LIMIT);
    format!("<code>{}</code>", text::line(&words).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

/// A fenced block, and the blank line after it.
pub fn block<'a>(language: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let mut content = String::new();
    for line in lines {
        // A fence is at most 255 long to cmark-gfm, so a longer run of backticks could close any.
        let line = text::line(&text::clip(line, LINE_LIMIT)).replace(&"`".repeat(64), "`…` ");
        content.extend([&line, "\n"]);
    }
    let fence = backticks(&content, 3);
    format!("{fence}{language}\n{content}{fence}\n\n")
}

/// A sentence on one line. What it has between backticks or braces stays code. It must not start a line.
pub fn prose(sentence: &str) -> String {
    let sentence = text::clip(sentence, PROSE_LIMIT);
    let mut words = Vec::new();
    let mut rest = sentence.trim();
    while !rest.is_empty() {
        let quoted = match rest.as_bytes()[0] {
            b'`' => rest[1..].split_once('`'),
            b'{' => rest.find('}').map(|end| rest.split_at(end + 1)),
            _ => None,
        };
        let after = match quoted.map(|(inside, after)| (inside, split_word(after))) {
            Some((inside, (tail, after))) if tail.chars().all(is_closing_punctuation) => {
                words.push(code(inside) + tail);
                after
            }
            _ => {
                let (word, after) = split_word(rest);
                let bare = word.trim_end_matches(is_closing_punctuation);
                words.push(if is_inert(bare) { word.to_owned() } else { code(bare) + &word[bare.len()..] });
                after
            }
        };
        rest = after.trim_start();
    }
    words.join(" ")
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

fn is_closing_punctuation(character: char) -> bool {
    matches!(character, '.' | ',' | ';' | ':' | '?')
}

/// Whether a word means nothing to GitHub. `www.` starts a link, and `GH-` a reference to an issue.
fn is_inert(word: &str) -> bool {
    let lowercase = word.to_ascii_lowercase();
    word.chars().all(|character| character.is_alphanumeric() || "/.,-'\"()%=+…→".contains(character))
        && !lowercase.contains("www.")
        && !lowercase.contains("gh-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_stay_plain_and_others_become_code() {
        assert_eq!(
            prose("Pod/a: ports[0] is @team, see #1 or https://example.com.\nWrite `$patch: delete`."),
            "Pod/a: `ports[0]` is `@team`, see `#1` or `https://example.com`. Write `$patch: delete`."
        );
    }

    #[test]
    fn delimiters_outgrow_their_content() {
        assert_eq!(code("a``b"), "``` a``b ```");
        assert_eq!(block("yaml", ["```"].into_iter()), "````yaml\n```\n````\n\n");
    }
}
