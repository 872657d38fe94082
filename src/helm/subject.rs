//! What a complaint of helm's is about. helm tells that only in words, which are read here and nowhere else.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The chart's files do not load, or one of its own templates does not parse. No value can mend that.
    Chart,
    /// A subchart's template does not parse, which matters only while the subchart is enabled.
    Subchart,
    KubeVersion,
    ReleaseName,
    Schema(Vec<Violation>),
    /// Running a template failed, or what it printed is no YAML. The places start with the outermost.
    Templates(Vec<Place>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// From the chart's folder, as in `charts/redis/templates/a.yaml`.
    pub template: String,
    pub line: Option<usize>,
}

impl Place {
    pub fn is_in_subchart(&self) -> bool {
        self.template.starts_with("charts/")
    }
}

/// One way in which values break a chart's schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    /// `keys` lead from the values of `subchart`, or of the chart itself, to what is wrong or missing.
    At { subchart: Option<String>, keys: Vec<String> },
    /// Each of these must be mended.
    All(Vec<Violation>),
    /// It is enough to mend one of these, as under `anyOf`.
    Alternatives(Vec<Violation>),
}

impl Subject {
    /// `chart` is the chart's name.
    pub fn of(complaint: &str, chart: &str) -> Self {
        let first_line = complaint.lines().next().unwrap_or_default();
        let start = first_line.split_once("Error: ").map_or(first_line, |(_, rest)| rest);
        let starts_with = |words: &[&str]| words.iter().any(|word| start.starts_with(word));
        let places = places(complaint);
        if starts_with(&["values don't meet the specifications"]) {
            let violations = violations(complaint, chart);
            if violations.is_empty() { Self::Unknown } else { Self::Schema(violations) }
        } else if starts_with(&["parse error"]) {
            let is_in_subchart = places.iter().any(Place::is_in_subchart);
            if is_in_subchart { Self::Subchart } else { Self::Chart }
        } else if starts_with(&["chart requires kubeVersion"]) {
            Self::KubeVersion
        } else if starts_with(&["release name"]) {
            Self::ReleaseName
        } else if starts_with(&["cannot load", "validation:", "error unpacking", "Chart.yaml", "library charts"])
            || start.contains("missing in charts/ directory")
        {
            Self::Chart
        } else if places.is_empty() {
            Self::Unknown
        } else {
            Self::Templates(places)
        }
    }
}

fn places(complaint: &str) -> Vec<Place> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[^\s("/]+/((?:charts/[^\s/]+/)*templates/[^\s:)"]+):(\d+)?"#).expect("a constant")
    });
    PLACE
        .captures_iter(complaint)
        .map(|place| Place {
            template: place[1].to_owned(),
            line: place.get(2).and_then(|line| line.as_str().parse().ok()),
        })
        .collect()
}

/// helm names each chart on a line of its own, and lists that one's violations below it, indented by their depth.
fn violations(complaint: &str, chart: &str) -> Vec<Violation> {
    let mut subchart = None;
    let mut listed = Vec::new();
    for line in complaint.lines().skip(1) {
        if let Some(text) = line.trim_start().strip_prefix("- ") {
            listed.push(Listed { depth: line.len() - line.trim_start().len(), subchart, text });
        } else if let Some(name) = line.strip_suffix(':') {
            subchart = if name == chart { None } else { Some(name) };
        }
    }
    nested(&listed)
}

struct Listed<'a> {
    depth: usize,
    subchart: Option<&'a str>,
    text: &'a str,
}

fn nested(mut listed: &[Listed<'_>]) -> Vec<Violation> {
    let mut violations = Vec::new();
    while let Some((first, rest)) = listed.split_first() {
        let (below, after) = rest.split_at(rest.iter().take_while(|line| line.depth > first.depth).count());
        violations.push(if below.is_empty() {
            first.violation()
        } else if first.text.contains("'anyOf' failed") || first.text.contains("'oneOf' failed") {
            Violation::Alternatives(nested(below))
        } else {
            Violation::All(nested(below))
        });
        listed = after;
    }
    violations
}

impl Listed<'_> {
    /// From `at '/a/b': problem`, or from `a.b: problem`, as helm wrote it before 3.18.
    fn violation(&self) -> Violation {
        let (keys, properties): (Vec<String>, Vec<&str>) =
            match self.text.strip_prefix("at '").and_then(|rest| rest.split_once("': ")) {
                Some((pointer, problem)) => {
                    let names_properties = ["missing propert", "additional propert", "invalid propertyName"]
                        .iter()
                        .any(|start| problem.starts_with(start));
                    let quoted = problem.split('\'').skip(1).step_by(2);
                    let keys = crate::yaml::parse_pointer(pointer).iter().map(ToString::to_string).collect();
                    (keys, if names_properties { quoted.collect() } else { Vec::new() })
                }
                None => {
                    let (path, problem) = self.text.split_once(": ").unwrap_or(("(root)", self.text));
                    let additional =
                        problem.strip_prefix("Additional property ").and_then(|it| it.strip_suffix(" is not allowed"));
                    let keys = path.split('.').filter(|key| *key != "(root)").map(str::to_owned).collect();
                    (keys, Vec::from_iter(additional.or(problem.strip_suffix(" is required"))))
                }
            };
        let at = |keys| Violation::At { subchart: self.subchart.map(str::to_owned), keys };
        if properties.is_empty() {
            return at(keys);
        }
        Violation::All(properties.iter().map(|name| at([&keys[..], &[(*name).to_owned()]].concat())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Violation::{All, Alternatives};
    use super::*;

    fn at(subchart: Option<&str>, dotted: &str) -> Violation {
        Violation::At { subchart: subchart.map(Into::into), keys: dotted.split('.').map(Into::into).collect() }
    }

    #[test]
    fn violations_keep_their_nesting_and_their_chart() {
        let said = "Error: values don't meet the specifications of the schema(s) in the following chart(s):\nshop:\n\
            - at '/l/0': 'anyOf' failed\n  - at '/l/0': got object, want integer\n  - at '/l/0/q': value must be 'a'\n\
            - at '': missing properties 'x', 'y'\nredis:\n- auth.port: Invalid type. Expected: integer, given: string";
        let expected = vec![
            Alternatives(vec![at(None, "l.0"), at(None, "l.0.q")]),
            All(vec![at(None, "x"), at(None, "y")]),
            at(Some("redis"), "auth.port"),
        ];
        assert_eq!(Subject::of(said, "shop"), Subject::Schema(expected));
    }

    #[test]
    fn a_template_that_does_not_parse_differs_from_one_that_fails() {
        let template = |line| Subject::Templates(vec![Place { template: "templates/a.yaml".into(), line }]);
        for (said, expected) in [
            ("Error: parse error at (shop/templates/a.yaml:1): missing value for if", Subject::Chart),
            ("Error: parse error at (shop/charts/db/templates/a.yaml:1): unexpected EOF", Subject::Subchart),
            ("Error: execution error at (shop/templates/a.yaml:7:3): parse error", template(Some(7))),
            ("Error: YAML parse error on shop/templates/a.yaml: error converting YAML to JSON", template(None)),
        ] {
            assert_eq!(Subject::of(said, "shop"), expected, "{said}");
        }
    }
}
