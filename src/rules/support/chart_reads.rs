//! Which values a chart may read, as far as its text shows. Where it hands a map on whole, anything in it may be read.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::gitops::{ValueStep, ValueUses};
use crate::helm::{FileReads, actions};
use crate::render::Inflation;
use crate::yaml::{self, Item, Node, Origin, Path, Step, Text};

/// Those of one value, at first the top of the values.
#[derive(Default)]
pub struct Reads {
    /// Anything in it may be read.
    is_whole: bool,
    /// Those that are named or only tested.
    keys: BTreeMap<Text, Reads>,
    /// What a `range` reads of each element.
    each: Option<Box<Reads>>,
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
            if matches!(path, "Chart.yaml" | "requirements.yaml")
                && let Some(listed) = document(text)
            {
                dependencies.extend(listed.items_at(&["dependencies"]).iter().cloned());
            }
        }
        let conditions = dependencies.iter().flat_map(|dependency| dependency.text_at(&["condition"]).split(','));
        for path in conditions.map(str::trim).filter(|path| !path.is_empty()).chain(["global", "tags"]) {
            self.add_whole(scope, path.split('.'));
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
                    self.add_whole(scope, [key]);
                }
            }
            // Its named templates may be called with its parent's values.
            let helpers = texts.iter().filter(|(path, text)| path.starts_with(&folder) && text.contains("define "));
            helpers.for_each(|(_, text)| self.add_template(text, scope));
        }
    }

    fn add_template(&mut self, text: &str, scope: &[String]) {
        if !text.contains("Values") && !text.contains("Subcharts") {
            return;
        }
        // A values file is no template as a whole, though `tpl` may run its strings.
        let Ok(uses) = ValueUses::of(text) else {
            return actions(text).for_each(|action| self.add_mentions(action, scope));
        };
        for chain in &uses.named {
            self.entry(scope, chain);
        }
        for chain in &uses.whole {
            self.entry(scope, chain).is_whole = true;
        }
        for string in &uses.strings {
            self.add_mentions(&format!("\"{string}"), scope);
        }
    }

    /// Takes each `.Values.a.b`, and the string `"Values"`, to be read whole.
    fn add_mentions(&mut self, text: &str, scope: &[String]) {
        for (at, word) in text.match_indices("Values") {
            let rest = &text[at + word.len()..];
            let path = rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next().unwrap_or_default();
            if text[..at].ends_with(['.', '"']) && (path.is_empty() || path.starts_with('.')) {
                self.add_whole(scope, path.strip_prefix(".AsMap").unwrap_or(path).split('.'));
            }
        }
    }

    fn add_whole<'a>(&mut self, scope: &[String], keys: impl IntoIterator<Item = &'a str>) {
        let chain = keys.into_iter().filter(|key| !key.is_empty()).map(|key| ValueStep::Key(key.into()));
        self.entry(scope, &Vec::from_iter(chain)).is_whole = true;
    }

    fn entry(&mut self, scope: &[String], chain: &[ValueStep]) -> &mut Self {
        let mut reads = self;
        for key in scope {
            reads = reads.keys.entry(key.into()).or_default();
        }
        for step in chain.iter().take(yaml::MAX_NESTING) {
            reads = match step {
                ValueStep::Key(key) => reads.keys.entry(key.clone()).or_default(),
                ValueStep::Each => reads.each.get_or_insert_default(),
            };
        }
        reads
    }

    /// What is read of the value at `steps`: by its name, or as one of all elements. Empty if nothing names it.
    fn at<'a>(&'a self, steps: &[Step]) -> Vec<&'a Self> {
        let mut found = vec![self];
        for step in steps {
            // A `--set` key may end in indexes, as in `hosts[0]`.
            let mut parts = step.as_key().unwrap_or_default().split('[');
            let name = parts.next().unwrap_or_default();
            found = found.iter().flat_map(|it| it.keys.get(name).into_iter().chain(it.each.as_deref())).collect();
            for _ in parts {
                let element = |it: &'a Self| if it.is_whole { it } else { it.each.as_deref().unwrap_or(it) };
                found = found.into_iter().map(element).collect();
            }
        }
        found
    }

    fn is_whole_at(&self, steps: &[Step]) -> bool {
        self.at(steps).iter().any(|reads| reads.is_whole)
    }

    /// The shortest start of `path` that nothing reads.
    pub fn unread_part(&self, path: &Path) -> Option<Path> {
        for length in 1..=path.0.len() {
            if self.is_whole_at(&path.0[..length - 1]) {
                return None;
            }
            if self.at(&path.0[..length]).is_empty() {
                return Some(Path(path.0[..length].to_vec()));
            }
        }
        None
    }

    pub fn names(&self, path: &Path) -> bool {
        !self.at(&path.0).is_empty()
    }

    /// The keys that are read beside the last one of `path`.
    pub fn keys_beside(&self, path: &Path) -> impl Iterator<Item = &str> {
        let parent = path.0.split_last().map_or(Vec::new(), |(_, parent)| self.at(parent));
        parent.into_iter().flat_map(|reads| reads.keys.keys()).map(Text::as_str)
    }

    /// Each outermost key of the release's values that nothing reads.
    pub fn unread<'a>(&self, values: &'a Node) -> Vec<(Path, &'a Node)> {
        let (mut unread, mut pending) = (Vec::new(), vec![(Path::default(), values)]);
        while let Some((path, node)) = pending.pop() {
            if !self.names(&path) {
                if path.0.last().and_then(Step::as_key).is_some() {
                    unread.push((path, node));
                }
            } else if !self.is_whole_at(&path.0) {
                pending.extend(node.entries().iter().rev().map(|it| (path.join(Step::key(it.key.clone())), &it.value)));
                // An element is told by its position, since its name may be a secret.
                for (index, item) in node.items().iter().enumerate().rev() {
                    let step = Step::Item(Arc::new(Item { index, keys: Vec::new(), origin: item.origin }));
                    pending.push((path.join(step), item));
                }
            }
        }
        unread
    }
}
