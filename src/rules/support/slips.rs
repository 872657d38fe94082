//! Tells a slip of the pen from another name.

const SEPARATORS: [char; 4] = ['-', '_', '.', '/'];

/// Names that differ in a number or a short word, as `db-1` and `db-2` or `prod-eu` and `prod-us` do, are siblings.
pub fn is_slip(written: &str, meant: &str) -> bool {
    if written == meant || written.len().abs_diff(meant.len()) > 2 {
        return false;
    }
    let [written, meant] = [written, meant].map(str::to_lowercase);
    if written.replace(SEPARATORS, "") == meant.replace(SEPARATORS, "") {
        return true;
    }
    let [own, other] = [&written, &meant].map(|name| Vec::from_iter(name.split(SEPARATORS)));
    let mut differing = own.iter().zip(&other).filter(|(a, b)| a != b);
    if own.len() != other.len() {
        return false;
    }
    let (Some((own, other)), None) = (differing.next(), differing.next()) else { return false };
    let [letters, other_letters] = [own, other].map(|word| word.replace(|c: char| c.is_ascii_digit(), ""));
    let longest = own.len().max(other.len());
    letters != other_letters && longest >= 4 && strsim::osa_distance(own, other) <= 1 + usize::from(longest >= 12)
}

#[cfg(test)]
mod tests {
    #[test]
    fn siblings_are_no_slips() {
        for (written, meant) in
            [("monitorng", "monitoring"), ("loglevel", "log-level"), ("prod-esat", "prod-east"), ("htp", "http")]
        {
            assert!(super::is_slip(written, meant), "{written}");
        }
        for (written, meant) in
            [("db-1", "db-2"), ("node1", "node2"), ("prod-eu", "prod-us"), ("app-east", "app-west"), ("http", "http2")]
        {
            assert!(!super::is_slip(written, meant), "{written}");
        }
    }
}
