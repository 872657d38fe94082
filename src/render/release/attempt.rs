//! Runs helm for a release, and tells a refusal that the cluster would repeat from one that comes of what is not known.

use super::Release;
use super::unknowns::{Unknowns, UnreadValues, has_placeholder, with_changed_values, with_stand_in};
use crate::helm::{self, Chart, ChartError, Charts, Complaint, Place, Printed, Subject};
use crate::text::Markup;
use crate::yaml::Node;

const SKIP_SCHEMA: &str = "--skip-schema-validation";
pub(super) const KEEP_VALUES: &str = "keep the values that it needs in the repository";
pub(super) const FILLED_IN_LATER: &str = "some of its values are filled in or decrypted later";

pub(super) struct Attempt<'a> {
    pub charts: &'a Charts,
    pub chart: &'a Chart,
    pub release: &'a Release,
    pub arguments: helm::Release,
    /// The release's own, merged.
    pub values: &'a Node,
}

pub(super) enum Outcome {
    Printed(Printed),
    /// It may still render in the cluster.
    Excused {
        complaint: Complaint,
        why: String,
        remedy: &'static str,
    },
    Refused(Complaint),
}

impl Attempt<'_> {
    /// helm stops at its first complaint. One that is excused is put aside where that is possible, so that it hides
    /// no other.
    pub fn run(&mut self, wants_second: bool) -> Result<Outcome, ChartError> {
        let complaint = match self.charts.template(self.chart, &self.arguments, wants_second) {
            Ok(printed) => return Ok(Outcome::Printed(printed)),
            Err(ChartError::Failed(complaint)) => complaint,
            Err(error) => return Err(error),
        };
        let unknowns = Unknowns::of(self.release, self.values);
        match &complaint.subject {
            Subject::ReleaseName if has_placeholder(&self.arguments.name) => {
                self.arguments.name = with_stand_in(&self.arguments.name, "x");
                return Ok(match self.run(false)? {
                    Outcome::Printed(_) => {
                        let why = "its name holds a variable that is not known".to_owned();
                        Outcome::Excused { complaint, why, remedy: "set that variable in the repository" }
                    }
                    other => other,
                });
            }
            Subject::Schema(violations)
                if !self.arguments.switches.contains(&SKIP_SCHEMA)
                    && violations.iter().all(|violation| unknowns.could_cause(violation, self.chart)) =>
            {
                self.arguments.switches.push(SKIP_SCHEMA);
                return self.run(wants_second);
            }
            _ => {}
        }
        Ok(match self.excuse(&complaint, &unknowns) {
            Some((why, remedy)) => Outcome::Excused { complaint, why, remedy },
            None => Outcome::Refused(complaint),
        })
    }

    /// Why the chart may render in the cluster in spite of a complaint, and what would settle it.
    fn excuse(&self, complaint: &Complaint, unknowns: &Unknowns<'_>) -> Option<(String, &'static str)> {
        let places: &[Place] = match &complaint.subject {
            Subject::Chart | Subject::ReleaseName | Subject::Schema(_) => return None,
            Subject::KubeVersion if self.charts.is_kube_version_stated(&self.arguments) => return None,
            Subject::KubeVersion => return self.excuse_version(),
            Subject::Templates(places) => places,
            Subject::Subchart | Subject::Unknown => &[],
        };
        if let Some(source) = self.unread_cause(places, unknowns) {
            return Some((source.reason.clone(), KEEP_VALUES));
        }
        if self.may_fail_by_placeholder(complaint, places, unknowns) {
            return Some((FILLED_IN_LATER.to_owned(), KEEP_VALUES));
        }
        let with_apis = helm::Release { api_versions: self.chart.asked_apis(), ..self.arguments.clone() };
        if !with_apis.api_versions.iter().all(|api| self.arguments.api_versions.contains(api))
            && self.charts.template(self.chart, &with_apis, false).is_ok()
        {
            return Some(("the cluster may have an API that it asks for".to_owned(), "pass --helm-api-versions"));
        }
        let looks_up = |(path, text): &(String, String)| {
            places.iter().any(|place| place.template.ends_with(path)) && helm::calls(text, "lookup")
        };
        let remedy = "give it as values what it would look up";
        self.chart.texts().iter().any(looks_up).then(|| ("it looks objects up in the cluster".to_owned(), remedy))
    }

    /// A stated version has no patch number, so a chart that needs 1.33.2 may well run on 1.33.
    fn excuse_version(&self) -> Option<(String, &'static str)> {
        let Some(version) = self.arguments.cluster_version else {
            let remedy = "pass --kubernetes-version, or state `kubernetesVersion` in the configuration";
            return Some(("the cluster's version is not known".to_owned(), remedy));
        };
        let latest_patch = helm::Release { kube_version: format!("{version}.999"), ..self.arguments.clone() };
        match self.charts.template(self.chart, &latest_patch, false) {
            Err(ChartError::Failed(complaint)) if complaint.subject == Subject::KubeVersion => None,
            _ => Some((format!("the cluster's patch release of {version} is not known"), "pass --helm-kube-version")),
        }
    }

    fn deciding_values(&self, places: &[Place], counts_printed: bool) -> Vec<Vec<&str>> {
        let mut texts = Vec::new();
        self.values.walk(&mut |node| texts.push(node.text()));
        self.chart.deciding_values(places, &texts, counts_printed)
    }

    /// A source that was not read, and whose values could mend a failure at these places.
    fn unread_cause<'a>(&'a self, places: &[Place], unknowns: &Unknowns<'a>) -> Option<&'a UnreadValues> {
        match places.first() {
            Some(place) if !place.is_in_subchart() => unknowns.unread_source_of(&self.deciding_values(places, true)),
            // It may switch the subchart off. And without a place, nothing rules it out.
            _ => self.release.unread_values.last(),
        }
    }

    /// Either the failing action depends on such a value, or the failure goes with the placeholder's spelling, as the
    /// braces of `[${HOST}]` break the YAML around them.
    fn may_fail_by_placeholder(&self, complaint: &Complaint, places: &[Place], unknowns: &Unknowns<'_>) -> bool {
        let is_in_subchart = places.first().is_some_and(Place::is_in_subchart);
        if unknowns.has_placeholder_along(&self.deciding_values(places, false), is_in_subchart) {
            return true;
        }
        let differs = |arguments: helm::Release| match self.charts.template(self.chart, &arguments, false) {
            Err(ChartError::Failed(other)) => other.subject != complaint.subject,
            _ => true,
        };
        let respelt = || with_changed_values(&self.arguments, |text| with_stand_in(text, "unknown"));
        let has_placeholders = unknowns.placeholders().next().is_some();
        // A subchart's `condition` may be one of them.
        let may_disable = |(_, text): (&str, &str)| Markup::spanning(text).is_some();
        let may_be_disabled = unknowns.placeholders().filter(|(name, _)| *name == "enabled").any(may_disable);
        match complaint.subject {
            Subject::Subchart => may_be_disabled,
            _ => is_in_subchart && may_be_disabled || has_placeholders && differs(respelt()),
        }
    }

    /// What helm prints with a number for each placeholder that the chart computes with, if there is one.
    pub fn output_with_numbers(&self) -> Option<Vec<u8>> {
        let unknowns = Unknowns::of(self.release, self.values);
        let is_number =
            |(name, text): &(&str, &str)| Markup::spanning(text).is_some() && self.chart.computes_with(name);
        let numbers: Vec<_> = unknowns.placeholders().filter(is_number).collect();
        if numbers.is_empty() {
            return None;
        }
        let fill = |text: &str| numbers.iter().fold(text.to_owned(), |text, (_, number)| text.replace(number, "7"));
        let printed = self.charts.template(self.chart, &with_changed_values(&self.arguments, fill), false);
        printed.ok().map(|printed| printed.output)
    }
}
