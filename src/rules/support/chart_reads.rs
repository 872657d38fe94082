//! Which values a chart may read, as far as its text shows. Where it hands a map on whole, anything in it may be read.

use std::collections::BTreeSet;

use crate::helm::{FileReads, actions};
use crate::render::{Inflation, nearest};
use crate::yaml::{self, Node, Origin, Path, Step};

/// The keys from the top of the values.
type Chain = Vec<String>;

#[derive(Default)]
pub struct Reads {
    /// Those that are named or only tested, with all that lead to them.
    named: BTreeSet<Chain>,
    /// Those of which anything may be read.
    whole: BTreeSet<Chain>,
}

fn document(text: &str) -> Option<Node> {
    Some(yaml::parse(text, Origin::NONE.file).ok()?.first()?.root.clone())
}

impl Reads {
    pub fn of(inflation: &Inflation) -> Self {
        let mut reads = Self::default();
        // `tpl` runs values as templates.
        let mut values = Vec::new();
        inflation.values.walk(&mut |node| values.push(node.text()));
        values.iter().for_each(|text| reads.add_template(text, &[]));
        reads.add_chart(inflation.chart.texts(), &FileReads::of_texts(inflation.chart.texts(), values), "", &[]);
        reads
    }

    /// The chart whose paths start with `folder`, and whose values are those at `scope`.
    fn add_chart(&mut self, texts: &[(String, String)], files: &FileReads, folder: &str, scope: &[String]) {
        let own = || texts.iter().filter_map(|(path, text)| Some((path.strip_prefix(folder)?, text)));
        let mut dependencies = Vec::new();
        for (path, text) in own().filter(|(path, _)| !path.starts_with("charts/") && files.includes(path)) {
            self.add_template(text, scope);
            if let Some(listed) = matches!(path, "Chart.yaml" | "requirements.yaml").then(|| document(text)).flatten() {
                dependencies.extend(listed.get("dependencies").map_or(&[][..], Node::items).iter().cloned());
            }
        }
        let conditions = dependencies.iter().flat_map(|dependency| dependency.text_at(&["condition"]).split(','));
        for path in conditions.map(str::trim).filter(|path| !path.is_empty()).chain(["global", "tags"]) {
            self.add(scope, path, true);
        }
        for (path, text) in own() {
            let ["charts", subfolder, "Chart.yaml"] = path.split('/').collect::<Vec<_>>()[..] else { continue };
            let Some(about) = document(text) else { continue };
            let (folder, name) = (format!("{folder}charts/{subfolder}/"), about.text_at(&["name"]));
            let uses = dependencies.iter().filter(|dependency| dependency.text_at(&["name"]) == name);
            let aliases = uses.clone().filter_map(|dependency| Some(dependency.get("alias")?.text()));
            for key in aliases.chain([name]) {
                self.add_chart(texts, files, &folder, &[scope, &[key.to_owned()]].concat());
                if uses.clone().any(|dependency| dependency.get("import-values").is_some()) {
                    self.add(scope, key, true);
                }
            }
            // Its named templates may be called with its parent's values.
            let helpers = texts.iter().filter(|(path, text)| path.starts_with(&folder) && text.contains("define "));
            helpers.for_each(|(_, text)| self.add_template(text, scope));
        }
    }

    fn add_template(&mut self, text: &str, scope: &[String]) {
        for action in actions(text) {
            let test =
                ["else ", "if ", "not "].iter().fold(action, |rest, word| rest.strip_prefix(word).unwrap_or(rest));
            let is_test = action.contains("if ") && !test.contains([' ', '(', '|']);
            for (at, word) in action.match_indices("Values") {
                let rest = &action[at + word.len()..];
                let path =
                    rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next().unwrap_or_default();
                if action[..at].ends_with(['.', '"']) && (path.is_empty() || path.starts_with('.')) {
                    self.add(scope, path.strip_prefix(".AsMap").unwrap_or(path), !is_test);
                }
            }
        }
    }

    fn add(&mut self, scope: &[String], dotted: &str, is_whole: bool) {
        let keys = dotted.split('.').filter(|key| !key.is_empty()).map(str::to_owned);
        let chain: Chain = scope.iter().cloned().chain(keys).collect();
        self.named.extend((1..=chain.len()).map(|length| chain[..length].to_vec()));
        self.whole.extend(is_whole.then_some(chain));
    }

    /// The shortest start of `path` that nothing reads.
    pub fn unread_part(&self, path: &Path) -> Option<Path> {
        let mut chain = Chain::new();
        for key in path.0.iter().map_while(Step::as_key) {
            if self.whole.contains(&chain) {
                return None;
            }
            // A `--set` key may end in an index.
            chain.push(key.split('[').next().unwrap_or(key).to_owned());
            if !self.named.contains(&chain) {
                return Some(Path(path.0[..chain.len()].to_vec()));
            }
        }
        None
    }

    pub fn names(&self, path: &Path) -> bool {
        self.named.contains(&path.0.iter().map_while(Step::as_key).map(str::to_owned).collect::<Chain>())
    }

    /// The key beside `path` that it is most likely a slip for.
    pub fn nearest(&self, path: &Path) -> Option<&str> {
        let keys: Vec<&str> = path.0.iter().map_while(Step::as_key).collect();
        let (last, parent) = keys.split_last()?;
        let siblings = self.named.iter().filter(|chain| chain.len() == keys.len() && chain[..parent.len()] == *parent);
        nearest(last, siblings.filter_map(|chain| chain.last()).map(String::as_str))
    }

    /// Each outermost value of the release that nothing reads.
    pub fn unread<'a>(&self, values: &'a Node) -> Vec<(Path, &'a Node)> {
        let (mut unread, mut pending) = (Vec::new(), vec![(Path::default(), values)]);
        while let Some((path, node)) = pending.pop() {
            if self.unread_part(&path).is_some() {
                unread.push((path, node));
            } else {
                pending.extend(node.entries().iter().rev().map(|it| (path.join(Step::key(it.key.clone())), &it.value)));
            }
        }
        unread
    }
}
