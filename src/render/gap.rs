//! What was not read or compared, why, and what helps. Every way of not knowing is one of these.

use std::borrow::Cow;
use std::fmt;

use crate::helm::ChartError;
use crate::yaml::Origin;

/// How to check the output of a tool that patchlint does not run.
const RENDER_BOTH_SIDES: &str =
    "render each commit to a file with that tool, and run `patchlint check new.yaml --baseline old.yaml`";
const RENDER_WITH_HELMFILE: &str = "run `helmfile template > new.yaml` here and `helmfile template > old.yaml` in \
    the base commit, and then `patchlint check new.yaml --baseline old.yaml`";

#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub at: Origin,
}

/// Two sides lack the same if their kinds are equal, wherever each is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GapKind {
    // A part of a render.
    /// An entry of `helmCharts`, by its chart's name.
    ChartWithoutHelm(String),
    ReleaseWithoutHelm(String),
    /// Helm is on, and still the chart or some of its values cannot be had.
    Chart(Explanation),
    /// What the run was told to use does not work, such as a registry that answers 503. Another try may do better.
    Outage(Explanation),
    /// `what` is "base", "file" or "repository".
    Remote {
        address: String,
        what: &'static str,
    },
    /// Remote bases are on, and still this one cannot be fetched.
    Fetch(Explanation),
    /// git keeps the file at this path encrypted, and the checkout has no key.
    Locked(String),
    /// SOPS hides a `part` of a file or a replacement, without which it cannot be followed.
    Encrypted {
        what: String,
        part: &'static str,
    },
    KustomizePlugin(String),
    /// Argo CD renders the folder with a plugin, or with Jsonnet.
    ArgoTool {
        folder: String,
        tool: &'static str,
    },
    /// The name hash of a resource that is no ConfigMap or Secret.
    NameHash(String),
    /// A generator or template of an ApplicationSet.
    Generator(Explanation),
    /// With the failure's words.
    BuildFails(String),

    // A document that is rendered, and not compared.
    NoIdentity,
    DefinedAgain(String),
    /// It has this `kind` and no `apiVersion`.
    NoManifest(String),

    // A comparison.
    BaseNotRendered,
    /// Its objects are not in the recorded baseline, though they may not be new.
    NotRecorded(Explanation),
    /// A variable in a name has a value on one side only.
    UndecidedName,
    /// It seems to be gone, but its files are there.
    NoLongerTarget,
    NoLongerFollowed,
    /// What it seems to lose may have moved to a target that does not build.
    NeighbourFails,
    /// What it seems to lose may be in a part that was not read.
    MayHoldMore,
    UnclearRename,
    /// The base has a part that was not read, and the head has not.
    Dropped(Box<GapKind>),
    /// A release's values or name change, and its output does not show what that does.
    UnknownEffect(String),
    /// The chart in this folder is rendered with its defaults, and those do not show the edit.
    OnlyDefaults(String),
    /// No stage said that it compared the target.
    NotCompared,

    // A deploying object, as in "Application shop".
    OtherRevision(String),
    /// Its source is not followed. It may also be about a file that it names.
    Unfollowed {
        reason: String,
        remedy: Remedy,
    },
    PresumedSource(String),
    UnsupportedDeployer(String),
    /// Its path is missing, and may well be, since it seems not to be at work on this tree.
    Elsewhere {
        deployer: String,
        doubt: &'static str,
    },

    // A file that no target reads.
    UnlistedComponent,
    Template,
    Fragment,
    UnreadManifest,
    ChartFile(Remedy),
    Values(Remedy),
    Helmfile,
    /// It belongs to Jsonnet, Tanka or CUE.
    Language(&'static str),
    Submodule,
    ShallowSubmodule,
    OutsideSparseCheckout,
    LargeFile,
}

/// The words of a gap whose cause only the code that met it knows, such as a registry's answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Explanation {
    pub reason: String,
    pub remedy: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Remedy {
    /// A switch without its dashes, which is also an input of the Action.
    Flag(&'static str),
    Advice(Cow<'static, str>),
}

impl Explanation {
    pub fn new(reason: impl Into<String>, remedy: &'static str) -> Self {
        Self { reason: reason.into(), remedy }
    }
}

impl Remedy {
    /// Advises one more entry for a list of the configuration.
    pub fn setting(key: &str, entry: &str) -> Self {
        format!("add `{key}: [{entry}]` to .patchlint.yaml").into()
    }
}

impl From<&'static str> for Remedy {
    fn from(advice: &'static str) -> Self {
        Self::Advice(advice.into())
    }
}

impl From<String> for Remedy {
    fn from(advice: String) -> Self {
        Self::Advice(advice.into())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(f, "pass --{flag}"),
            Self::Advice(advice) => f.write_str(advice),
        }
    }
}

impl GapKind {
    /// The gap that a chart leaves, unless the error is the repository's own fault.
    pub(super) fn of_chart(error: ChartError) -> Result<Self, ChartError> {
        match error {
            ChartError::Unavailable { reason, remedy } => Ok(Self::Chart(Explanation { reason, remedy })),
            ChartError::Outage { reason, remedy } => Ok(Self::Outage(Explanation { reason, remedy })),
            ChartError::Refused(_) | ChartError::Failed(_) | ChartError::Source(_) => Err(error),
        }
    }

    pub fn at(self, at: Origin) -> Gap {
        Gap { kind: self, at }
    }

    /// It follows "not checked, since".
    pub fn reason(&self) -> String {
        match self {
            Self::ChartWithoutHelm(chart) => format!("the chart {chart} needs Helm"),
            Self::ReleaseWithoutHelm(release) => format!("the release {release} needs Helm"),
            Self::Chart(it) | Self::Outage(it) | Self::Fetch(it) | Self::Generator(it) | Self::NotRecorded(it) => {
                it.reason.clone()
            }
            Self::Remote { address, what } => format!("{address} is a remote {what}"),
            Self::Locked(path) => format!("{path} is encrypted, and this checkout is locked"),
            Self::Encrypted { what, part } => format!("{what} has {part} encrypted"),
            Self::KustomizePlugin(id) => format!("{id} is an exec or container plugin, which patchlint never runs"),
            Self::ArgoTool { folder, tool } => format!("Argo CD renders {folder} with {tool}"),
            Self::NameHash(id) => {
                format!("only kustomize can compute the name hash of {id}, which is no ConfigMap or Secret")
            }
            Self::BuildFails(failure) => format!("the build fails: {failure}"),
            Self::NoIdentity => "a resource with `generateName` has no identity to compare it by".into(),
            Self::DefinedAgain(id) => format!("{id} is defined again later, and only the last is compared"),
            Self::NoManifest(kind) => format!("this {kind} is no manifest, but its deployer tries to apply it"),
            Self::BaseNotRendered => "the base commit does not render".into(),
            Self::UndecidedName => "a name holds a variable that only one side can fill in".into(),
            Self::NoLongerTarget => "the files are still there, but are a target no more".into(),
            Self::NoLongerFollowed => "its deployer may still be there, but can no longer be followed".into(),
            Self::NeighbourFails => "what seems to be deleted may be in a target that does not build".into(),
            Self::MayHoldMore => "what seems to be deleted may be in a part that was not read".into(),
            Self::UnclearRename => "it is not clear which of several like folders became which".into(),
            Self::Dropped(part) => format!("a part that was not read is gone: {}", part.reason()),
            Self::UnknownEffect(why) => why.clone(),
            Self::OnlyDefaults(chart) => {
                format!("the default values of {chart} do not show the edit, and no others are known")
            }
            Self::NotCompared => "nothing was rendered to compare".into(),
            Self::OtherRevision(deployer) => format!("{deployer} follows another revision, which is not read"),
            Self::Unfollowed { reason, .. } => reason.clone(),
            Self::PresumedSource(deployer) => {
                format!("{deployer} gets another source, which is only presumed to be this repository")
            }
            Self::UnsupportedDeployer(deployer) => format!("patchlint does not follow what {deployer} deploys"),
            Self::Elsewhere { deployer, doubt } => format!("the path of {deployer} does not exist, and {doubt}"),
            Self::UnlistedComponent => "no target lists this component".into(),
            Self::Template => "it is a template".into(),
            Self::Fragment => "it is no whole manifest, and nothing applies it".into(),
            Self::UnreadManifest => "it has an `apiVersion` and a `kind`, and no target reads it".into(),
            Self::ChartFile(_) => "Helm reads it, and no release that is rendered names its chart".into(),
            Self::Values(_) => "it looks like Helm values, and no release that is rendered names it".into(),
            Self::Helmfile => "it belongs to helmfile, which patchlint does not run".into(),
            Self::Language(language) => format!("it belongs to {language}, which patchlint does not run"),
            Self::Submodule => "it is a submodule that is not checked out".into(),
            Self::ShallowSubmodule => "it is a submodule that lacks its earlier commit".into(),
            Self::OutsideSparseCheckout => "it is outside the sparse checkout".into(),
            Self::LargeFile => "its earlier content is in Git LFS, and is not downloaded".into(),
        }
    }

    pub fn remedy(&self) -> Remedy {
        Remedy::from(match self {
            Self::OnlyDefaults(chart) => {
                return Remedy::setting("deployments", &format!("{{path: {chart}, values: [FILE]}}"));
            }
            Self::ChartWithoutHelm(_) | Self::ReleaseWithoutHelm(_) => return Remedy::Flag("enable-helm"),
            Self::Remote { .. } => return Remedy::Flag("allow-remote"),
            Self::Dropped(part) => return part.remedy(),
            Self::Chart(it) | Self::Outage(it) | Self::Fetch(it) | Self::Generator(it) | Self::NotRecorded(it) => {
                it.remedy
            }
            Self::KustomizePlugin(_) | Self::NameHash(_) | Self::ArgoTool { .. } | Self::Language(_) => {
                RENDER_BOTH_SIDES
            }
            Self::Encrypted { .. } => {
                "keep that part readable, as with SOPS's `encrypted_regex: ^(data|stringData)$`, or check it by hand"
            }
            Self::Locked(_) => "unlock the checkout first, as with `git-crypt unlock`",
            Self::Helmfile => RENDER_WITH_HELMFILE,
            Self::BuildFails(_) | Self::NeighbourFails => "make it build",
            Self::NoIdentity | Self::UnknownEffect(_) | Self::MayHoldMore => "make sure of the effect by hand",
            Self::DefinedAgain(_) => "define it once, or give each its namespace",
            Self::NoManifest(_) => "give it an `apiVersion`, or move it out of the folder",
            Self::BaseNotRendered | Self::NotCompared => "compare with a recording or a cluster",
            Self::UndecidedName => "make sure that the variable keeps its value",
            Self::NoLongerFollowed => "make sure that its source and path are right",
            Self::NoLongerTarget => "make sure that what it deployed is meant to stay, or name it as a PATH",
            Self::UnclearRename => "rename the folders in a pull request that changes nothing else",
            Self::OtherRevision(_) => "check out the new revision of its source, and give the old one to --base-ref",
            Self::UnsupportedDeployer(_) => {
                "render what it deploys before and after, and run `patchlint check new.yaml --baseline old.yaml`"
            }
            Self::PresumedSource(_) => "if it is, add its URL to `repositories` in .patchlint.yaml",
            Self::Elsewhere { .. } => "make sure that the path exists where it is read",
            Self::UnlistedComponent | Self::Template | Self::Fragment | Self::UnreadManifest => {
                "list it in a kustomization, or add it to `deployments` or `exclude` in .patchlint.yaml"
            }
            Self::Unfollowed { remedy, .. } | Self::ChartFile(remedy) | Self::Values(remedy) => return remedy.clone(),
            Self::Submodule => "check it out with its history, or add it to `exclude`",
            Self::ShallowSubmodule => "fetch its history, or add it to `exclude`",
            Self::OutsideSparseCheckout => "check it out too",
            Self::LargeFile => "keep manifests out of Git LFS, or add it to `exclude`",
        })
    }
}
