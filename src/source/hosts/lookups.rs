//! The addresses of names. Each name is looked up once in a run, so that it cannot be public when it is checked and
//! private when it is connected to.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::source::OnceMap;

#[derive(Clone, Default)]
pub struct Lookups(Arc<OnceMap<String, Result<Vec<IpAddr>, String>>>);

impl Lookups {
    pub fn addresses(&self, name: &str) -> Result<Vec<IpAddr>, String> {
        self.0.get_or_init(name, || match (name, 0).to_socket_addrs() {
            Ok(found) => Ok(found.map(|socket| socket.ip()).collect()),
            Err(cause) => Err(cause.to_string()),
        })
    }

    #[cfg(test)]
    pub fn set(&self, name: &str, address: &str) {
        self.0.get_or_init(name, || Ok(vec![address.parse().unwrap()])).unwrap();
    }
}

impl Resolve for Lookups {
    fn resolve(&self, name: Name) -> Resolving {
        let lookups = self.clone();
        Box::pin(async move {
            let addresses = tokio::task::spawn_blocking(move || lookups.addresses(name.as_str())).await??;
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}
