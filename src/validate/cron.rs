//! A CronJob's schedule.

use std::ops::RangeInclusive;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// Each field's numbers, and the names that they have from the first on.
const FIELDS: [(RangeInclusive<usize>, &[&str]); 5] =
    [(0..=59, &[]), (0..=23, &[]), (1..=31, &[]), (1..=12, &MONTHS), (0..=6, &DAYS)];

pub(super) fn is_schedule(text: &str) -> bool {
    if let Some(duration) = text.strip_prefix("@every ") {
        return super::custom::duration(duration).is_some();
    }
    if let Some(word) = text.strip_prefix('@') {
        return ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"].contains(&word);
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    fields.len() == FIELDS.len()
        && fields
            .iter()
            .zip(&FIELDS)
            .all(|(field, (range, names))| field.split(',').all(|part| part.is_empty() || is_span(part, range, names)))
}

fn is_span(part: &str, range: &RangeInclusive<usize>, names: &[&str]) -> bool {
    let (span, step) = part.split_once('/').unwrap_or((part, "1"));
    let (first, last) = span.split_once('-').unwrap_or((span, span));
    let number = |bound: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(bound)).map(|at| range.start() + at);
        named.or(bound.parse().ok()).filter(|number| range.contains(number))
    };
    let rises = number(first).zip(number(last)).is_some_and(|(first, last)| first <= last);
    (matches!(first, "*" | "?") || rises) && step.parse::<u64>().is_ok_and(|step| step > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_are_read_as_the_server_reads_them() {
        for good in ["*/90 8-18 ? JAN-mar MON-FRI", "0,30 5/2 1 12 0", "@daily", "@every 1h30m"] {
            assert!(is_schedule(good), "{good}");
        }
        for bad in ["0 22-6 * * *", "0 0 * * 7", "0 0 * * SAT-SUN", "0 0 * * fry", "* * * *", "@reboot", "@every 1d"] {
            assert!(!is_schedule(bad), "{bad}");
        }
    }
}
