//! What a render is compared with: a recording, manifests, a dump or a cluster.

mod copy;
mod format;
mod identity;
mod kubectl;
mod layout;
mod load;
mod refusal;
mod seal;
mod sealed_lines;
mod stored;
mod write;

pub use copy::{Deployment, RecordedCopy};
pub use identity::ObjectId;
pub use kubectl::{Kubectl, KubectlError};
pub use layout::flat_name;
pub use load::{Baseline, BaselineError};
pub use refusal::Refusal;
pub use seal::Sealer;
pub use stored::{KUBECTL_ANNOTATION, State, Stored, means_none};
pub use write::{Edit, Recording, WriteError};

pub const DEFAULT_PATH: &str = ".patchlint/baseline";
