//! Operations on repository paths that touch no file.

/// Joins and removes `.` and `..`; `None` if the result is above the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder);
    for name in relative.split(['/']) {
        match name {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ => path.extend([if path.is_empty() { "" } else { "/" }, name]),
        }
    }
    Some(path)
}

pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// On strings this short, a plain loop beats the library's search.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

pub fn parent(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

pub fn file_name(path: &str) -> &str {
    &path[last_slash(path).map_or(0, |slash| slash + 1)..]
}

/// `path`, then each folder above it up to the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The way from `folder` to `path`, with `..` where needed.
pub fn relative(path: &str, folder: &str) -> String {
    let (up, common) = ancestors(folder).enumerate().find(|(_, above)| is_within(path, above)).unwrap_or((0, ""));
    let way = "../".repeat(up) + path[common.len()..].trim_start_matches('/');
    if way.is_empty() { ".".to_owned() } else { way.trim_end_matches('/').to_owned() }
}

pub fn has_manifest_extension(path: &str) -> bool {
    [".yaml", ".yml", ".json"].iter().any(|extension| path.ends_with(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_below_the_root() {
        assert_eq!(join("a/b", "../c/./d/").as_deref(), Some("a/c/d"));
        assert_eq!(join("a", "../../a"), None);
        assert!(is_within("a/b", "a") && !is_within("ab", "a"));
        assert_eq!([relative("a/x", "a/b/c"), relative("a", "a"), relative("", "a")], ["../../x", ".", ".."]);
    }
}
