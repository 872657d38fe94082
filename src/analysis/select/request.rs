//! Turns the selection and the configuration into the targets to look for.

use std::sync::Arc;

use globset::GlobSet;

use crate::analysis::select::workspace::Given;
use crate::analysis::select::{AnalysisError, Config, Workspace};
use crate::discover::{Request, Target};
use crate::gitops::DeclaredRepository;
use crate::render::{
    ChartSource, Customized, Folder, KUSTOMIZATION_FILES, Recipe, Release, Repository, Values, ValuesFile, Word,
    has_kustomization, is_excluded,
};
use crate::source::{Source, SourceError, paths};
use crate::yaml::Origin;

/// Which targets to look for.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    /// Those that the user asked for.
    Selection,
    /// Those of a run in this folder, with no paths.
    Folder(&'a str),
    /// Even those that the configuration leaves out.
    Everything,
}

impl Workspace {
    pub fn excludes(&self) -> GlobSet {
        self.config.excludes(self.baseline_path.iter().chain(&self.checkout_paths))
    }

    /// All that the selection names as one target, with its patches.
    pub fn patch_set(&self, source: &Source) -> Result<Recipe, SourceError> {
        let bases = self.given.iter().map(|given| match given {
            Given::Path { path, .. } => patch_base(source, path, &self.patches),
            Given::StandardInput(file) => Ok(Recipe::StandardInput(file.clone())),
        });
        Ok(Recipe::PatchSet { bases: bases.collect::<Result<_, _>>()?, patches: present(source, &self.patches) })
    }

    pub fn is_whole_repository(&self) -> bool {
        self.given.is_empty() && self.here.is_empty() && self.only_cluster.is_none()
    }

    pub fn excludes_path(&self) -> impl Fn(&str) -> bool + use<> {
        let excludes = self.excludes();
        move |path: &str| is_excluded(path, &excludes)
    }

    /// Whether the run speaks for a file that no target reads. A job for one cluster says nothing of the others' files.
    pub fn covers(&self) -> Result<impl Fn(&str) -> bool + use<>, AnalysisError> {
        let mut places = Vec::from_iter(self.given_paths());
        if self.given.is_empty() {
            for target in &self.config.targets {
                places.push(self.source.join(&self.config.folder, target)?);
            }
            if places.is_empty() {
                places.push(self.here.clone());
            }
            places.extend(self.deleted_targets.iter().cloned());
        }
        let here = if self.given.is_empty() { self.here.clone() } else { String::new() };
        let excludes = self.excludes_path();
        Ok(move |path: &str| {
            paths::is_within(path, &here)
                && places.iter().any(|place| paths::is_within(path, place) || paths::is_within(place, path))
                && !excludes(path)
        })
    }

    /// The folders that the user asked to have searched.
    pub fn searched(&self, source: &Arc<Source>) -> Result<Vec<String>, AnalysisError> {
        if self.given.is_empty() {
            return Ok(vec![self.here.clone()]);
        }
        // A PATH that is gone has been looked at too, and nothing was there.
        let mut folders = self.of_given(source)?.folders;
        folders.extend(self.given_paths().filter(|path| !source.exists(path)));
        Ok(folders)
    }

    /// The targets to look for in `source`, which is the work tree or the base commit.
    pub fn request(&self, source: &Arc<Source>, extent: Extent<'_>) -> Result<Request, AnalysisError> {
        let mut request = match extent {
            Extent::Selection if !self.given.is_empty() || !self.patches.is_empty() => self.of_given(source)?,
            Extent::Selection => self.configured(source, &self.here)?,
            Extent::Folder(folder) => self.configured(source, folder)?,
            Extent::Everything => Request { folders: vec![String::new()], ..self.patch_sets(source, "")? },
        };
        let has_chart = request.named.iter().any(|target| target.recipe.release().is_some());
        let is_own_selection = matches!(extent, Extent::Selection) && Arc::ptr_eq(source, &self.source);
        if is_own_selection && !self.values.is_empty() && !has_chart {
            return Err(AnalysisError::Usage("--values needs a PATH with a Chart.yaml".to_owned()));
        }
        // The readers of a file may be anywhere, and only their deployers know how they are built.
        if matches!(extent, Extent::Selection) && !self.parts.is_empty() {
            request.folders = vec![String::new()];
        }
        request.excludes = match extent {
            Extent::Selection | Extent::Folder(_) => self.excludes(),
            Extent::Everything => Config::default().excludes(self.baseline_path.iter().chain(&self.checkout_paths)),
        };
        if self.patches.is_empty() && self.values.is_empty() {
            self.add_declared(source, extent, &mut request)?;
        }
        request.earlier = self.base.as_ref().map(|base| base.source.clone()).filter(|base| !Arc::ptr_eq(base, source));
        request.checkouts = self.checkouts.clone();
        request.clusters.clone_from(&self.config.clusters);
        for DeclaredRepository { url, path } in &self.config.repositories {
            let path = path.as_ref().map(|path| self.source.join(&self.config.folder, path)).transpose()?;
            if let Some(path) = &path {
                self.source.resolve(path)?;
            }
            request.repositories.push(DeclaredRepository { url: url.clone(), path });
        }
        Ok(request)
    }

    /// Those of the configuration's `deployments` that the request reaches. They take the place of their bare folders.
    fn add_declared(
        &self,
        source: &Arc<Source>,
        extent: Extent<'_>,
        request: &mut Request,
    ) -> Result<(), AnalysisError> {
        let mut places = request.folders.clone();
        match extent {
            Extent::Selection if self.given.is_empty() => places.push(self.here.clone()),
            Extent::Selection => places.extend(self.given_paths()),
            Extent::Folder(folder) => places.push(folder.to_owned()),
            Extent::Everything => {}
        }
        for declarations in self.config.declarations(source) {
            // An entry need not match in the base commit, since the pull request may add what it declares.
            let declarations =
                if Arc::ptr_eq(source, &self.source) { declarations? } else { declarations.unwrap_or_default() };
            for declaration in declarations {
                let is_reached = |path: &Word| places.iter().any(|place| paths::is_within(path, place));
                if is_reached(&declaration.path) || declaration.values.iter().any(is_reached) {
                    request.declared.push(declaration);
                }
            }
        }
        let declared = &request.declared;
        let is_declared = |name: &str| {
            declared.iter().any(|it| source.display(&it.path) == name || it.values.iter().any(|file| file.text == name))
        };
        request.named.retain(|target| !is_declared(&target.name));
        request.declared_in.clone_from(&self.config.file);
        Ok(())
    }

    fn of_given(&self, source: &Arc<Source>) -> Result<Request, AnalysisError> {
        let mut request = Request::default();
        if !self.patches.is_empty() {
            if self.given.is_empty() {
                return Err(AnalysisError::Usage(
                    "--patch needs the manifests to patch, before it: `patchlint check MANIFESTS --patch FILE...`"
                        .to_owned(),
                ));
            }
            let recipe = self.patch_set(source)?;
            let name = self.given[0].path().map_or("-".to_owned(), |path| source.display(&path));
            request.named.push(Target::plain(name, recipe));
            return Ok(request);
        }
        for given in &self.given {
            match given {
                Given::Path { path, .. } if self.parts.contains(path) => {}
                Given::Path { path, written } => self.add_path(source, path, written, &self.here, &mut request),
                // What was piped in has no earlier version.
                Given::StandardInput(_) if !Arc::ptr_eq(source, &self.source) => {}
                Given::StandardInput(file) => {
                    request.named.push(Target::plain("-".to_owned(), Recipe::StandardInput(file.clone())))
                }
            }
        }
        Ok(request)
    }

    /// The configuration's targets and patch sets at or below `folder`; without targets, a search of it.
    fn configured(&self, source: &Arc<Source>, folder: &str) -> Result<Request, AnalysisError> {
        let mut request = self.patch_sets(source, folder)?;
        let targets = self.in_repository(&self.config.targets)?;
        for (path, written) in targets.iter().zip(&self.config.targets) {
            if paths::is_within(path, folder) {
                self.add_path(source, path, &self.source.join(&self.config.folder, written)?, folder, &mut request);
            }
        }
        for path in self.deleted_targets.iter().filter(|path| !targets.is_empty() && paths::is_within(path, folder)) {
            self.add_path(source, path, path, folder, &mut request);
        }
        if targets.is_empty() || targets.iter().any(|path| path != folder && paths::is_within(folder, path)) {
            request.folders.push(folder.to_owned());
        }
        Ok(request)
    }

    fn patch_sets(&self, source: &Source, folder: &str) -> Result<Request, AnalysisError> {
        let mut request = Request::default();
        for set in &self.config.patch_sets {
            let (manifests, patches) = (self.in_repository(&set.manifests)?, self.in_repository(&set.patches)?);
            let Some(first) = manifests.first() else { continue };
            if !manifests.iter().chain(&patches).any(|path| paths::is_within(path, folder)) {
                continue;
            }
            let bases = manifests.iter().map(|path| patch_base(source, path, &patches)).collect::<Result<_, _>>()?;
            let name = set.name.clone().unwrap_or_else(|| source.display(first));
            if request.named.iter().any(|other| other.name == name) {
                return Err(AnalysisError::Usage(format!("two patch sets are called {name}: give each a `name`")));
            }
            request.named.push(Target::plain(name, Recipe::PatchSet { bases, patches: present(source, &patches) }));
        }
        Ok(request)
    }

    /// Paths that the configuration has written from its own folder.
    fn in_repository(&self, written: &[String]) -> Result<Vec<String>, SourceError> {
        let resolve = |path: &String| Ok(self.source.resolve(&self.source.join(&self.config.folder, path)?)?.path);
        written.iter().map(resolve).collect()
    }

    /// As `helm template` renders it with the selection's values. A base commit may lack some of those.
    fn chart(&self, source: &Arc<Source>, path: &str) -> Recipe {
        let folder = Folder { repository: Repository::new(source.clone(), None), path: path.to_owned() };
        let at = source.read(&paths::child(path, "Chart.yaml")).map_or(Origin::NONE, |file| file.origin());
        let mut release = Release::new(ChartSource::Local(folder.clone()), at, "release-name", "");
        release.helm.switches = vec!["--include-crds", "--skip-tests"];
        let files = present(source, &self.values).into_iter();
        release.values =
            files.map(|path| Values::OfChart(ValuesFile { path: Word::new(path, at), is_optional: false })).collect();
        let mut recipe = Customized::of_release(at, folder, Ok(release));
        recipe.value_files.clone_from(&self.values);
        Recipe::Customized(Arc::new(recipe))
    }

    /// `path` is where `written` leads in the work tree, and names the target on both sides.
    /// The working folder, `here`, is always searched, so that a kustomization at the top does not hide the others.
    fn add_path(&self, source: &Arc<Source>, path: &str, written: &str, here: &str, request: &mut Request) {
        let Ok(found) = source.resolve(written).or_else(|_| source.resolve(path)) else { return };
        let is_chart =
            source.is_file(&paths::child(&found.path, "Chart.yaml")) && !has_kustomization(source, &found.path);
        if is_chart {
            request.named.push(Target::plain(source.display(path), self.chart(source, &found.path)));
        }
        let (path, recipe) = if !found.is_folder && KUSTOMIZATION_FILES.contains(&paths::file_name(path)) {
            (paths::parent(path), Recipe::Kustomization(paths::parent(&found.path).to_owned()))
        } else if !found.is_folder {
            (path, Recipe::Manifests { files: vec![found.path], searched: false })
        } else if path != here && has_kustomization(source, &found.path) {
            (path, Recipe::Kustomization(found.path))
        } else {
            request.pointed_at.push(found.path.clone());
            return request.folders.push(found.path);
        };
        request.named.push(Target::plain(source.display(path), recipe));
    }
}

/// Those of `paths` that `source` has. A base commit may lack some.
fn present(source: &Source, paths: &[String]) -> Vec<String> {
    paths.iter().filter(|path| source.is_file(path)).cloned().collect()
}

/// The recipe for one path of a patch set.
fn patch_base(source: &Source, path: &str, patches: &[String]) -> Result<Recipe, SourceError> {
    if !source.is_folder(path) {
        return Ok(Recipe::Manifests { files: present(source, &[path.to_owned()]), searched: false });
    }
    if has_kustomization(source, path) {
        return Ok(Recipe::Kustomization(path.to_owned()));
    }
    let mut files = source.list(path, true)?;
    files.retain(|file| paths::has_manifest_extension(file) && !patches.contains(file) && !file.contains(".patchlint"));
    Ok(Recipe::Manifests { files, searched: true })
}
