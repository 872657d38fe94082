//! What decides a render besides its chart and its release.

use std::path::Path;
use std::time::SystemTime;

use super::Charts;

impl Charts {
    /// It changes when helm or patchlint is replaced. Their files tell that, without the cost of running helm.
    pub fn setup(&self) -> &str {
        self.setup.get_or_init(|| self.read_setup())
    }

    fn read_setup(&self) -> String {
        let options = &self.options;
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let helm = std::env::split_paths(&folders).find_map(|folder| stamp(&folder.join(&options.command)));
        let own = std::env::current_exe().ok().and_then(|path| stamp(&path));
        format!("{:?}", (&options.command, helm, own, &options.kube_version, &options.api_versions))
    }
}

fn stamp(program: &Path) -> Option<(u64, SystemTime)> {
    let metadata = program.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
