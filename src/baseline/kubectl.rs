//! Reads a cluster through kubectl. Nothing here changes one: it runs `get`, and `apply` only as a dry run.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;
use serde_json::json;

use super::{ObjectId, Refusal, load};
use crate::gitops::ApplyOptions;
use crate::schema::is_cluster_scoped;
use crate::source::process::{self, ProcessError};
use crate::yaml::{self, Node, Origin};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Few enough objects for one call to end well within the time-out.
const BATCH: usize = 100;
const PASSING_FAULTS: &[&str] = &[
    "connection refused",
    "was refused",
    "connection reset",
    "connection lost",
    "i/o timeout",
    "handshake timeout",
    "deadline exceeded",
    "unexpected EOF",
    "etcdserver:",
    "(ServiceUnavailable)",
    "(TooManyRequests)",
    "(Timeout)",
    "(ServerTimeout)",
    "(InternalError)",
    "currently unable to handle the request",
];

pub struct Kubectl {
    pub program: PathBuf,
    pub context: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum KubectlError {
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error("kubectl {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("kubectl get printed something other than resources in JSON")]
    Unreadable,
}

struct Answer {
    stdout: Vec<u8>,
    /// What it printed on failing, without warnings and logs.
    complaint: Option<String>,
}

pub(super) fn is_missing_kind(line: &str) -> bool {
    ["no matches for kind", "ensure CRDs are installed", "doesn't have a resource type"]
        .iter()
        .any(|sign| line.contains(sign))
}

impl Kubectl {
    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Answer, KubectlError> {
        let mut attempt = 1;
        loop {
            let mut command = Command::new(&self.program);
            command.args(arguments).args(self.context.iter().map(|context| format!("--context={context}")));
            command.args(self.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display())));
            let output = process::run(&mut command, input, self.timeout)?;
            if output.status.success() {
                return Ok(Answer { stdout: output.stdout, complaint: None });
            }
            let complaint = complaint(&String::from_utf8_lossy(&output.stderr));
            if attempt == ATTEMPTS || !PASSING_FAULTS.iter().any(|fault| complaint.contains(fault)) {
                return Ok(Answer { stdout: output.stdout, complaint: Some(complaint) });
            }
            std::thread::sleep(FIRST_PAUSE * attempt * attempt);
            attempt += 1;
        }
    }

    fn text(&self, arguments: &[&str], input: &[u8], excusable: impl Fn(&str) -> bool) -> Result<String, KubectlError> {
        let answer = self.run(arguments, input)?;
        match answer.complaint {
            Some(message) if message.is_empty() || !message.lines().all(excusable) => {
                Err(KubectlError::Failed { command: arguments[0].to_owned(), message })
            }
            _ => Ok(String::from_utf8_lossy(&answer.stdout).into_owned()),
        }
    }

    fn get(
        &self,
        arguments: &[&str],
        input: &[u8],
        excusable: impl Fn(&str) -> bool,
    ) -> Result<Vec<Node>, KubectlError> {
        let common = ["get", "--output=json", "--ignore-not-found", "--show-managed-fields"];
        let text = self.text(&[&common, arguments].concat(), input, excusable)?;
        let mut resources = Vec::new();
        for value in serde_json::Deserializer::from_str(&text).into_iter() {
            let node = yaml::from_json(&value.map_err(|_| KubectlError::Unreadable)?, Origin::LIVE);
            load::collect(&node, &mut resources).map_err(|_| KubectlError::Unreadable)?;
        }
        Ok(resources)
    }

    /// Where the context puts objects that name no namespace.
    pub fn default_namespace(&self) -> Result<String, KubectlError> {
        let named = self.text(&["config", "view", "--minify", "--output=jsonpath={..namespace}"], b"", |_| false);
        // Inside a pod there is no context to ask; a broken one fails the next call.
        Ok(match named {
            Err(error @ KubectlError::Process(_)) => return Err(error),
            Ok(name) if !name.trim().is_empty() => name.trim().to_owned(),
            _ => "default".to_owned(),
        })
    }

    /// The live objects of those of `wanted`, each with its `apiVersion`, that exist.
    pub fn objects(&self, wanted: &[(&str, ObjectId)]) -> Result<Vec<Node>, KubectlError> {
        self.objects_unless(wanted, is_missing_kind)
    }

    fn objects_unless(
        &self,
        wanted: &[(&str, ObjectId)],
        excusable: fn(&str) -> bool,
    ) -> Result<Vec<Node>, KubectlError> {
        let stub = |(api_version, id): &(&str, ObjectId)| {
            let metadata = json!({"name": id.name, "namespace": id.namespace});
            json!({"apiVersion": api_version, "kind": id.kind, "metadata": metadata})
        };
        let batch = |batch: &[(&str, ObjectId)]| {
            let stubs: String = batch.iter().map(|wanted| format!("{}\n", stub(wanted))).collect();
            self.get(&["--filename=-"], stubs.as_bytes(), excusable)
        };
        Ok(wanted.par_chunks(BATCH).map(batch).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The objects of one kind that match `selector`, in the namespace of `kind` unless it is cluster-scoped.
    pub fn list(&self, kind: &ObjectId, selector: &str) -> Result<Vec<Node>, KubectlError> {
        let resource = format!("{}.{}", kind.kind.to_lowercase(), kind.group);
        let (selector, namespace) = (format!("--selector={selector}"), format!("--namespace={}", kind.namespace));
        self.get(&[&selector, &namespace, "--", resource.trim_end_matches('.')], b"", is_missing_kind)
    }

    /// The CRDs of these objects, as far as the user may read them.
    pub fn definitions(&self, objects: &[ObjectId]) -> Result<Vec<Node>, KubectlError> {
        if objects.iter().all(|id| is_cluster_scoped(&id.group, &id.kind).is_some()) {
            return Ok(Vec::new());
        }
        let table =
            self.text(&["api-resources", "--no-headers"], b"", |line| line.contains("complete list of server APIs"))?;
        let mut wanted = Vec::new();
        for row in table.lines() {
            if let [plural, .., api_version, _, kind] = Vec::from_iter(row.split_whitespace())[..]
                && let Some((group, _)) = api_version.split_once('/')
                && is_cluster_scoped(group, kind).is_none()
                && objects.iter().any(|id| id.is(group, kind))
            {
                let (kind, name) = ("CustomResourceDefinition".into(), format!("{plural}.{group}").into());
                wanted.push(("apiextensions.k8s.io/v1", ObjectId { kind, name, ..ObjectId::default() }));
            }
        }
        self.objects_unless(&wanted, |line| line.contains("(Forbidden)"))
    }

    /// Asks the server whether it would accept `manifest`.
    pub fn dry_run(
        &self,
        manifest: &Node,
        namespace: &str,
        options: &ApplyOptions,
        has_secrets: bool,
    ) -> Result<Option<Refusal>, KubectlError> {
        let (namespace, manager) =
            (format!("--namespace={namespace}"), format!("--field-manager={}", options.field_manager));
        let mut arguments = vec!["apply", "--dry-run=server", "--filename=-", "--output=name", &namespace];
        if options.server_side {
            arguments.extend(["--server-side", &manager]);
            if options.force_conflicts {
                arguments.push("--force-conflicts");
            }
        }
        let Some(complaint) = self.run(&arguments, yaml::go_json(manifest, false).as_bytes())?.complaint else {
            return Ok(None);
        };
        Refusal::read(&complaint, has_secrets)
            .map(Some)
            .map_err(|message| KubectlError::Failed { command: "apply --dry-run=server".to_owned(), message })
    }
}

fn complaint(stderr: &str) -> String {
    let is_log =
        |line: &str| line.starts_with(['E', 'W', 'I']) && line.get(1..5).is_some_and(|day| day.parse::<u16>().is_ok());
    let lines = stderr.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("Warning:") && !is_log(line));
    lines.collect::<Vec<_>>().join("\n")
}
