//! Finds a value in what a template made of it with `upper`, `lower` or `b64enc`, or by printing it as a number.

use std::sync::LazyLock;

use regex::Regex;

use crate::helm::whole_words;
use crate::text::decode_base64;

/// helm reads every number as a float, and so prints 98765432 as `9.8765432e+07`.
pub fn as_helm_prints_number(value: &str) -> Option<String> {
    let scientific = format!("{:e}", value.parse::<f64>().ok()?);
    let (digits, exponent) = scientific.split_once('e')?;
    Some(format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?))
}

/// Each run of base64 in `text`, with the text that it stands for.
pub fn encoded_runs(text: &str) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    static RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z0-9+/]{6,}={0,2}").expect("a constant"));
    for run in RUN.find_iter(text).map(|run| run.as_str()) {
        if let Some(decoded) = decode_base64(run).and_then(|bytes| String::from_utf8(bytes).ok()) {
            found.push((run, decoded));
        }
    }
    found
}

/// The words of `text` that are `value` in any case, or as helm prints it.
pub fn spellings_in<'t>(text: &'t str, value: &str) -> Vec<&'t str> {
    let lower_case = text.to_ascii_lowercase();
    let mut places = whole_words(&lower_case, &value.to_ascii_lowercase());
    if let Some(number) = as_helm_prints_number(value) {
        places.extend(whole_words(text, &number));
    }
    places.into_iter().map(|place| &text[place]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_in_another_case_as_a_float_and_within_base64() {
        assert_eq!(spellings_in("é --as=OTTER7 otter77", "Otter7"), ["OTTER7"]);
        assert_eq!(spellings_in("pin: 9.8765432e+07", "98765432"), ["9.8765432e+07"]);
        assert_eq!(encoded_runs("auth=YXBwOm90dGVyNw== a"), [("YXBwOm90dGVyNw==", "app:otter7".to_owned())]);
    }
}
