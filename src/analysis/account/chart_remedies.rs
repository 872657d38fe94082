//! What would get a chart's file or a values file checked, in this repository and with the flags of this run.

use crate::analysis::evaluate::{Evaluated, Side};
use crate::discover::{Environments, charts_of, values};
use crate::render::Remedy;
use crate::source::paths;

pub(super) struct ChartRemedies<'a> {
    pub side: &'a Side,
    /// The folder that the configuration's paths start from.
    pub configured_in: &'a str,
}

impl ChartRemedies<'_> {
    pub fn for_file_in(&self, chart: &str, path: &str) -> Remedy {
        let (renderer, inner) = (&self.side.renderer, paths::relative(path, chart));
        let is_values = inner != "values.yaml"
            && renderer.source().read(path).is_ok_and(|it| values::has_values(&inner, &it))
            && !inner.starts_with("templates/");
        let has_chart = |it: &Evaluated| {
            !it.rows.is_empty() && charts_of(renderer, &it.target.recipe).iter().any(|own| own == chart)
        };
        let would_be_presumed = !renderer.runs_helm()
            && !self.side.targets.iter().any(has_chart)
            && (!is_values || Environments::of(renderer.source(), chart).has_file(path));
        if would_be_presumed {
            return Remedy::Flag("enable-helm");
        }
        if !self.side.surroundings.charts.folders().any(|own| own == chart) && !is_values {
            return "no chart of this repository is built on it, so make sure of the effect where it is used".into();
        }
        self.declaration(&self.written(chart), if is_values { Some(path) } else { None })
    }

    /// For a file outside any chart. It is taken to be for the chart that it is named after, or whose defaults it sets.
    pub fn for_values(&self, path: &str) -> Remedy {
        let (source, charts) = (self.side.renderer.source(), &self.side.surroundings.charts);
        let names = Vec::from_iter(path.split(['/', '.']));
        let sets_defaults_of =
            |chart: &&str| match (source.read(path), source.read(&paths::child(chart, "values.yaml"))) {
                (Ok(own), Ok(defaults)) => values::overrides(&own, &defaults),
                _ => false,
            };
        let namesake = charts.folders().find(|chart| names.contains(&paths::file_name(chart)));
        match namesake.or_else(|| charts.folders().find(sets_defaults_of)) {
            Some(chart) => self.declaration(&self.written(chart), Some(path)),
            None if charts.folders().next().is_some() => self.declaration("CHART", Some(path)),
            None => "pass --repo with the repository of its Application, or run `patchlint check CHART --values FILE` on a copy of its chart".into(),
        }
    }

    fn written(&self, path: &str) -> String {
        paths::relative(path, self.configured_in)
    }

    fn declaration(&self, chart: &str, values: Option<&str>) -> Remedy {
        let values = values.map(|path| format!(", values: [{}]", self.written(path))).unwrap_or_default();
        let setting = Remedy::setting("deployments", &format!("{{path: {chart}{values}}}"));
        if self.side.renderer.runs_helm() { setting } else { format!("{setting}, and pass --enable-helm").into() }
    }
}
