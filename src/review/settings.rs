//! Settings that are edited in place, and that running pods never read again.

use crate::baseline::ObjectId;
use crate::yaml::Node;

/// Parts of the annotations with which a controller restarts a workload for its settings.
const RELOADERS: [&str; 2] = ["reloader.stakater.com/", "wave.pusher.com/"];

/// Whether `workload` takes a key that differs between the `sides` of the ConfigMap or Secret `id` into its
/// environment, or mounts it by `subPath`, and nothing restarts it for that.
pub fn reads_only_at_start(workload: &Node, id: &ObjectId, sides: [&Node; 2]) -> bool {
    let has_reloader = |metadata: Option<&Node>| {
        let annotations = metadata.and_then(|it| it.get("annotations")).map_or(&[][..], Node::entries);
        annotations.iter().any(|it| RELOADERS.iter().any(|known| it.key.contains(known)) && it.value.text() != "false")
    };
    let Some(pod) = workload.at(&["spec", "template", "spec"]) else { return false };
    if has_reloader(workload.get("metadata")) || has_reloader(workload.at(&["spec", "template", "metadata"])) {
        return false;
    }
    let [before, after] = sides;
    let is_edited =
        |key: &str| ["data", "binaryData"].iter().any(|map| before.at(&[map, key]) != after.at(&[map, key]));
    let is_any_edited = ["data", "binaryData"].iter().any(|map| before.get(map) != after.get(map));
    let (field, name_in_volume) = if id.kind == "Secret" { ("secret", "secretName") } else { ("configMap", "name") };
    let is_it = |reference: &&Node| reference.text_at(&["name"]) == id.name;
    for container in pod.items_at(&["containers"]).iter().chain(pod.items_at(&["initContainers"])) {
        for source in container.items_at(&["envFrom"]) {
            if is_any_edited && source.get(&format!("{field}Ref")).filter(is_it).is_some() {
                return true;
            }
        }
        for variable in container.items_at(&["env"]) {
            let reference = variable.at(&["valueFrom", &format!("{field}KeyRef")]).filter(is_it);
            if reference.is_some_and(|it| is_edited(it.text_at(&["key"]))) {
                return true;
            }
        }
        for mount in container.items_at(&["volumeMounts"]) {
            let volume = pod.items_at(&["volumes"]).iter().find(|it| it.get("name") == mount.get("name"));
            let Some(source) = volume.and_then(|it| it.get(field)) else { continue };
            let path = mount.text_at(&["subPath"]);
            let renamed = source.items_at(&["items"]).iter().find(|item| item.text_at(&["path"]) == path);
            if source.text_at(&[name_in_volume]) == id.name
                && is_edited(renamed.map_or(path, |it| it.text_at(&["key"])))
            {
                return true;
            }
        }
    }
    false
}
