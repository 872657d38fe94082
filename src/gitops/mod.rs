//! Flux and Argo CD: what each of their objects renders, and how it applies and deletes.

mod argo;
mod delivery;
mod deployer;
mod flux;

pub use delivery::{ApplyOptions, Delivery, KUBECTL_MANAGER, asks_not_to_be_pruned, asks_to_be_recreated};
pub use deployer::{DEPLOYER_GROUPS, Deployer, Sources, Tree, is_deployer, place_of};
