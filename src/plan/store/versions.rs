//! An object as another version of its kind shows it.

use crate::validate::tree::put;
use crate::yaml::Node;

const TARGET: &str = "targetCPUUtilizationPercentage";
const UTILIZATION: [&str; 3] = ["resource", "target", "averageUtilization"];

/// Among the versions that are served today, only the autoscaler's differ in their fields.
pub fn as_version_of(object: &Node, manifest: &Node) -> Node {
    let mut view = object.clone();
    let (from, to) = (object.text_at(&["apiVersion"]), manifest.text_at(&["apiVersion"]));
    if let Some(version) = manifest.get("apiVersion").filter(|_| from != to) {
        view.set("apiVersion", version.clone());
    }
    match (from, to, view.get_mut("spec")) {
        ("autoscaling/v1", "autoscaling/v2", Some(spec)) => {
            if let Some(percentage) = spec.remove(TARGET) {
                let mut metric = Node::map(Vec::new(), percentage.origin);
                for (keys, text) in [
                    (&["type"][..], "Resource"),
                    (&["resource", "name"], "cpu"),
                    (&["resource", "target", "type"], "Utilization"),
                ] {
                    put(&mut metric, keys, Node::string(text, percentage.origin));
                }
                put(&mut metric, &UTILIZATION, percentage.clone());
                spec.set("metrics", Node::list(vec![metric], percentage.origin));
            }
        }
        ("autoscaling/v2", "autoscaling/v1", Some(spec)) => {
            let is_cpu = |metric: &&Node| metric.text_at(&["resource", "name"]) == "cpu";
            if let Some(percentage) =
                spec.items_at(&["metrics"]).iter().filter(is_cpu).find_map(|metric| metric.at(&UTILIZATION)).cloned()
            {
                spec.set(TARGET, percentage);
            }
            spec.remove("metrics");
            spec.remove("behavior");
        }
        _ => {}
    }
    view
}
