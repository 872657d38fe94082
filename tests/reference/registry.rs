//! A real chart repository or OCI registry on loopback, which the real helm fills. It notes what was asked of it.

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::server::{Request, Response, Server};
use crate::support::{Outcome, Repo};

pub const USER: &str = "me";
pub const PASSWORD: &str = "hunter2";

pub struct Registry {
    /// What a repository's file names: `http://127.0.0.1:port` or `oci://127.0.0.1:port/charts`.
    pub url: String,
    /// Serves the files, or stands in front of the OCI registry. `set_down` makes an outage.
    pub server: Server,
    /// helm's configuration, and the packages.
    home: Repo,
    oci: Option<(Child, String)>,
}

impl Registry {
    /// One of each kind.
    pub fn both() -> [Self; 2] {
        [Self::http(), Self::oci()]
    }

    pub fn http() -> Self {
        let home = Repo::new("");
        let folder = home.root().join("packages");
        let server = Server::start(move |request| {
            Some(std::fs::read(folder.join(&request.path[1..])).map_or(Response::status(404), Response::ok))
        });
        Self { url: server.url.clone(), server, home, oci: None }
    }

    /// Needs `docker-registry`.
    pub fn oci() -> Self {
        Self::start_oci(Repo::new(""), "")
    }

    /// It wants `USER` and `PASSWORD`.
    pub fn private_oci() -> Self {
        // helm is the program at hand that can hash a password with bcrypt.
        let home = Repo::new(&format!(
            "=== hash/Chart.yaml\n{{apiVersion: v2, name: hash, version: 1.0.0}}\n\
             === hash/templates/a.yaml\nline: {{{{ htpasswd {USER:?} {PASSWORD:?} }}}}"
        ));
        let printed = Outcome::of(helm(&home).args(["template", "hash"])).stdout;
        home.write("passwords", printed.split_once("line: ").unwrap().1);
        Self::start_oci(home, "auth: {htpasswd: {realm: charts, path: passwords}}")
    }

    fn start_oci(home: Repo, settings: &str) -> Self {
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let storage = format!("storage: {{filesystem: {{rootdirectory: '{}/data'}}}}", home.root().display());
        home.write("registry.yaml", format!("version: 0.1\nhttp: {{addr: '{host}'}}\n{storage}\n{settings}\n"));
        let mut command = home.isolated("docker-registry");
        command.args(["serve", "registry.yaml"]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().expect("docker-registry should be on PATH");
        while TcpStream::connect(&host).is_err() {
            assert_eq!(child.try_wait().unwrap(), None, "docker-registry has stopped");
            std::thread::sleep(Duration::from_millis(20));
        }
        let behind = host.clone();
        let server = Server::start(move |request| Some(forward(&behind, request)));
        Self { url: format!("oci://{}/charts", server.host), server, home, oci: Some((child, host)) }
    }

    /// Packages and publishes a chart. `files` are as for `Repo::new`, and get a Chart.yaml unless they have one.
    pub fn publish(&self, name: &str, version: &str, files: &str) -> &Self {
        let chart = Repo::new(&format!("=== Chart.yaml\n{{apiVersion: v2, name: {name}, version: '{version}'}}"));
        self.helm(&format!("package {} --destination packages", chart.add(files).root().display()));
        match &self.oci {
            Some((_, host)) => self.helm(&format!(
                "push packages/{name}-{version}.tgz oci://{host}/charts --plain-http --username {USER} --password {PASSWORD}"
            )),
            None => self.helm("repo index packages"),
        };
        self
    }

    /// Runs helm, which must succeed, with its configuration in `helm_home`.
    pub fn helm(&self, arguments: &str) -> String {
        let outcome = self.try_helm(&Vec::from_iter(arguments.split(' ')));
        assert_eq!(outcome.status, 0, "helm {arguments}: {outcome:?}");
        outcome.stdout
    }

    pub fn try_helm(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(helm(&self.home).args(arguments))
    }

    pub fn helm_home(&self) -> std::path::PathBuf {
        self.home.root().join("HELM_CONFIG_HOME")
    }

    /// The charts that were downloaded since the last look at the requests, each as `name-version`, sorted.
    /// One that was downloaded twice is there twice.
    pub fn downloads(&self) -> Vec<String> {
        use sha2::Digest;
        let packages = std::fs::read_dir(self.home.root().join("packages")).unwrap();
        let (paths, mut found) = (self.server.paths(), Vec::new());
        for package in BTreeSet::from_iter(packages.map(|entry| entry.unwrap().path())) {
            let Some(name) = package.file_name().unwrap().to_str().unwrap().strip_suffix(".tgz") else { continue };
            let digest = hex::encode(sha2::Sha256::digest(std::fs::read(&package).unwrap()));
            let asked = paths.iter().filter(|path| **path == format!("/{name}.tgz") || path.ends_with(&digest));
            found.extend(asked.map(|_| name.to_owned()));
        }
        found
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.oci {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

fn helm(home: &Repo) -> Command {
    let mut command = home.isolated("helm");
    for variable in ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG"] {
        command.env(variable, home.root().join(variable));
    }
    command
}

fn forward(host: &str, request: &Request) -> Response {
    #[expect(deprecated, reason = "it is the only provider that is compiled")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let mut forwarded = client.get(format!("http://{host}{}", request.path));
    for name in ["accept", "authorization"].into_iter().filter(|name| !request.header(name).is_empty()) {
        forwarded = forwarded.header(name, request.header(name));
    }
    let answer = forwarded.send().unwrap();
    let mut response = Response::status(answer.status().as_u16());
    for (name, value) in answer.headers().iter().filter(|(name, _)| *name != "content-length") {
        if name != "transfer-encoding" {
            response = response.with(name.as_str(), value.to_str().unwrap());
        }
    }
    Response { body: answer.bytes().unwrap().into(), ..response }
}
